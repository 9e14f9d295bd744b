"""Tuned kernels of mixed types as the real compiler makes them for AMD, run on the emulator."""

import numpy as np
import pytest

import emulator
from templates import norm_definitions as definitions
from templates import plans
from templates.model.formats import STORAGE, assert_close, dtype_of

pytestmark = pytest.mark.once

BF16_BRANCH = {"gate_dtype": "bf16", "update_dtype": "bf16", "modulation_dtype": "bf16"}
KERNELS = [
    ("rms_norm_scale_shift", {"dtype": "f32", "hidden": 515, "gated": True, **BF16_BRANCH}),
    ("rms_norm", {"dtype": "bf16", "hidden": 1030, "weight_dtype": "f32"}),
    ("layer_norm_modulate", {"dtype": "f16", "hidden": 515, "autocast": True}),
    ("layer_norm_modulate", {"dtype": "bf16", "hidden": 512, "modulation_dtype": "f16"}),
    ("qk_layer_norm", {"dtype": "bf16", "head_dim": 72, "autocast": True}),
]


def builds():
    for arch in emulator.ARCHES:
        for index, (family, params) in enumerate(KERNELS):
            marks = [] if arch == "gfx942" and index < 2 else [pytest.mark.matrix]
            yield pytest.param(family, params, arch, marks=marks)


def run(kiln, family, params, arch, inputs):
    variant = plans.variant(family, params, arch, "tuned")
    code = emulator.build(kiln, {"template": family, "params": params}, arch)
    layouts = variant.describe(inputs)
    outputs = {name: np.zeros(shape, STORAGE[dtype]) for name, (dtype, shape) in layouts.items()}
    arrays = inputs | outputs
    # Each array gets an address that no size equals, by which it is found among the arguments.
    tensors = {
        name: plans.Tensor(n << 48, dtype_of(array), array.shape)
        for n, (name, array) in enumerate(arrays.items(), 1)
    }
    by_address = {tensors[name].address: array for name, array in arrays.items()}
    (step,) = variant.steps(tensors)
    fields = [by_address.get(int(word), word) for word in np.frombuffer(step.args, np.uint64)]
    emulator.launch(code, step.kernel, [fields], step.block, step.grid)
    return outputs


@pytest.mark.parametrize(("family", "params", "arch"), list(builds()))
def test_meets_the_definition(shared_kiln, family, params, arch):
    inputs = definitions.row_inputs(family, params, 2, 2, mean=0.5)
    got = run(shared_kiln, family, params, arch, inputs)
    want = getattr(definitions, family)(inputs, autocast=params.get("autocast", False))
    for name in want:
        assert_close(got[name], *want[name])
