"""Decides, while PyTorch traces a call, whether the family serves it and what it gives."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._family import Family, as_tuple, deliver
from .._params import Inference
from .._result import Error
from .._torch import is_tracing, needs_operator, outside_graph, refuse_recording
from ._families import find_family
from ._launch import VALUES_SCHEMA, ask_for_outputs, launch, library, needs_gradient, sort_values
from ._shapes import TORCH_DTYPES

_DTYPE_NAMES = {dtype: name for name, dtype in TORCH_DTYPES.items()}


def define_composite(schema: str, function: Callable[..., Any]) -> Any:
    """Defines an operator that PyTorch traces through. In inference mode it would do so only after
    turning autocast off, so the function is also what autocast runs."""
    name = library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    for key in "CompositeImplicitAutograd", "AutocastCPU", "AutocastCUDA":
        library.impl(name, function, key)
    return getattr(torch.ops.kiln, name).default


def _example(size: Any) -> Any:
    """Returns the value that a symbolic size has in the call being traced, without fixing it to
    that. A size that depends on a tensor's contents has none."""
    return size.node.hint if isinstance(size, torch.SymInt) else size


def _dtype_name(tensor: Tensor) -> str:
    return _DTYPE_NAMES.get(tensor.dtype, str(tensor.dtype))


def _layouts_of(inputs: dict[str, Any]) -> dict[str, Any] | None:
    """Describes the inputs for the daemon to check, or returns None if a size is unknown."""
    layouts, numbers = {}, []
    for name, value in inputs.items():
        if isinstance(value, Tensor):
            shape, strides = list(map(_example, value.shape)), list(map(_example, value.stride()))
            layouts[name] = {"dtype": _dtype_name(value), "shape": shape, "strides": strides}
            numbers += shape + strides
        else:
            layouts[name] = _example(value)
            numbers.append(layouts[name])
    return None if None in numbers else layouts


def _trace(family: Family, inference: Inference, inputs: dict[str, Any]) -> Sequence[Tensor]:
    first = next((value for value in inputs.values() if isinstance(value, Tensor)), None)
    if first is None:
        raise Error("bad_spec", f"{family._name} was given no tensor")
    if family._eager and needs_gradient(inputs):
        raise Error(
            "bad_spec", "an input needs a gradient, which Kiln cannot give; use torch.no_grad()"
        )
    device = "cuda" if first.device.type == "cuda" else "cpu"
    autocast = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else None
    inputs = inference.cast(inputs, autocast)
    tensors = {
        name: (_dtype_name(value), value.shape)
        for name, value in inputs.items()
        if isinstance(value, Tensor)
    }
    params = inference.params(tensors, autocast, device == "cuda") | family._params
    try:
        outputs = ask_for_outputs(family, params, _layouts_of(inputs))
    except Error as error:
        if family._eager or error.kind != "bad_spec":
            raise
        # An operator takes any strides, so with no other rung the inputs are copied.
        inputs = inputs | {name: inputs[name].contiguous() for name in tensors}
        outputs = ask_for_outputs(family, params, _layouts_of(inputs))
    return launch(family, inputs, params, outputs, autocast)


def try_family(family: Family, inputs: dict[str, Any]) -> Sequence[Tensor]:
    """Returns the family's outputs, or none if the caller should run its eager function."""
    inference = family._inference
    if not is_tracing() and not needs_operator(inputs.values()) and is_dense(inputs):
        return as_tuple(family._call(inputs, None, None))
    try:
        return _trace(family, inference, inputs)
    except Error as error:
        if not family._falls_back(error):
            raise
        family._warn(error)
        return ()


def is_dense(inputs: dict[str, Any]) -> bool:
    tensors = [value for value in inputs.values() if isinstance(value, Tensor)]
    return all(tensor.is_contiguous() and not tensor.is_meta for tensor in tensors)


def _call(
    tensors: list[Tensor], integers: list[int], reals: list[float], names: str, handle: str
) -> list[Tensor]:
    inputs = dict(zip(names.split(), [*tensors, *integers, *reals], strict=True))
    return list(try_family(find_family(handle), inputs))


_call_operator = define_composite(
    f"_call({VALUES_SCHEMA}, str names, str family) -> Tensor[]", _call
)


@torch.compiler.assume_constant_result  # type: ignore[misc]
def _output_names(handle: str) -> str:
    return " ".join(find_family(handle)._inference.outputs)


def _call_untraced(family: Family, arguments: dict[str, Any], stream: int | None) -> Any:
    refuse_recording()
    return family._call(arguments, stream, None)


def trace_call(family: Family, arguments: dict[str, Any], stream: int | None) -> Any:
    """Does the work of Family.__call__ in a way that torch.compile can follow. That traces `eager`
    itself, because the function may hold tensors of its own."""
    if stream is not None or not any(isinstance(value, Tensor) for value in arguments.values()):
        return outside_graph(_call_untraced)(family, arguments, stream)
    output_names = _output_names(family._handle).split()
    inputs = {
        name: value
        for name, value in arguments.items()
        if value is not None and name not in output_names and name != "workspace"
    }
    names, values = sort_values(inputs)
    outputs = _call_operator(*values, " ".join(names), family._handle)
    if not outputs:
        assert family._eager
        outputs = as_tuple(family._eager(**inputs))
    return deliver(outputs, output_names, arguments)
