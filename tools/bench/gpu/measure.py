"""Checks and times one case: every rung of Kiln's ladder that the GPU can run, and every rival."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import timing
from case import Case, Function, as_list

import kiln

NOT_FOR_THIS_GPU = ("missing_feature", "ptx_on_amd")


@dataclass(frozen=True)
class Measurement:
    """Times are in microseconds. The rungs come best first."""

    case: str
    rungs: dict[str, float]
    rivals: dict[str, float]


class WrongResultError(Exception):
    """A rung did not compile, or its result is not float64's."""


def compare(
    title: str,
    ours: Mapping[str, Function],
    rivals: Mapping[str, Function],
    calls: int,
    waits: bool,
) -> Measurement:
    """Times functions that take no arguments, as `timing.rounds` does."""
    times = timing.rounds({**ours, **rivals}, calls, waits)
    return Measurement(title, {name: times.pop(name) for name in ours}, times)


def open_rungs(case: Case) -> Iterator[tuple[str, Function]]:
    client = kiln.Client()
    for variant in client.template(case.family)["variants"]:
        name = variant["name"]
        spec = {"template": case.family, "params": case.params, "variant": name}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", kiln.FallbackWarning)
            kernel = kiln.Kernel(spec, "cuda", client=client)
        reason = kernel.result.reason
        if not reason:
            yield name, partial(kernel, **case.scalars)
        elif reason.kind not in NOT_FOR_THIS_GPU:
            raise WrongResultError(f"{case.name}, {name}: {reason.text}")


def check(case: Case, name: str, rung: Function) -> None:
    """The inputs are new, so that no earlier result can be lying in the output."""
    inputs = case.inputs()
    error = case.error(inputs, as_list(rung(**inputs)))
    if not error <= 1:
        raise WrongResultError(f"{case.name}, {name}: the error is {error:.3g} times the limit")


def measure(case: Case, title: str) -> Measurement:
    functions = dict(open_rungs(case))
    for name, rung in functions.items():
        check(case, name, rung)
    sets = timing.input_sets(case)
    rungs = {name: timing.microseconds(rung, sets) for name, rung in functions.items()}
    rivals = {name: timing.microseconds(rival, sets) for name, rival in case.rivals.items()}
    return Measurement(title, rungs, rivals)
