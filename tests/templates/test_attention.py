"""attention on the model of a workgroup, with each vendor's matrix layout, against float64."""

import numpy as np
import pytest

from templates import attention_definition as definition
from templates.model import harness
from templates.model.formats import assert_close, decode, encode
from templates.model.memory import Layout

pytestmark = pytest.mark.once

# The variant, the target whose plan it follows, and the model's matrix instructions.
RUNGS = {
    "mfma": ("matrix", "gfx942", "-DMODEL_AMD_RUN=4"),
    "wmma11": ("matrix", "gfx1100", "-DMODEL_AMD_RUN=16"),
    "wmma12": ("matrix", "gfx1201", "-DMODEL_AMD_RUN=8"),
    "mma": ("matrix", "sm_80", "-DMODEL_PTX"),
    "wgmma": ("wide", "sm_90", "-DMODEL_PTX"),
    "portable32": ("portable", "gfx1030"),
    "portable64": ("portable", "gfx942"),
    "reference": ("reference", "gfx942"),
}

# Every rung is built twice, and between them the two builds take each value of each parameter.
PLAIN = {"dtype": "bf16", "head_dim": 128, "causal": False}
CAUSAL = {"dtype": "f16", "head_dim": 64, "causal": True}

over_rungs = pytest.mark.parametrize("rung", RUNGS)
over_sources = pytest.mark.parametrize("rung", ["mfma", "wgmma", "portable32", "reference"])


def inputs_for(params, queries, keys, **options):
    return definition.random_inputs(params["dtype"], params["head_dim"], queries, keys, **options)


def check(rung, params, inputs, scale=None, run=harness.run, **options):
    variant, arch, *flags = RUNGS[rung]
    kernel = harness.Kernel("attention", params, variant, arch, tuple(flags))
    got = run(kernel, inputs, {} if scale is None else {"scale": scale}, **options)["o"]
    assert_close(got, *definition.attention(inputs, params["causal"], scale))
    return got


@over_rungs
def test_meets_the_definition_in_any_order_of_threads(rung):
    check(rung, PLAIN, inputs_for(PLAIN, 120, 270), run=harness.run_both_ways)


@over_rungs
@pytest.mark.parametrize(("queries", "keys"), [(131, 131), (3, 257), (200, 9), (1, 1)])
def test_causal_mask_is_aligned_to_the_bottom_right(rung, queries, keys):
    got = check(rung, CAUSAL, inputs_for(CAUSAL, queries, keys))
    assert not got[:, :, : max(queries - keys, 0)].any()


@over_sources
def test_o_may_replace_q(rung):
    inputs = inputs_for(CAUSAL, 131, 70)
    check(rung, CAUSAL, inputs, run=harness.run_both_ways, in_place={"o": "q"})


@over_sources
def test_heads_share_their_keys_in_groups(rung):
    check(rung, CAUSAL, inputs_for(CAUSAL, 5, 20, batches=2, heads=4, key_heads=2))


@over_rungs
def test_each_tensor_has_its_own_strides(rung):
    layouts = {name: Layout(padding=8 * n) for n, name in enumerate("qkvo", 1)}
    check(rung, CAUSAL, inputs_for(CAUSAL, 9, 70, heads=2, key_heads=2), layouts=layouts)


@over_rungs
def test_unaligned_rows_are_right(rung):
    layouts = {"q": Layout(offset=1), "k": Layout(padding=3), "v": Layout(3, 1), "o": Layout(5, 2)}
    check(rung, CAUSAL, inputs_for(CAUSAL, 20, 140), layouts=layouts)


@over_sources
def test_offsets_past_two_to_the_31_are_right(rung):
    layouts = dict.fromkeys("qkvo", Layout(batch_stride=2**31 + 64))
    check(rung, CAUSAL, inputs_for(CAUSAL, 3, 5, batches=2), layouts=layouts)


@over_sources
def test_rows_too_far_apart_for_32_bit_offsets_are_right(rung):
    layouts = {"k": Layout(padding=2**29), "v": Layout(padding=2**28)}
    check(rung, CAUSAL, inputs_for(CAUSAL, 6, 6), layouts=layouts)


@over_sources
@pytest.mark.parametrize(("queries", "keys"), [(0, 4), (4, 0)])
def test_empty_tensors_are_right(rung, queries, keys):
    check(rung, CAUSAL, inputs_for(CAUSAL, queries, keys))


@over_sources
@pytest.mark.parametrize("scale", [0.0, -0.3, 2.0])
def test_scale_may_have_any_sign(rung, scale):
    check(rung, CAUSAL, inputs_for(CAUSAL, 7, 140), scale)


@over_sources
@pytest.mark.parametrize("slope", [0.05, 0.5, -0.5])
def test_scores_may_climb_or_fall_along_the_keys(rung, slope):
    """On a gentle slope the softmax's running maximum may lag; on a steep one, a lag overflows."""
    inputs = inputs_for(CAUSAL, 4, 400)
    inputs["q"][..., 0] = 8
    inputs["k"][..., 0] = slope * np.arange(400)
    check(rung, CAUSAL, inputs)


@over_sources
@pytest.mark.parametrize("sign", [1, -1])
def test_huge_equal_scores_give_the_mean(rung, sign):
    inputs = inputs_for(CAUSAL, 3, 300)
    inputs["q"][...] = 2.0**15
    inputs["k"][...] = sign * 3 * 2.0**14
    check(rung, CAUSAL, inputs)


@over_sources
def test_early_keys_may_be_hugely_negative(rung):
    inputs = inputs_for(PLAIN, 3, 200)
    inputs["q"][..., 0] = encode(1.0, "bf16")
    inputs["k"][..., :150, 0] = encode(-1e30, "bf16")
    check(rung, PLAIN, inputs)


@over_sources
def test_largest_values_do_not_overflow(rung):
    inputs = inputs_for(CAUSAL, 3, 150)
    inputs["v"] = encode(np.sign(decode(inputs["v"])) * 65000, "f16")
    check(rung, CAUSAL, inputs)
