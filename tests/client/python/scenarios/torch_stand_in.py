"""PyTorch's stream and modes reach a launch. The real PyTorch is tried in torch_*.py."""

import contextlib
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import kiln

from .hip import Array, raises


class Tensor(Array):
    """This is on the second GPU. Like an older PyTorch's, it lacks DLPack's C functions."""

    __torch_dispatch__ = None
    requires_grad = is_meta = False
    version = 0

    def __init__(self, array):
        super().__init__(array, device=1)

    def is_neg(self):
        return False

    def new_empty(self, shape, dtype):
        return empty_strided(shape, None, dtype, self.device)


def increment_version(tensor):
    tensor.version += 1


def empty_strided(shape, strides, dtype, device):
    modes.allocations.append(device)
    return Tensor(np.empty(shape, dtype))


modes = SimpleNamespace()
sys.modules["torch"] = SimpleNamespace(
    **{name: name for name in ["float32", "float16", "bfloat16", "int32", "int64", "uint8"]},
    Tensor=Tensor,
    device=type("device", (), {}),
    version=SimpleNamespace(hip="7.2", cuda=None),
    nn=SimpleNamespace(Parameter=Tensor),
    autograd=SimpleNamespace(
        forward_ad=SimpleNamespace(_current_level=-1),
        graph=SimpleNamespace(increment_version=increment_version),
    ),
    is_autocast_enabled=lambda device: modes.autocast and device == "cuda",
    get_autocast_dtype=lambda device: "float16",
    is_grad_enabled=lambda: modes.grad,
    compiler=SimpleNamespace(is_dynamo_compiling=bool),
    _C=SimpleNamespace(
        _len_torch_dispatch_stack=int,
        _is_tracing=bool,
        _is_any_autocast_enabled=lambda: modes.autocast,
        _are_functorch_transforms_active=bool,
        _dispatch_has_kernel_for_dispatch_key=lambda operator, key: key == "AutocastCUDA",
        _to_dlpack=Tensor.__dlpack__,
        _cuda_getCurrentRawStream=lambda device: modes.streams[device],
        _cuda_getDevice=lambda: modes.device,
        _dynamo=SimpleNamespace(
            guards=SimpleNamespace(_empty_strided_cuda=partial(empty_strided, device="current"))
        ),
    ),
    cuda=SimpleNamespace(
        is_current_stream_capturing=lambda: modes.capturing,
        device=lambda device: contextlib.nullcontext(),
        is_initialized=lambda: True,
        current_device=lambda: modes.device,
    ),
)


@pytest.fixture(autouse=True)
def usual_modes():
    vars(modes).update(
        autocast=False, grad=True, capturing=False, streams=[0, 0], device=1, allocations=[]
    )


def ones(*shape, dtype=np.float32):
    return Tensor(np.ones(shape, dtype))


def test_a_call_goes_to_its_devices_current_stream_and_does_not_wait(hip):
    shift = kiln.Family("shift")
    for stream in 0, 77:
        modes.streams = [5, stream]
        assert shift(x=ones(2)).array.tolist() == [2, 2]
        work = [call for call in hip.calls() if "stream" in call]
        assert [(call["symbol"], call["device"], call["stream"]) for call in work] == [
            ("shift_fast", 1, stream)
        ]
    with raises("bad_spec", "has a current stream"):
        kiln.Family("shift", eager=lambda x: x)(x=ones(2), stream=5)


def test_outputs_are_made_on_the_inputs_device(hip):
    for modes.device in 1, 0:
        kiln.Family("shift")(x=ones(2))
    assert modes.allocations == ["current", 1]


def test_cuda_names_the_gpus_that_pytorch_was_built_for(hip):
    assert [kiln.device_target(name) for name in ("cuda", "cuda:1")] == ["gfx1100"] * 2
    assert kiln.Kernel({"template": "shift"}, "cuda:0").result.arch.startswith("gfx942")


def test_a_launch_bumps_the_version_of_what_it_may_write(hip):
    source = 'extern "C" __global__ void copy(const float *x, float *y) { *y = *x; }'
    x, y = ones(1), ones(1)
    kiln.Kernel({"source": source}, "cuda").launch("copy", x, y, grid=1, block=1)
    assert (x.version, y.version) == (0, 1)


def test_autocast_is_read_at_each_call(hip):
    norm = kiln.Family("group_norm", variant="reference")
    for modes.autocast, dtype in (False, "float16"), (True, "float32"), (False, "float16"):
        assert norm(x=ones(1, 2, 3, dtype=np.float16), groups=1).dtype == dtype


def test_a_gradient_is_never_dropped_in_silence(hip):
    x = ones(2)
    x.requires_grad = True
    kernel = kiln.Kernel({"template": "shift"}, "hip:1")
    with raises("bad_spec", "'x' cannot be passed: it needs a gradient"):
        kernel(x=x)
    modes.grad = False
    assert kernel(x=x).shape == (2,)


def test_a_capture_runs_no_kernel_that_has_not_passed_the_gate(hip):
    modes.capturing, y = True, ones(2)
    assert kiln.Family("shift", eager=lambda x: y)(x=ones(2)) is y
    assert hip.launches() == []
