"""A family's parameters, read off the tensors of a call by the shapes and types of its manifest."""

from typing import Any

from ._call import Call
from ._result import Error
from ._tensors import DTYPES, View


def _dtype_name(tensor: str, view: View) -> str:
    dtype = DTYPES.get(view.tensor.dtype)
    if not dtype:
        code, bits = view.tensor.dtype & 0xFF, view.tensor.dtype >> 8 & 0xFF
        kind = {0: "i", 1: "u", 2: "f", 5: "complex", 6: "bool"}.get(code, f"type {code} of ")
        known = ", ".join(dtype.name for dtype in DTYPES.values())
        raise Error("dtype_mismatch", f"'{tensor}' is {kind}{bits}; Kiln's types are {known}")
    return dtype.name


def _axis_size(tensor: str, view: View, pattern: list[Any], entry: int) -> int:
    shape = view.shape
    groups = [index for index, axis in enumerate(pattern) if str(axis).startswith("...")]
    if len(shape) < len(pattern) - 1 if groups else len(shape) != len(pattern):
        expected = ", ".join(map(str, pattern))
        raise Error("bad_spec", f"'{tensor}' has shape {shape}; expected [{expected}]")
    return shape[entry - len(pattern) if groups and groups[0] < entry else entry]


class Inference:
    """Finds the parameters that the caller did not fix."""

    def __init__(self, template: dict[str, Any], fixed: dict[str, Any]) -> None:
        self._tensors = template["tensors"]
        declared = template.get("params", {})
        open_params = [name for name in declared if name not in fixed]
        self._follows_autocast = (
            "autocast" in open_params and declared["autocast"]["type"] == "bool"
        )
        # The parameter, a tensor that shows it, and its entry in the shape or None for the type.
        self._clues: list[tuple[str, str, int | None]] = [
            (param, name, entry)
            for name, tensor in self._tensors.items()
            for entry, param in [(None, tensor["dtype"]), *enumerate(tensor["shape"])]
            if param in open_params
        ]

    def params(self, call: Call) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for param, tensor, entry in self._clues:
            if param in found or not (view := call.views.get(tensor)):
                continue
            if entry is None:
                found[param] = _dtype_name(tensor, view)
            else:
                found[param] = _axis_size(tensor, view, self._tensors[tensor]["shape"], entry)
        if self._follows_autocast:
            found["autocast"] = call.framework.is_autocasting(call.device)
        return found
