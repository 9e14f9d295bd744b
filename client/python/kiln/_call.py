"""Turns the Python values of one call into libkiln's arguments."""

import ctypes
import functools
import numbers
import sys
from collections.abc import Iterable
from typing import Any

from . import _native
from ._native import ARG, REAL_ARG
from ._result import Error
from ._tensors import CPU, DTYPES, CuPy, Framework, View
from ._torch import Torch

_ANY_FRAMEWORK = Framework()


@functools.cache
def _framework_of_type(kind: type) -> Framework | None:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and issubclass(kind, torch.Tensor):
        return Torch(torch)
    if cupy and issubclass(kind, cupy.ndarray):
        return CuPy()
    return _ANY_FRAMEWORK if hasattr(kind, "__dlpack__") else None


def framework_of(value: Any) -> Framework | None:
    """Returns the library that a tensor belongs to, or None if the value is not a tensor."""
    return _framework_of_type(value.__class__)


@functools.cache
def _interned(name: str) -> tuple[int, Any]:
    """Returns the address of a lasting C copy of a name, and the object that keeps it alive."""
    text = ctypes.create_string_buffer(_native.encode(name))
    return ctypes.addressof(text), text


def _number_arg(name: str, value: Any) -> bytes:
    if isinstance(value, (int, numbers.Integral)):
        if not -(2**63) <= int(value) < 2**63:
            raise Error("bad_spec", f"'{name}' is {value}, which does not fit an i64")
        return ARG.pack(_interned(name)[0], _native.ARG_INTEGER, value, 0)
    if isinstance(value, (float, numbers.Real)):
        return REAL_ARG.pack(_interned(name)[0], _native.ARG_REAL, value, 0)
    kind = type(value).__name__
    raise Error("bad_spec", f"'{name}' is a {kind}; expected a number, or a tensor with __dlpack__")


class Call:
    """A call's first tensor decides its device, its stream, and which library makes outputs."""

    def __init__(self, values: Iterable[Any], stream: int | None) -> None:
        self.framework = _ANY_FRAMEWORK
        self.first: Any = None
        self.device = (CPU, 0)
        for value in values:
            if framework := framework_of(value):
                self.framework, self.first, self.device = framework, value, framework.device(value)
                break
        current = self.framework.current_stream(self.device)
        # A library frees a temporary, such as the workspace, in the order of its current stream,
        # so a kernel on another stream could still be using it.
        if None not in (stream, current) and stream != current:
            raise Error("bad_spec", "these tensors' library has a current stream; set that instead")
        self.stream = current if stream is None else stream
        self.values: dict[str, Any] = {}
        self.views: dict[str, View] = {}
        self._args: list[bytes] = []

    @classmethod
    def by_name(cls, arguments: dict[str, Any], stream: int | None) -> "Call":
        call = cls(arguments.values(), stream)
        for name, value in arguments.items():
            if value is not None:
                call.add(name, value)
        return call

    @classmethod
    def by_position(cls, arguments: tuple[Any, ...], stream: int | None) -> "Call":
        call = cls(arguments, stream)
        for index, value in enumerate(arguments):
            call._add_for_source(f"argument {index}", value)
        return call

    def add(self, name: str, value: Any) -> None:
        self.values[name] = value
        framework = framework_of(value)
        if not framework:
            self._args.append(_number_arg(name, value))
            return
        try:
            view = self.views[name] = framework.view(value, self.stream)
        except (BufferError, RuntimeError, TypeError) as problem:
            raise Error("bad_spec", f"'{name}' cannot be passed: {problem}") from problem
        self._args.append(ARG.pack(_interned(name)[0], _native.ARG_TENSOR, view.address, 0))

    def _add_for_source(self, name: str, value: Any) -> None:
        if value is None or isinstance(value, ctypes.c_void_p):
            self._args.append(ARG.pack(0, _native.ARG_POINTER, getattr(value, "value", 0) or 0, 0))
        elif framework_of(value) or not (data := _bytes_of(value)):
            self.add(name, value)
        else:
            copy = self.values[name] = ctypes.create_string_buffer(data, len(data))
            self._args.append(ARG.pack(0, _native.ARG_BYTES, ctypes.addressof(copy), len(data)))

    def allocate(self, layout: _native.Layout) -> None:
        name, dtype = layout.name.decode(), DTYPES[layout.dtype]
        shape = layout.shape[: layout.ndim]
        tensor = self.framework.empty(self.first, shape, dtype)
        if tensor is None:
            raise Error(
                "bad_spec",
                f"Kiln cannot make a tensor like a {type(self.first).__name__}; "
                f"pass '{name}', as {dtype.name} with shape {shape}",
            )
        self.add(name, tensor)

    def packed(self) -> tuple[bytes, int]:
        """Returns `args` and `count` for libkiln's functions. They last as long as the call."""
        return b"".join(self._args), len(self._args)


def _bytes_of(value: Any) -> bytes:
    """Returns the bytes of a sized value, such as one of ctypes or NumPy, or else no bytes."""
    try:
        return memoryview(value).tobytes()
    except TypeError:
        return b""
