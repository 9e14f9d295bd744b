"""The operator `kiln::_launch`, which is what a compiled graph holds for each call of a family.

A graph can hold only tensors, numbers and text. So a node says all else in one JSON text: its
family, the names of its inputs, and the modes and outputs that it was traced with.
"""

import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._call import run_if_ready
from .._client import default_client
from .._family import Family, as_tuple
from .._result import Error
from ._families import find_family
from ._shapes import empty_outputs

library = torch.library.Library("kiln", "DEF")

# These are the values of a call, in the order of their names.
VALUES_SCHEMA = "Tensor[] tensors, SymInt[] integers, float[] reals"

library.define(f"_launch({VALUES_SCHEMA}, str node) -> Tensor[]")
library.define("_no_gradient(Tensor like, Tensor[] gradients, str family) -> Tensor")


def sort_values(inputs: dict[str, Any]) -> tuple[list[str], list[list[Any]]]:
    """Splits the inputs as VALUES_SCHEMA does, and gives their names in that order."""
    names: list[list[str]] = [[], [], []]
    for name, value in inputs.items():
        is_integer = isinstance(value, (int, torch.SymInt))
        names[0 if isinstance(value, Tensor) else 1 if is_integer else 2].append(name)
    return names[0] + names[1] + names[2], [[inputs[name] for name in part] for part in names]


def ask_for_outputs(family: Family, params: dict[str, Any], inputs: Any = None) -> dict[str, Any]:
    call = {"template": family._name, "params": params, "inputs": inputs}
    return (family._client or default_client())._outputs(call)


class Node:
    """One call in a graph. It is the GraphNode of kiln/_family.py."""

    def __init__(self, text: str) -> None:
        fields = json.loads(text)
        self.handle, self.names = fields["family"], tuple(fields["names"])
        self.autocast = fields["autocast"] and getattr(torch, fields["autocast"])
        self._outputs = fields["outputs"]
        # PyTorch keeps compiled graphs on disk, and would misread outputs that have changed since.
        family = find_family(self.handle)
        if ask_for_outputs(family, fields["params"]) != self._outputs:
            advice = "export the model again, or empty torch.compile's cache"
            raise Error(
                "bad_spec", f"{family._name}'s outputs have changed since it was traced; {advice}"
            )

    def empty_outputs(self, inputs: dict[str, Any]) -> list[Tensor]:
        return empty_outputs(find_family(self.handle)._template, self._outputs, inputs)

    def run_eager(self, eager: Callable[..., Any], inputs: dict[str, Any]) -> list[Tensor]:
        """The rest of the graph counts on the outputs' layouts, and may write over them."""
        outputs = self.empty_outputs(inputs)
        with torch.autocast(outputs[0].device.type, self.autocast, self.autocast is not None):
            results = as_tuple(eager(**inputs))
        got, traced = (
            [(each.dtype, list(each.shape)) for each in part] for part in (results, outputs)
        )
        if got != traced:
            raise Error(
                "bad_spec", f"the eager function gives {got}, and the graph expects {traced}"
            )
        return [output.copy_(result) for output, result in zip(outputs, results, strict=True)]


_read_node = functools.cache(Node)


def _run(tensors: list[Tensor], integers: list[int], reals: list[float], text: str) -> Any:
    node = _read_node(text)
    family = find_family(node.handle)
    if torch.is_grad_enabled():
        tensors = [tensor.detach() for tensor in tensors]
    values = (*tensors, *integers, *reals)
    outputs = run_if_ready(
        family._ready, family._sizes, values, node.names, {}, None, node.autocast
    )
    if outputs is None:
        outputs = family._call(dict(zip(node.names, values, strict=True)), None, node)
    return outputs if type(outputs) is tuple else (outputs,)


def _fake(tensors: list[Tensor], integers: list[int], reals: list[float], text: str) -> Any:
    node = _read_node(text)
    return node.empty_outputs(dict(zip(node.names, [*tensors, *integers, *reals], strict=True)))


def _refuse_gradient(like: Tensor, gradients: list[Tensor], family: str) -> Tensor:
    raise Error("bad_spec", f"{family} has no backward pass; give its Family an eager function")


library.impl("_launch", _run, "CompositeExplicitAutograd")
library.impl("_no_gradient", _refuse_gradient, "CompositeExplicitAutograd")
torch.library.register_fake("kiln::_launch", _fake, lib=library)
torch.library.register_fake(
    "kiln::_no_gradient", lambda like, gradients, family: torch.empty_like(like), lib=library
)


class _ForwardOnly(torch.autograd.Function):  # type: ignore[misc]
    """A model may run with gradients on and never ask for one, so only asking is an error. That
    error comes from an operator, because torch.compile traces the backward pass in advance."""

    @staticmethod
    def forward(context: Any, family: str, others: Sequence[Any], *tensors: Tensor) -> Any:
        context.family = family
        context.layouts = [(tensor.shape, tensor.dtype) for tensor in tensors]
        return tuple(torch.ops.kiln._launch(list(tensors), *others))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        refusals = [
            torch.ops.kiln._no_gradient(
                gradients[0].new_empty(shape, dtype=dtype), list(gradients), context.family
            )
            if is_needed
            else None
            for (shape, dtype), is_needed in zip(
                context.layouts, context.needs_input_grad[2:], strict=True
            )
        ]
        return None, None, *refusals


def needs_gradient(inputs: dict[str, Any]) -> bool:
    return torch.is_grad_enabled() and any(
        isinstance(value, Tensor) and value.requires_grad for value in inputs.values()
    )


def launch(
    family: Family, inputs: dict[str, Any], params: dict[str, Any], outputs: Any, autocast: Any
) -> Sequence[Tensor]:
    """Calls the operator, on inputs that the family has accepted."""
    names, (tensors, *numbers) = sort_values(inputs)
    node = {
        "family": family._handle,
        "names": names,
        "params": params,
        "outputs": outputs,
        "autocast": autocast and str(autocast).removeprefix("torch."),
    }
    others = (*numbers, json.dumps(node))
    if needs_gradient(inputs):
        return as_tuple(_ForwardOnly.apply(family._name, others, *tensors))
    return as_tuple(torch.ops.kiln._launch(tensors, *others))
