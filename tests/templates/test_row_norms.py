"""The four row norms on the model of a workgroup."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from templates import norm_definitions as definitions
from templates.model import harness
from templates.model.formats import FLOATS, assert_close, decode, encode
from templates.model.harness import Kernel
from templates.model.memory import Layout

pytestmark = pytest.mark.once


def row_norm(family, lanes, **params):
    return Kernel(family, params, arch=harness.ARCH_WITH_LANES[lanes])


def layer(dtype, hidden, lanes, **more):
    return row_norm("layer_norm_modulate", lanes, dtype=dtype, hidden=hidden, **more)


def qk(dtype, head_dim, lanes, **more):
    return row_norm("qk_layer_norm", lanes, dtype=dtype, head_dim=head_dim, **more)


def rms(dtype, hidden, lanes, **more):
    return row_norm("rms_norm_scale_shift", lanes, dtype=dtype, hidden=hidden, **more)


def plain_rms(dtype, hidden, lanes, **more):
    return row_norm("rms_norm", lanes, dtype=dtype, hidden=hidden, **more)


def mixes(make, hidden, *names, **fixed):
    """A kernel for every mix of the named types, with and without autocast."""
    return [
        make(dtype, hidden, 64, autocast=autocast, **dict(zip(names, others, strict=True)), **fixed)
        for dtype, *others in itertools.product(FLOATS, repeat=1 + len(names))
        for autocast in (False, True)
    ]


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
    plain_rms("bf16", 1030, 64, weight_dtype="f32"),
]
MIXED = [
    layer("f16", 1028, 32, modulation_dtype="bf16"),
    qk("bf16", 72, 64, autocast=True),
    rms("f32", 515, 64, gated=True, gate_dtype="bf16", update_dtype="bf16", modulation_dtype="f16"),
    rms("bf16", 260, 32, gated=True, weight_dtype="f16", autocast=True),
]
ALL_MIXES = [
    *mixes(layer, 515, "modulation_dtype"),
    *mixes(qk, 70),
    *mixes(plain_rms, 515, "weight_dtype"),
    *mixes(rms, 515, "weight_dtype", "modulation_dtype"),
    *mixes(rms, 515, "gate_dtype", "update_dtype", gated=True),
]
ONE_OF_EACH = [KERNELS[1], KERNELS[7], KERNELS[10], KERNELS[12], KERNELS[13]]
# Only NVIDIA's targets need a second kernel for unaligned rows, and must choose between the two.
FOR_NVIDIA = [replace(kernel, arch="sm_80") for kernel in ONE_OF_EACH]
OUTPUTS = ("y", "x_out", "q_out", "k_out")


def over(kernels):
    names = ["-".join(map(str, [k.family, *k.params.values(), k.arch])) for k in kernels]
    return pytest.mark.parametrize("kernel", kernels, ids=names)


def inputs_for(kernel, batch=2, tokens=3, **values):
    inputs = definitions.row_inputs(kernel.family, kernel.params, batch, tokens, **values)
    if kernel.family == "rms_norm":  # Its leading axes must merge, which padded ones do not.
        inputs["x"] = inputs["x"].reshape(batch * tokens, kernel.params["hidden"])
    return inputs


def check(kernel, inputs, scalars=None, variants=("tuned", "reference"), **options):
    """The first variant must meet the definition, and the others must give its bits."""
    first, *others = (replace(kernel, variant=variant) for variant in variants)
    got = harness.run_both_ways(first, inputs, scalars, **options)
    autocast = kernel.params.get("autocast", False)
    want = getattr(definitions, kernel.family)(inputs, **(scalars or {}), autocast=autocast)
    assert got.keys() == want.keys()
    for name in want:
        assert_close(got[name], *want[name])
    for other in others:
        for name, array in harness.run(other, inputs, scalars, **options).items():
            assert array.tobytes() == got[name].tobytes(), f"{other.variant}'s {name} differs"


@over(KERNELS + MIXED)
def test_tuned_kernel_meets_the_definition_with_the_references_bits(kernel):
    check(kernel, inputs_for(kernel, mean=0.5))


@over(KERNELS + MIXED + FOR_NVIDIA)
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


@pytest.mark.matrix
@over(ALL_MIXES + [replace(kernel, arch="sm_80") for kernel in MIXED])
def test_every_mix_of_types_is_right_on_every_rung(kernel):
    check(kernel, inputs_for(kernel, mean=0.5), variants=["tuned", "portable", "reference"])


@pytest.mark.parametrize("shape", [(), (5,), (2, 1, 3)], ids=str)
def test_rms_norm_takes_any_leading_axes_and_needs_no_weight(shape):
    check(KERNELS[13], {"x": definitions.random((*shape, 1030), "bf16", 0)})


def test_row_too_long_for_registers_is_right():
    kernel = layer("f16", 70001, 64)
    check(kernel, inputs_for(kernel, 1, 2, mean=3.0), variants=["portable", "reference"])


@over(ONE_OF_EACH)
def test_offsets_past_two_to_the_31_are_right(kernel):
    inputs = inputs_for(kernel, tokens=1 if kernel.family == "rms_norm" else 3)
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
