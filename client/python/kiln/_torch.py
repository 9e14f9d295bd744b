"""Handles PyTorch's tensors, stream and modes. This never imports torch, but uses it if loaded."""

import ctypes
import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ._devices import CPU
from ._frameworks import DTYPES, Framework, Sizes
from ._result import MisuseError


class Torch(Framework):
    """The public ways to get a stream or a new tensor would take longer than the launch, so this
    calls the functions that PyTorch's own generated code does."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.dtypes = {word: getattr(torch, dtype.long_name) for word, dtype in DTYPES.items()}
        self.current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", int)
        # `__dlpack__` is slower, and refuses a model's parameters.
        self.export_in_order = torch._C._to_dlpack
        self.exchange_api = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        if torch.version.cuda or torch.version.hip:
            self.current_gpu = torch._C._cuda_getDevice
            self.empty_on_current_gpu = torch._C._dynamo.guards._empty_strided_cuda
        self.is_grad_enabled = torch.is_grad_enabled
        self.is_autocasting = torch._C._is_any_autocast_enabled
        self.trace_probes = torch._C._len_torch_dispatch_stack, torch._C._is_tracing
        self.mark_written = torch._C._increment_version

    def export(self, value: Any, stream: int | None) -> Any:
        return self._torch._C._to_dlpack(value)

    def empty(self, like: Any, name: str, shape: Sizes, dtype: Any) -> Any:
        return self._torch.empty(shape, dtype=dtype, device=like.device)

    def autocast_dtype(self, kind: int) -> Any:
        """Returns autocast's type on this kind of device, or None outside torch.autocast."""
        device = "cpu" if kind == CPU else "cuda"
        torch = self._torch
        return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None

    def is_capturing(self, kind: int, number: int) -> bool:
        if kind == CPU:
            return False
        with self._torch.cuda.device(number):
            return bool(self._torch.cuda.is_current_stream_capturing())

    def to_bytes(self, value: Any) -> bytes:
        copy = value.cpu().contiguous()
        return bytes((ctypes.c_char * copy.nbytes).from_address(copy.data_ptr()))

    def same_bits(self, a: Any, b: Any) -> bool:
        if a.shape != b.shape or a.dtype != b.dtype:
            return False
        a, b = (tensor.reshape(-1).contiguous().view(self._torch.uint8) for tensor in (a, b))
        return bool(self._torch.equal(a, b))


class _Opaque(Framework):
    """Handles a subclass, such as a fake or a distributed tensor, that only operators can read."""

    def export(self, value: Any, stream: int | None) -> Any:
        raise BufferError(f"a {type(value).__name__} has no memory of its own")


@functools.cache
def _plain_framework() -> Torch:
    return Torch(sys.modules["torch"])


def _is_opaque(kind: Any) -> bool:
    return kind.__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__


def torch_framework(kind: type) -> Framework:
    return _Opaque() if _is_opaque(kind) else _plain_framework()


def needs_operator(values: Iterable[Any]) -> bool:
    """Tells whether one of the values is a tensor that only PyTorch's dispatcher can handle."""
    torch = sys.modules.get("torch")
    return torch is not None and any(
        _is_opaque(type(value)) or (value.requires_grad and torch.is_grad_enabled())
        for value in values
        if isinstance(value, torch.Tensor)
    )


def is_compiling() -> bool:
    """Tells whether torch.compile is tracing this code, and so cannot follow it into C."""
    torch = sys.modules.get("torch")
    return torch is not None and torch.compiler.is_dynamo_compiling()


def is_tracing() -> bool:
    """Tells whether PyTorch must see each operation, as under torch.compile, export or vmap."""
    torch = sys.modules.get("torch")
    return torch is not None and (
        torch.compiler.is_dynamo_compiling()
        or any(probe() for probe in _plain_framework().trace_probes or ())
        or torch._C._are_functorch_transforms_active()
    )


def outside_graph(function: Callable[..., Any]) -> Any:
    """Makes torch.compile break its graph, and run the function as it is."""
    return sys.modules["torch"].compiler.disable(function)


def refuse_recording() -> None:
    """Fails under a tracer that would record its graph without work that is no operator."""
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if sys.modules["torch"].jit.is_tracing() or (proxies and proxies.get_proxy_mode()):
        advice = "call a Family on PyTorch's tensors, or wrap this in torch.library.custom_op"
        raise MisuseError("bad_spec", f"a trace cannot record this call; {advice}")


def runs_in_f32(operator: str | None, is_on_gpu: bool) -> bool:
    """Tells whether autocast widens one of PyTorch's operators. That changes between releases."""
    if operator is None:
        return is_on_gpu
    has_kernel = sys.modules["torch"]._C._dispatch_has_kernel_for_dispatch_key
    return bool(has_kernel(f"aten::{operator}", "AutocastCUDA" if is_on_gpu else "AutocastCPU"))


def cast_floats(values: dict[str, Any], names: Iterable[str], dtype: Any) -> dict[str, Any]:
    """Casts the floating tensors with these names as autocast does, which leaves float64 alone."""
    torch = sys.modules["torch"]
    floats = (torch.float32, torch.float16, torch.bfloat16)
    return values | {
        name: values[name].to(dtype)
        for name in names
        if isinstance(values.get(name), torch.Tensor) and values[name].dtype in floats
    }
