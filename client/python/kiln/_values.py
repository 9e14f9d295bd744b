"""Tells the C module what a value is, when it is not one of Python's own numbers."""

import numbers
import sys
from typing import Any

from ._frameworks import CuPy, Framework
from ._result import Error
from ._torch import torch_framework

_ANY_FRAMEWORK = Framework()

# These are DLPack's codes for the formats that a memoryview of one number can have.
_TYPE_CODES = {
    **dict.fromkeys("bhilqn", 0),
    **dict.fromkeys("BHILQN", 1),
    **dict.fromkeys("efd", 2),
    **dict.fromkeys(["Zf", "Zd"], 5),
    "?": 6,
}
_UNTYPED = -1


def framework_of_type(kind: type) -> Framework | None:
    """Returns the library that has tensors of this type, if any. The C module asks only once."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and issubclass(kind, torch.Tensor):
        return torch_framework(kind)
    if cupy and issubclass(kind, cupy.ndarray):
        return CuPy(cupy)
    return _ANY_FRAMEWORK if hasattr(kind, "__dlpack__") else None


def _own_bytes(value: Any) -> tuple[bytes, int] | None:
    """Returns the bytes of a sized value, such as one of ctypes or NumPy, and its type's code."""
    try:
        view = memoryview(value)
    except (TypeError, ValueError):
        return None
    code = _TYPE_CODES.get(view.format.lstrip("<@="), _UNTYPED) if view.ndim == 0 else _UNTYPED
    return view.tobytes(), code


def plain_value(label: str, value: Any, is_for_source: bool) -> int | float | tuple[bytes, int]:
    """Reduces a value to an int of 64 bits or a float, or for a source to its bytes and type."""
    if is_for_source and (sized := _own_bytes(value)):
        return sized
    if isinstance(value, numbers.Integral):
        if -(2**63) <= int(value) < 2**63:
            return int(value)
        if is_for_source and 0 <= int(value) < 2**64:
            return int(value).to_bytes(8, sys.byteorder), _TYPE_CODES["Q"]
        raise Error("bad_spec", f"{label} is {value}, which does not fit an i64")
    if isinstance(value, numbers.Real):
        return float(value)
    kind = type(value).__name__
    raise Error("bad_spec", f"{label} is a {kind}; expected a number, or a tensor with __dlpack__")
