"""Times two things in turn, so that both meet the same load on the machine."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

# Runs one round of one side, and returns the time of each repeat in nanoseconds.
Contender = Callable[[], list[int]]

# The times of one side: a list for each round.
Rounds = list[list[int]]


@dataclass(frozen=True)
class Samples:
    kiln: Rounds
    baseline: Rounds


def take_turns(kiln: Contender, baseline: Contender, rounds: int) -> Samples:
    """Runs both in each round, and alternates the one that goes first, as ../timer.c does."""
    samples = Samples([], [])
    turns = [(kiln, samples.kiln), (baseline, samples.baseline)]
    for _ in range(rounds):
        for contender, times in turns:
            times.append(contender())
        turns.reverse()
    return samples


def percentile(numbers: Iterable[float], percent: int) -> float:
    """Returns one of the numbers, and never a mean of two neighbours."""
    ordered = sorted(numbers)
    return ordered[len(ordered) * percent // 100]


def median_speedup(samples: Samples) -> float:
    """Takes the ratio within each round, since a machine's speed drifts, and then their median."""
    pairs = zip(samples.kiln, samples.baseline, strict=True)
    return percentile((percentile(theirs, 50) / percentile(ours, 50) for ours, theirs in pairs), 50)
