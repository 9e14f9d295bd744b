"""layer_norm_modulate, qk_layer_norm and rms_norm_scale_shift on the model of a workgroup."""

from dataclasses import replace

import numpy as np
import pytest

from templates import norm_definitions as definitions
from templates.model import harness
from templates.model.formats import assert_close, decode, encode
from templates.model.harness import Kernel
from templates.model.memory import Layout

pytestmark = pytest.mark.once


def layer(dtype, hidden, lanes):
    params = {"dtype": dtype, "hidden": hidden}
    return Kernel("layer_norm_modulate", params, arch=harness.ARCH_WITH_LANES[lanes])


def qk(dtype, head_dim, lanes):
    params = {"dtype": dtype, "head_dim": head_dim}
    return Kernel("qk_layer_norm", params, arch=harness.ARCH_WITH_LANES[lanes])


def rms(dtype, hidden, lanes, gated=False):
    params = {"dtype": dtype, "hidden": hidden, "gated": gated}
    return Kernel("rms_norm_scale_shift", params, arch=harness.ARCH_WITH_LANES[lanes])


# A row takes one thread, part of a wave, a wave or the largest thread block, evenly or not.
KERNELS = [
    layer("bf16", 3072, 32),
    layer("bf16", 3072, 64),
    layer("f16", 1152, 64),
    layer("f16", 1, 32),
    layer("f32", 1001, 32),
    layer("f32", 16384, 64),
    qk("bf16", 128, 64),
    qk("f16", 72, 32),
    qk("f32", 33, 64),
    rms("bf16", 4096, 32),
    rms("f32", 100, 64),
    rms("bf16", 5120, 64, gated=True),
    rms("f16", 515, 32, gated=True),
]
ONE_OF_EACH = [KERNELS[1], KERNELS[7], KERNELS[10], KERNELS[12]]
# Only NVIDIA's targets need a second kernel for unaligned rows, and must choose between the two.
FOR_NVIDIA = [replace(kernel, arch="sm_80") for kernel in ONE_OF_EACH]
OUTPUTS = ("y", "x_out", "q_out", "k_out")


def over(kernels):
    names = ["-".join(map(str, [k.family, *k.params.values(), k.arch])) for k in kernels]
    return pytest.mark.parametrize("kernel", kernels, ids=names)


def inputs_for(kernel, batch=2, tokens=3, **values):
    return definitions.row_inputs(kernel.family, kernel.params, batch, tokens, **values)


def check(kernel, inputs, scalars=None, variants=("tuned", "reference"), **options):
    """The first variant must meet the definition, and the others must give its bits."""
    first, *others = (replace(kernel, variant=variant) for variant in variants)
    got = harness.run_both_ways(first, inputs, scalars, **options)
    want = getattr(definitions, kernel.family)(inputs, **(scalars or {}))
    assert got.keys() == want.keys()
    for name, (values, tolerance) in want.items():
        assert_close(got[name], values, tolerance)
    for other in others:
        for name, array in harness.run(other, inputs, scalars, **options).items():
            assert array.tobytes() == got[name].tobytes(), f"{other.variant}'s {name} differs"


@over(KERNELS)
def test_tuned_kernel_meets_the_definition_with_the_references_bits(kernel):
    check(kernel, inputs_for(kernel, mean=0.5))


@over(KERNELS + FOR_NVIDIA)
def test_unaligned_slices_are_right(kernel):
    inputs = inputs_for(kernel)
    names = [*inputs, *OUTPUTS]
    check(kernel, inputs, layouts={name: Layout(1, n + 1) for n, name in enumerate(names)})


@over(ONE_OF_EACH + FOR_NVIDIA)
def test_each_tensor_has_its_own_strides_and_alignment(kernel):
    inputs = inputs_for(kernel, tokens=2)
    names = [*inputs, *getattr(definitions, kernel.family)(inputs)]
    aligned = {name: Layout(padding=8 * n) for n, name in enumerate(names, 1)}
    check(kernel, inputs, layouts=aligned)
    for name in names:
        check(kernel, inputs, variants=["tuned"], layouts={**aligned, name: Layout(offset=1)})


@over(ONE_OF_EACH)
def test_portable_kernel_meets_the_definition_with_the_references_bits(kernel):
    inputs = inputs_for(kernel)
    layouts = dict.fromkeys([*inputs, *OUTPUTS], Layout(offset=1, padding=3))
    check(kernel, inputs, variants=["portable", "reference"], layouts=layouts)


def test_row_too_long_for_registers_is_right():
    kernel = layer("f16", 70001, 64)
    check(kernel, inputs_for(kernel, 1, 2, mean=3.0), variants=["portable", "reference"])


@over(ONE_OF_EACH)
def test_offsets_past_two_to_the_31_are_right(kernel):
    inputs = inputs_for(kernel)
    names = [next(iter(inputs)), "y", "k_out"]
    check(kernel, inputs, layouts=dict.fromkeys(names, Layout(batch_stride=2**31 + 64)))


@over(ONE_OF_EACH)
def test_outputs_may_replace_their_inputs(kernel):
    inputs = inputs_for(kernel, tokens=5)
    choices = [
        {"y": "x"},
        {"q_out": "q", "k_out": "k"},
        {"x_out": "residual", "y": "update"},
        {"x_out": "update", "y": "residual"},
    ]
    for in_place in choices:
        if inputs.keys() >= set(in_place.values()):
            check(kernel, inputs, variants=["tuned", "portable", "reference"], in_place=in_place)


@over(ONE_OF_EACH)
@pytest.mark.parametrize(("mean", "spread"), [(1000, 1), (0, 1e4), (0, 1e-5), (7, 0)])
def test_extreme_values_are_right(kernel, mean, spread):
    check(kernel, inputs_for(kernel, 1, 2, mean=mean, spread=spread))


@over(ONE_OF_EACH)
def test_eps_is_a_run_time_value(kernel):
    check(kernel, inputs_for(kernel, 1, 1), {"eps": 0.5})


def test_rows_fill_several_blocks_and_part_of_one():
    kernel = qk("bf16", 128, 64)
    check(kernel, inputs_for(kernel, 2, 13))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_value_that_is_not_finite_spoils_only_its_row(bad):
    kernel = qk("bf16", 128, 64)
    inputs = inputs_for(kernel)
    want = harness.run(kernel, inputs)["q_out"]
    inputs["q"][0, 1, 2, 5] = encode([bad], "bf16")[0]
    got = harness.run(kernel, inputs)["q_out"]
    assert np.isnan(decode(got[0, 1, 2])).all()
    got[0, 1, 2] = want[0, 1, 2]
    assert got.tobytes() == want.tobytes()


@over(ONE_OF_EACH)
def test_empty_tensor_is_a_no_op(kernel):
    assert all(out.size == 0 for out in harness.run(kernel, inputs_for(kernel, 2, 0)).values())
