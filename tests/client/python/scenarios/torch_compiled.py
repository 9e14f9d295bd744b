"""Kiln's calls under torch.compile, always with no break in the graph."""

import contextlib

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend

import kiln

from .hip import falls_back, raises
from .torch_rig import BF16, CASES, DEVICE, F32, assert_near, draw, normal, rms_norm

pytestmark = pytest.mark.filterwarnings("ignore:Mismatch dtype between input and weight")


@pytest.fixture(autouse=True)
def nothing_compiled():
    torch.compiler.reset()


def compiled(function, **options):
    """Inductor needs a C++ compiler on the CPU, which is slow, so there only one test uses it."""
    backend = "aot_eager" if DEVICE == "cpu" else "inductor"
    return torch.compile(function, fullgraph=True, **{"backend": backend} | options)


def test_a_family_can_be_traced_before_anything_imports_its_operators():
    norm, inputs = kiln.Family("rms_norm"), draw("rms_norm")
    assert torch.equal(compiled(lambda: norm(**inputs))(), norm(**inputs))


@pytest.mark.parametrize("case", CASES)
def test_one_graph_serves_every_size(case):
    name, params, _ = CASES[case]
    family, operator = kiln.Family(name, params), getattr(kiln.torch, name)
    counter = CompileCounterWithBackend("aot_eager")

    def both(inputs):
        return family(**inputs), operator(**inputs, **params)

    function = compiled(both, dynamic=True, backend=counter)
    for tokens in 5, 7, 12:
        inputs = draw(case, tokens)
        torch.testing.assert_close(function(inputs), both(inputs), atol=0, rtol=0)
    assert counter.frame_count == 1


def block(x, scale, shift, weight):
    normalized = kiln.torch.layer_norm_modulate(x, scale, shift).unflatten(-1, (1, 64))
    q, k = kiln.torch.qk_layer_norm(normalized, normalized)
    heads = (each.transpose(1, 2) for each in (q, k, normalized))
    attended = kiln.torch.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    return kiln.torch.scaled_residual_add(x, attended, weight)


def test_inductor_runs_a_block_with_graphs_and_dynamic_shapes():
    function = torch.compile(block, fullgraph=True, dynamic=True, mode="reduce-overhead")
    for tokens in 5, 5, 5, 9, 9, 9, 5:
        inputs = draw("rms_norm_scale_shift", tokens)
        assert torch.equal(function(**inputs), block(**inputs))
    assert DEVICE == "cpu" or not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("case", ["group_norm", "layer_norm_modulate", "attention"])
def test_a_graph_follows_autocast(case, mode):
    name, params, chain = CASES[case]
    family, operator = kiln.Family(name, params), getattr(kiln.torch, name)
    function = compiled(lambda inputs: (family(**inputs), operator(**inputs, **params)))
    with mode(), torch.autocast(DEVICE, torch.float16 if case == "attention" else BF16):
        inputs = draw(case, weights=F32)
        assert_near(function(inputs), (chain(**inputs),) * 2)


def test_a_graph_writes_an_output_that_it_is_given():
    norm, inputs = kiln.Family("rms_norm"), draw("rms_norm")
    expected = norm(**inputs)
    compiled(lambda x, weight: norm(x=x, weight=weight, y=x))(**inputs)
    assert torch.equal(inputs["x"], expected)


def test_a_graph_holds_the_eager_function_where_the_family_cannot_serve():
    weight = normal(64, dtype=F32).requires_grad_()
    norm = kiln.Family("rms_norm", eager=lambda x: rms_norm(x, weight), gate=False)
    x = normal(3, 64, dtype=F32).requires_grad_()
    with falls_back("gradient"):
        got = torch.autograd.grad(compiled(lambda x: norm(x=x))(x).sum(), [x, weight])
    assert_near(got, torch.autograd.grad(rms_norm(x, weight).sum(), [x, weight]))


def test_a_graph_with_no_eager_function_fails_only_in_its_backward_pass():
    norm, x = kiln.Family("rms_norm"), normal(3, 64).requires_grad_()
    y = compiled(lambda x: norm(x=x) * 2)(x)
    assert_near(y, rms_norm(x, None) * 2)
    with raises("bad_spec", "no backward pass"):
        y.sum().backward()


def test_the_gate_works_inside_a_graph():
    modes = []

    def fused(residual, x, scale):
        modes.append(torch.is_autocast_enabled(DEVICE))
        return (residual.double() + x.double() * scale.double()).float().mT.contiguous().mT

    add = kiln.Family("scaled_residual_add", eager=fused)
    inputs = draw("scaled_residual_add", 50, F32, F32)
    with torch.autocast(DEVICE, BF16), falls_back("mismatch"):
        y = compiled(lambda: add(**inputs))()
    assert modes == [True]
    assert y.is_contiguous()
    assert torch.equal(y, fused(**inputs))


def test_a_graph_never_misreads_what_the_eager_function_gives():
    add = kiln.Family("scaled_residual_add", eager=lambda residual, x, scale: residual.half())
    inputs = draw("scaled_residual_add")
    with raises("bad_spec", "gives .*float16.*the graph expects .*bfloat16"):
        compiled(lambda: add(**inputs))()


@pytest.mark.filterwarnings("ignore::kiln.FallbackWarning")
def test_sizes_that_stop_agreeing_get_a_graph_with_the_fallback():
    def norms(q, k):
        return kiln.torch.qk_layer_norm(q, k)

    function = compiled(norms)
    for lengths in (5, 5), (6, 6), (7, 9):
        q, k = (normal(2, length, 3, 8) for length in lengths)
        assert_near(function(q, k), norms(q, k))


def test_a_scalar_may_be_numpys():
    def attend(q, k, v):
        return kiln.torch.scaled_dot_product_attention(q, k, v, scale=1 / np.sqrt(16))

    inputs = draw("attention")
    assert torch.equal(torch.compile(attend, backend="aot_eager")(**inputs), attend(**inputs))


def test_equal_families_share_a_graph():
    counter, inputs = CompileCounterWithBackend("aot_eager"), draw("rms_norm")
    function = compiled(lambda norm: norm(**inputs), backend=counter)
    assert torch.equal(function(kiln.Family("rms_norm")), function(kiln.Family("rms_norm")))
    assert counter.frame_count == 1


def test_a_kernel_breaks_the_graph_and_still_runs():
    spec = {"template": "rms_norm", "params": {"dtype": "bf16", "hidden": 64}}
    kernel, x = kiln.Kernel(spec, DEVICE), normal(3, 64)
    function = torch.compile(lambda x: kernel(x=x + 1) * 2, backend="aot_eager")
    assert torch.equal(function(x), kernel(x=x + 1) * 2)
