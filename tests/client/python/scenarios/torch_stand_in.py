"""PyTorch's stream and modes reach a launch. The real PyTorch is tried in pytorch.py."""

import contextlib
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import kiln

from .hip import raises


class Tensor:
    is_cuda = True
    requires_grad = False

    def __init__(self, array):
        self.array, self.shape, self.ndim, self.dtype = (
            array,
            array.shape,
            array.ndim,
            array.dtype.name,
        )

    def get_device(self):
        return 1

    def stride(self):
        return [stride // self.array.itemsize for stride in self.array.strides]

    def data_ptr(self):
        return self.array.ctypes.data

    def is_neg(self):
        return False

    def new_empty(self, shape, dtype):
        return Tensor(np.empty(shape, dtype))


modes = SimpleNamespace()
sys.modules["torch"] = SimpleNamespace(
    **{name: name for name in ["float32", "float16", "bfloat16", "int32", "int64", "uint8"]},
    Tensor=Tensor,
    version=SimpleNamespace(hip="7.2"),
    is_autocast_enabled=lambda: modes.autocast,
    is_grad_enabled=lambda: modes.grad,
    _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda device: modes.streams[device]),
    cuda=SimpleNamespace(
        is_current_stream_capturing=lambda: modes.capturing,
        device=lambda device: contextlib.nullcontext(),
    ),
)


@pytest.fixture(autouse=True)
def usual_modes():
    vars(modes).update(autocast=False, grad=True, capturing=False, streams=[0, 0])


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
        shift(x=ones(2), stream=5)


def test_autocast_is_read_at_each_call(hip):
    norm = kiln.Family("group_norm", variant="reference")
    for modes.autocast, dtype in (False, "float16"), (True, "float32"), (False, "float16"):
        assert norm(x=ones(1, 2, 3, dtype=np.float16), groups=1).dtype == dtype


def test_a_gradient_is_never_dropped_in_silence(hip):
    x = ones(2)
    x.requires_grad = True
    with raises("bad_spec", "'x' cannot be passed: it needs a gradient"):
        kiln.Family("shift")(x=x)
    modes.grad = False
    assert kiln.Family("shift")(x=x).shape == (2,)


def test_a_capture_runs_no_kernel_that_has_not_passed_the_gate(hip):
    modes.capturing, y = True, ones(2)
    assert kiln.Family("shift", eager=lambda x: y)(x=ones(2)) is y
    assert hip.launches() == []
