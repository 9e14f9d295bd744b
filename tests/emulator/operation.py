"""The form of a row in the tables of vector arithmetic."""

from collections.abc import Callable
from typing import NamedTuple

from emulator.instruction import by_name


class Operation(NamedTuple):
    # The types of the destinations, and of the sources that the function takes.
    results: list
    sources: list
    function: Callable
    # Whether the destination is also the last source.
    accumulates: bool = False
    # Whether `clamp` makes an integer result saturate. The function then gets 64-bit integers.
    saturates: bool = False
    # Whether the sources keep their denormals in every mode.
    keeps_denormals: bool = False


def operations(results, sources, functions, **properties):
    """Rows for instructions that have the same types. A single result needs no list."""
    results = results if isinstance(results, list) else [results]
    return {
        name: Operation(results, sources, function, **properties)
        for name, function in by_name(functions).items()
    }
