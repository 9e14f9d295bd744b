"""Which tensors of a call may share memory. The check of strides is compared with brute force."""

import json
import random

import numpy as np
import pytest

from rig.sources import write
from templates import plans
from templates.plans import PlanError, Tensor

BASE = 1 << 20
BYTES = {"f16": 2, "f32": 4}
ANY_TWO = {
    "prelude": "lean",
    "params": {"dtype": {"type": "dtype"}},
    "tensors": {
        "x": {"dtype": "dtype", "shape": ["a", "b", "c", "d"]},
        "sizes": {"dtype": "f32", "shape": ["e", "f", "g", "h"]},
        "y": {"dtype": "f32", "shape": ["e", "f", "g", "h"], "output": True},
    },
    "reference": {"file": "k.c", "steps": [{"kernel": "k", "grid": 1, "block": 1, "args": []}]},
}


def refusal(variant, scalars=None, **tensors):
    try:
        assert variant.steps(tensors, scalars)
    except PlanError as error:
        assert error.kind == "bad_spec"
        return str(error)
    return None


@pytest.fixture
def any_two(tmp_path):
    """Checks an input and an output whose shapes have nothing to do with each other."""
    write(tmp_path / "two/manifest.json", json.dumps(ANY_TWO))
    write(tmp_path / "two/k.c", "")
    rungs = {name: plans.variants("two", {"dtype": name}, "gfx942", [tmp_path]) for name in BYTES}
    return lambda x, y: refusal(*rungs[x.dtype], x=x, y=y, sizes=Tensor(1 << 50, "f32", y.shape))


def bytes_of(tensor):
    offsets = np.indices(tensor.shape).reshape(4, -1).T @ tensor.strides
    size = BYTES[tensor.dtype]
    return (tensor.address + offsets[:, None] * size + np.arange(size)).ravel().tolist()


def test_refuses_exactly_the_overlaps_that_brute_force_finds(any_two):
    draw = random.Random(1)

    def drawn(dtype):
        shape = tuple(draw.randint(1, 3) for _ in range(4))
        strides = (*(draw.randrange(50) for _ in range(3)), 1)
        return Tensor(BASE + BYTES[dtype] * draw.randrange(40), dtype, shape, strides)

    seen = {"itself": 0, "'y' overlaps 'x'": 0, "interleaved": 0}
    for _ in range(1500):
        x, y = drawn(draw.choice(["f16", "f32"])), drawn("f32")
        read, written, message = bytes_of(x), bytes_of(y), any_two(x, y)
        if len(set(written)) < len(written):
            assert "overlaps itself" in message, y
            seen["itself"] += 1
        elif set(read) & set(written):
            assert "'y' overlaps 'x'" in message, (x, y)
            seen["'y' overlaps 'x'"] += 1
        else:
            assert message is None, (x, y)
            seen["interleaved"] += min(read) < max(written) and min(written) < max(read)
    assert min(seen.values()) > 150


def test_a_search_that_would_take_too_long_refuses(any_two):
    x = Tensor(BASE, "f32", (1, 1, 10**6, 1), (0, 0, 4, 1))
    y = Tensor(BASE + 4, "f32", (1, 1, 10**6, 1), (0, 0, 6, 1))
    assert "'y' may overlap 'x'" in any_two(x, y)


def fused(part, shape=(2, 4608, 24, 128)):
    """One of the three slices of a [B, S, 3, H, D] buffer."""
    _, tokens, heads, width = shape
    row = 3 * heads * width
    return Tensor(BASE + part * heads * width * 2, "bf16", shape, (tokens * row, row, width, 1))


def test_slices_of_a_fused_buffer_may_be_normalized_in_place():
    qk = plans.variant("qk_layer_norm", {"dtype": "bf16", "head_dim": 128}, "gfx942", "tuned")
    q, k, v = map(fused, range(3))
    assert refusal(qk, q=q, k=k, q_out=q, k_out=k) is None
    assert refusal(qk, q=q, k=k, q_out=v, k_out=k) is None
    assert "'q_out' overlaps 'k'" in refusal(qk, q=q, k=k, q_out=k, k_out=q)
    assert "'q_out' overlaps 'k'" in refusal(qk, q=q, k=q, q_out=q, k_out=v)
    assert "'k_out' overlaps 'q_out'" in refusal(qk, q=q, k=k, q_out=v, k_out=v)
    shifted = q._replace(address=q.address + 2 * q.strides[1])
    assert "the same address" in refusal(qk, q=q, k=k, q_out=shifted, k_out=k)


def test_attention_may_not_write_over_its_keys_or_values():
    attention = plans.variant("attention", {"dtype": "f16", "head_dim": 64}, "gfx942", "matrix")
    inputs = {name: Tensor(n * BASE, "f16", (1, 2, 8, 64)) for n, name in enumerate("qkv", 1)}
    assert refusal(attention, **inputs, o=inputs["q"]._replace(strides=(7, 512, 64, 1))) is None
    for name in "kv":
        assert f"'o' overlaps '{name}'" in refusal(attention, **inputs, o=inputs[name])
    transposed = inputs["q"]._replace(strides=(1024, 64, 128, 1))
    assert "'o' overlaps 'q'" in refusal(attention, **inputs, o=transposed)


def test_a_wider_output_and_the_workspace_need_memory_of_their_own():
    norm = plans.variant("group_norm", {"dtype": "f16", "autocast": True}, "gfx942", "reference")
    x, y = Tensor(BASE, "f16", (1, 4, 8)), Tensor(2 * BASE, "f32", (1, 4, 8))

    def check(y, workspace):
        return refusal(norm, {"groups": 2}, x=x, y=y, workspace=Tensor(workspace, "f32", (16,)))

    assert check(y, BASE + 64) is None
    assert "'workspace' overlaps 'x'" in check(y, BASE + 48)
    assert "'workspace' overlaps 'y'" in check(y, 2 * BASE - 48)
    assert "'y' overlaps 'x'" in check(y._replace(address=BASE), 3 * BASE)
