"""Puts results that a kernel did not write itself into the outputs that the caller has given."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ._result import Error
from ._torch import is_tracing
from ._values import framework_of_type


def as_tuple(outputs: Any) -> tuple[Any, ...]:
    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)


def inputs_of(arguments: Mapping[str, Any], outputs: Collection[str]) -> dict[str, Any]:
    return {
        name: value
        for name, value in arguments.items()
        if value is not None and name not in outputs and name != "workspace"
    }


def _name_results(count: int, outputs: Mapping[str, bool], given: Collection[str]) -> list[str]:
    """An output that only some parameters have exists if it is given, or if all of them do."""
    certain = [name for name, always_exists in outputs.items() if always_exists or name in given]
    if count not in (len(outputs), len(certain)):
        raise Error(
            "bad_spec", f"there are {count} results for {list(given)}; give all outputs or none"
        )
    return list(outputs) if count == len(outputs) else certain


def _describe(tensor: Any) -> str:
    return f"{tensor.dtype} with shape {list(tensor.shape)}"


def _overlap(destinations: Sequence[Any], results: Sequence[Any]) -> bool:
    """Tells whether one copy has overwritten another. A trace has no values to compare."""
    if any(a is b for index, a in enumerate(destinations) for b in destinations[:index]):
        return True
    framework = None if is_tracing() else framework_of_type(type(destinations[0]))
    return framework is not None and any(map(framework.has_lost, destinations, results))


def deliver(
    results: Sequence[Any], outputs: Mapping[str, bool], arguments: Mapping[str, Any]
) -> Any:
    """Returns results as a family does. `outputs` tells whether each of them always exists."""
    given = {name: arguments[name] for name in outputs if arguments.get(name) is not None}
    if given:
        named = dict(zip(_name_results(len(results), outputs, given), results, strict=True))
        for name, destination in given.items():
            result = named[name]
            if (destination.shape, destination.dtype) != (result.shape, result.dtype):
                problem = (
                    f"'{name}' is {_describe(destination)}, but the result is {_describe(result)}"
                )
                raise Error("bad_spec", problem)
            destination[...] = result
        if len(given) > 1 and _overlap(list(given.values()), [named[name] for name in given]):
            raise Error("bad_spec", f"the outputs {list(given)} overlap; give each its own memory")
        results = [given.get(name, result) for name, result in named.items()]
    return results[0] if len(results) == 1 else tuple(results)
