"""Reads other libraries' tensors through DLPack, and makes new ones like them."""

import ctypes
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ._native import Tensor
from ._result import Error

CPU, CUDA, ROCM, CUDA_MANAGED = 1, 2, 10, 13
DEVICE_PREFIXES = {CUDA: "cuda", ROCM: "hip", CUDA_MANAGED: "cuda"}


class DType(NamedTuple):
    name: str  # Kiln calls the type this.
    long_name: str  # NumPy and PyTorch call the type this.


def dtype_word(code: int, bits: int) -> int:
    """Packs a DLDataType with one lane into an integer."""
    return code | bits << 8 | 1 << 16


DTYPES = {
    dtype_word(2, 32): DType("f32", "float32"),
    dtype_word(2, 16): DType("f16", "float16"),
    dtype_word(4, 16): DType("bf16", "bfloat16"),
    dtype_word(0, 32): DType("i32", "int32"),
    dtype_word(0, 64): DType("i64", "int64"),
    dtype_word(1, 8): DType("u8", "uint8"),
}


@dataclass(slots=True)
class View:
    """A tensor as libkiln takes it."""

    address: int  # This is the address of the DLTensor, not of its data.
    dtype: int
    shape: Sequence[int]
    owner: Any  # This object keeps the DLTensor and its data alive.
    read_only: bool = False

    @property
    def layout(self) -> Hashable:
        """Returns the shape, strides and alignment, in a form that is only good for comparing."""
        tensor = Tensor.from_address(self.address)
        strides = ctypes.string_at(tensor.strides, 8 * tensor.ndim) if tensor.strides else b""
        return self.shape, strides, ((tensor.data or 0) + tensor.byte_offset) % 16


def _view_of(tensor: Tensor, capsule: Any, read_only: bool) -> View:
    shape = ctypes.cast(tensor.shape, ctypes.POINTER(ctypes.c_int64))[: tensor.ndim]
    return View(ctypes.addressof(tensor), tensor.dtype, tuple(shape), capsule, read_only)


class Versioned(ctypes.Structure):
    """DLPack 1's DLManagedTensorVersioned."""

    READ_ONLY, IS_COPIED = 1, 2
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def device_name(device: tuple[int, int]) -> str:
    kind, number = device
    if kind != CPU and kind not in DEVICE_PREFIXES:
        raise Error("bad_spec", f"Kiln cannot run on DLPack's device type {kind}")
    return "cpu" if kind == CPU else f"{DEVICE_PREFIXES[kind]}:{number}"


class Framework:
    """Handles one library's tensors. This base class uses only the standard protocols."""

    def device(self, value: Any) -> tuple[int, int]:
        kind, number = value.__dlpack_device__()
        return int(kind), number

    def current_stream(self, device: tuple[int, int]) -> int | None:
        """Returns the stream on which the library will next use its tensors, if that is known."""
        return None

    def is_capturing(self, device: tuple[int, int]) -> bool:
        return False

    def is_autocasting(self, device: tuple[int, int]) -> bool:
        return False

    def view(self, value: Any, stream: int | None) -> View:
        # Given a stream, the library makes it wait for the tensor. The default stream is left out.
        ordering = {"stream": stream} if stream and self.device(value)[0] != CPU else {}
        try:
            capsule = value.__dlpack__(max_version=(1, 0), **ordering)
        except TypeError:
            capsule = value.__dlpack__(**ordering)
        # The capsule is borrowed, not consumed, so its own destructor releases the tensor.
        name = _capsule_name(capsule)
        if name == b"dltensor":
            return _view_of(Tensor.from_address(_capsule_pointer(capsule, name)), capsule, False)
        managed = Versioned.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))
        unwritable = managed.flags & (Versioned.READ_ONLY | Versioned.IS_COPIED)
        return _view_of(managed.tensor, capsule, bool(unwritable))

    def empty(self, like: Any, shape: list[int], dtype: DType) -> Any:
        """Makes a dense tensor on the device of `like`. Returns None if there is no way to."""
        if hasattr(like, "__array_namespace__"):
            space = like.__array_namespace__()
            kind = getattr(space, dtype.long_name, None)
            return kind and space.empty(tuple(shape), dtype=kind, device=like.device)
        numpy = sys.modules.get("numpy")
        if numpy and self.device(like)[0] == CPU and hasattr(numpy, dtype.long_name):
            return numpy.empty(shape, dtype.long_name)
        return None

    def same_bits(self, a: Any, b: Any) -> bool:
        return bool(a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes())


class CuPy(Framework):
    def current_stream(self, device: tuple[int, int]) -> int | None:
        return int(sys.modules["cupy"].cuda.get_current_stream(device[1]).ptr)

    def empty(self, like: Any, shape: list[int], dtype: DType) -> Any:
        with like.device:
            return sys.modules["cupy"].empty(shape, dtype.long_name)
