"""Drives ../timer.c, which times calls of libkiln, the socket echo and whole commands."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Literal

from .process import Process
from .rig import ARCH, Rig
from .samples import Rounds, Samples


@dataclass(frozen=True)
class Side:
    """One thing to time, `repeats` times in each round.

    For three kinds, `texts` are specs. "compile" calls kiln_compile on the next of them. "batch"
    sends them all at once, and gives the time for each. "echo" makes a round trip to a process that
    only answers, with messages as long as those of the first spec's hit. `client` counts the
    settings given to `open_timer` from 1, and 0 is the rig's own cache.

    A "command" runs the program and arguments in `texts`. Every result, also one that a command
    prints, must be the hit or miss that `cache` says. A command with no `cache` must print at least
    `fewest_lines`.
    """

    kind: Literal["compile", "batch", "echo", "command"]
    texts: list[str]
    repeats: int = 1
    cache: Literal["hit", "miss"] | None = "hit"
    client: int = 0
    fewest_lines: int = 0


@dataclass(frozen=True)
class Load:
    """Keeps `in_flight` compiles of new copies of `source` running while the sides are timed."""

    source: str
    in_flight: int
    arch: str = ARCH


def split(times: list[int], repeats: int) -> Rounds:
    return [times[start : start + repeats] for start in range(0, len(times), repeats)]


class Timer:
    """One process, whose connections to the daemons stay open from one request to the next."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def time_round(self, side: Side) -> list[int]:
        """Times one round of one side, for a baseline that is timed elsewhere."""
        (times,) = self.process.ask({"sides": [asdict(side)], "rounds": 1})
        return list(times)

    def time_miss(self, spec: str, client: int = 0) -> list[int]:
        return self.time_round(Side("compile", [spec], cache="miss", client=client))

    def compare(self, kiln: Side, baseline: Side, rounds: int, load: Load | None = None) -> Samples:
        """Times both sides in turn. No Python runs until the last round is over."""
        sides = [asdict(kiln), asdict(baseline)]
        request = {"sides": sides, "rounds": rounds, "load": asdict(load) if load else None}
        ours, theirs = self.process.ask(request)
        return Samples(split(ours, kiln.repeats), split(theirs, baseline.repeats))


@contextmanager
def open_timer(rig: Rig, *settings: dict[str, str]) -> Iterator[Timer]:
    """Each of `settings` opens one more client, with those KILN_ variables."""
    command = [str(rig.build / "bench/kiln-timer"), *map(json.dumps, settings)]
    with Process(command, rig.environment) as process:
        yield Timer(process)
