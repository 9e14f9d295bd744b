"""scaled_residual_add on the model of a workgroup. Every rung must give the definition's bits."""

import numpy as np
import pytest

from templates import norm_definitions as definitions
from templates.model import harness
from templates.model.formats import FLOATS, assert_close
from templates.model.memory import Layout

pytestmark = pytest.mark.once

TENSORS = ("residual", "x", "scale", "y")

over_rungs = pytest.mark.parametrize("variant", ["tuned", "portable", "reference"])


def check(variant, dtype, shape, **options):
    inputs = {
        "residual": definitions.random(shape, "f32", 0),
        "x": definitions.random(shape, dtype, 1),
        "scale": definitions.random(shape[-1], "f32", 2),
    }
    kernel = harness.Kernel("scaled_residual_add", {"dtype": dtype}, variant)
    got = harness.run(kernel, inputs, **options)["y"]
    assert_close(got, *definitions.scaled_residual_add(inputs)["y"])


@over_rungs
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(2, 5, 520), (3, 2, 333), (7, 4), (2, 0, 8)], ids=str)
def test_meets_the_definition(variant, dtype, shape):
    check(variant, dtype, shape)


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
