"""Infers a family's parameters from a call's tensors, by the shapes and types in its manifest."""

from typing import Any

from ._call import Call
from ._result import Error
from ._tensors import DTYPES, View


def _dtype_name(tensor: str, view: View) -> str:
    dtype = DTYPES.get(view.dtype)
    if not dtype:
        code, bits = view.dtype & 0xFF, view.dtype >> 8 & 0xFF
        kind = {0: "i", 1: "u", 2: "f", 5: "complex", 6: "bool"}.get(code, f"type {code} of ")
        known = ", ".join(dtype.name for dtype in DTYPES.values())
        raise Error("dtype_mismatch", f"'{tensor}' is {kind}{bits}; Kiln's types are {known}")
    return dtype.name


def _axis_of(pattern: list[Any], entry: int) -> int:
    """Returns the axis of one entry in a shape. After a group of axes it counts from the end."""
    follows_group = any(str(axis).startswith("...") for axis in pattern[:entry])
    return entry - len(pattern) if follows_group else entry


class Inference:
    """Finds the parameters that the caller did not fix."""

    def __init__(self, template: dict[str, Any], fixed: dict[str, Any]) -> None:
        self._tensors = template["tensors"]
        declared = template.get("params", {})
        open_params = [name for name in declared if name not in fixed]
        self._follows_autocast = (
            "autocast" in open_params and declared["autocast"]["type"] == "bool"
        )
        # Each item names a parameter, and the tensor and axis that give its value. An axis of None
        # means that the value is the tensor's element type.
        self._sources: list[tuple[str, str, int | None]] = [
            (param, name, entry and _axis_of(tensor["shape"], entry))
            for name, tensor in self._tensors.items()
            for entry, param in [(None, tensor["dtype"]), *enumerate(tensor["shape"])]
            if param in open_params
        ]

    def params(self, call: Call) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for param, tensor, axis in self._sources:
            if param in found or not (view := call.views.get(tensor)):
                continue
            if axis is None:
                found[param] = _dtype_name(tensor, view)
            elif -len(view.shape) <= axis < len(view.shape):
                found[param] = view.shape[axis]
            else:
                expected = ", ".join(map(str, self._tensors[tensor]["shape"]))
                shape = list(view.shape)
                raise Error("bad_spec", f"'{tensor}' has shape {shape}; expected [{expected}]")
        if self._follows_autocast:
            found["autocast"] = call.framework.is_autocasting(call.device)
        return found
