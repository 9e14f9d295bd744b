"""scaled_residual_add on the model of a workgroup. Every rung must give the definition's bits."""

import itertools

import numpy as np
import pytest

from templates import norm_definitions as definitions
from templates.model import harness
from templates.model.formats import FLOATS, assert_close
from templates.model.memory import Layout

pytestmark = pytest.mark.once

TENSORS = ("residual", "x", "scale", "y")

over_rungs = pytest.mark.parametrize("variant", ["tuned", "portable", "reference"])


def check(variant, dtype, shape, residual_dtype="f32", scale_dtype="f32", **options):
    inputs = {
        "residual": definitions.random(shape, residual_dtype, 0),
        "x": definitions.random(shape, dtype, 1),
        "scale": definitions.random(shape[-1], scale_dtype, 2),
    }
    params = {"dtype": dtype, "residual_dtype": residual_dtype, "scale_dtype": scale_dtype}
    kernel = harness.Kernel("scaled_residual_add", params, variant)
    got = harness.run(kernel, inputs, **options)["y"]
    assert_close(got, *definitions.scaled_residual_add(inputs)["y"])


@over_rungs
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(2, 5, 520), (3, 2, 333), (7, 4), (2, 0, 8)], ids=str)
def test_meets_the_definition(variant, dtype, shape):
    check(variant, dtype, shape)


def mixes():
    usual = [("bf16", "bf16", "bf16"), ("f16", "f32", "f16")]
    for types in itertools.product(FLOATS, repeat=3):
        marks = [] if types in usual else [pytest.mark.matrix]
        yield pytest.param(*types, marks=marks)


@pytest.mark.parametrize(("dtype", "residual_dtype", "scale_dtype"), list(mixes()))
def test_each_step_rounds_to_its_promoted_type(dtype, residual_dtype, scale_dtype):
    for variant, width in itertools.product(["tuned", "reference"], [520, 516, 333]):
        check(variant, dtype, (2, 3, width), residual_dtype, scale_dtype)


@over_rungs
def test_each_tensor_has_its_own_strides(variant):
    layouts = {name: Layout(padding=4 * n) for n, name in enumerate(TENSORS, 1)}
    check(variant, "bf16", (2, 3, 64), layouts=layouts)


@pytest.mark.parametrize("name", TENSORS)
def test_unaligned_pointer_is_right(name):
    check("tuned", "f16", (2, 3, 64), layouts={name: Layout(offset=1)})


@over_rungs
def test_offsets_past_two_to_the_31_are_right(variant):
    layouts = dict.fromkeys(TENSORS, Layout(batch_stride=2**31 + 64))
    check(variant, "bf16", (2, 2, 64), layouts=layouts)


@over_rungs
def test_y_may_replace_the_residual_or_x(variant):
    check(variant, "f16", (2, 3, 64), in_place={"y": "residual"})
    check(variant, "f32", (2, 3, 64), in_place={"y": "x"})


@over_rungs
def test_product_is_rounded_before_the_sum(variant):
    """(1 + 2^-12)^2 has a last term of 2^-24, which only an FMA would keep."""
    factor = np.full((1, 4), 1 + 2.0**-12, np.float32)
    inputs = {"residual": np.full_like(factor, -1), "x": factor, "scale": factor[0]}
    kernel = harness.Kernel("scaled_residual_add", {"dtype": "f32"}, variant)
    assert (harness.run(kernel, inputs)["y"] == 2.0**-11).all()
