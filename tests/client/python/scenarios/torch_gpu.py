"""PyTorch's streams and graphs, and kernels from a source. These need a real GPU."""

import pytest
import torch
from torch.nn import functional

import kiln

from .hip import raises
from .torch_rig import assert_near, needs_gpu, normal

pytestmark = needs_gpu


@pytest.fixture(autouse=True)
def inference():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def block(tokens=77, hidden=3072):
    scale, shift = normal(2, 2 * hidden).chunk(2, dim=1)
    return {"x": normal(2, tokens, hidden), "scale": scale, "shift": shift}


def modulate(x, scale, shift):
    return functional.layer_norm(x, x.shape[-1:], eps=1e-6) * (1 + scale[:, None]) + shift[:, None]


def residual_add(residual, x, scale):
    return residual + x * scale


def residual_inputs():
    floats = {"residual": (2, 77, 1001), "scale": (1001,)}
    return {"x": normal(2, 77, 1001)} | {
        name: normal(*shape, dtype=torch.float32) for name, shape in floats.items()
    }


def test_follows_the_current_stream():
    family, inputs, side = kiln.Family("layer_norm_modulate"), block(), torch.cuda.Stream()
    fresh = normal(*inputs["x"].shape)
    family(**inputs)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        inputs["x"].copy_(fresh)
        y = family(**inputs)
        assert not side.query(), "the call waited"
    side.synchronize()
    assert_near(y, modulate(**inputs))


@pytest.mark.filterwarnings("ignore::kiln.FallbackWarning")
def test_a_graph_keeps_its_kernel_through_an_upgrade():
    family, inputs = kiln.Family("layer_norm_modulate", wait=False), block(hidden=1234)
    graphs, outputs = [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()], []
    family(**inputs)
    for graph, variant in zip(graphs, ["reference", "tuned"], strict=True):
        assert family.kernels[0].result.variant == variant
        with torch.cuda.graph(graph):
            outputs.append(family(**inputs))
        family.upgrade()
    inputs["x"].normal_()
    for graph in graphs:
        graph.replay()
    assert torch.equal(*outputs)
    assert_near(outputs[0], modulate(**inputs))


def test_a_kernel_with_the_eager_functions_bits_takes_over():
    calls = []

    def eager(**inputs):
        calls.append(torch.cuda.is_current_stream_capturing())
        return residual_add(**inputs)

    family, inputs = (
        kiln.Family("scaled_residual_add", eager=eager, gate_elements=1),
        residual_inputs(),
    )
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = [family(**inputs)]
    graph.replay()
    outputs += [family(**inputs) for _ in range(3)]
    assert calls == [True, False]
    assert all(torch.equal(y, residual_add(**inputs)) for y in outputs)


def test_a_kernel_with_other_bits_gives_way():
    def fused(residual, x, scale):
        return (residual.double() + x.double() * scale.double()).float()

    family, inputs = kiln.Family("scaled_residual_add", eager=fused), residual_inputs()
    with pytest.warns(kiln.FallbackWarning, match="your eager function: mismatch"):
        assert all(torch.equal(family(**inputs), fused(**inputs)) for _ in range(2))


def test_a_source_kernel_may_take_more_than_48_kib_of_dynamic_lds():
    source = """extern "C" __global__ void flip(float *x, int n) {
        extern __shared__ float kept[];
        for (int i = threadIdx.x; i < n; i += blockDim.x) kept[i] = x[i];
        __syncthreads();
        for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = kept[n - 1 - i];
    }"""
    x = normal(16384, dtype=torch.float32)
    flipped = x.flip(0)
    kernel = kiln.Kernel({"source": source}, x.device)
    kernel.launch("flip", x, len(x), grid=1, block=256, lds_bytes=4 * len(x))
    assert torch.equal(x, flipped)


SAXPY = """extern "C" __global__ void saxpy(float a, const float *x, float *y, int n, long unused) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}"""


def test_a_source_kernels_arguments_are_converted_or_refused():
    kernel, x = kiln.Kernel({"source": SAXPY}, "cuda"), torch.arange(8.0, device="cuda")
    y = torch.zeros(4, device="cuda")

    def saxpy(*arguments):
        kernel.launch("saxpy", *arguments, grid=1, block=32)

    saxpy(2, x, y, 4.0, 0)
    assert y.tolist() == [0, 2, 4, 6]
    assert (x._version, y._version) == (0, 1)
    with raises("bad_spec", "argument 3"):
        saxpy(2, x, y, 2.5, 0)
    with raises("bad_spec", "argument 1"):
        saxpy(2, x[::2], y, 4, 0)
    with raises("dtype_mismatch", "argument 1"):
        saxpy(2, x.half(), y, 4, 0)
    with raises("bad_spec", "argument 4"):
        saxpy(2, x, y, 4, x)


def test_cupys_arrays_use_its_current_stream():
    cupy = pytest.importorskip("cupy")
    kernel, stream = kiln.Kernel({"source": SAXPY}, "cuda"), cupy.cuda.Stream(non_blocking=True)
    norm = kiln.Family("rms_norm")
    with stream:
        x, y = cupy.arange(4, dtype="f"), cupy.zeros(4, "f")
        norm(x=x)
        stream.begin_capture()
        kernel.launch("saxpy", 2, x, y, 4, 0, grid=1, block=32)
        stream.end_capture().launch()
        assert y.tolist() == [0, 2, 4, 6]
        assert cupy.allclose(norm(x=y), y / 14**0.5)
