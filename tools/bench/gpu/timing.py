"""Times a function by graph replay on inputs that are never in the cache, or as Python calls it."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import torch
from case import Case, Function, Tensors

CACHE_MULTIPLE = 4
MIN_INPUT_SETS = 2
REPLAY_MS = 3.0
REPLAYS = 7
ROUNDS = 41
SETTLE_SECONDS = 0.25


def input_sets(case: Case) -> list[Tensors]:
    """Enough separate sets of inputs to fill the L2 cache several times over."""
    first = case.inputs()
    set_bytes = sum(tensor.nbytes for tensor in first.values())
    cache_bytes = torch.cuda.get_device_properties().L2_cache_size
    count = max(MIN_INPUT_SETS, math.ceil(CACHE_MULTIPLE * cache_bytes / set_bytes))
    return [first] + [case.inputs() for _ in range(count - 1)]


def replay_ms(graph: torch.cuda.CUDAGraph, count: int) -> float:
    """The time of one replay, from `count` in a row. One goes first, to keep the GPU busy."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()
    start.record()
    for _ in range(count):
        graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / count


def microseconds(function: Function, sets: list[Tensors]) -> float:
    """The median time of a call. Each call in the graph has its own inputs and its own outputs."""
    function(**sets[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = [function(**inputs) for inputs in sets]
    # Capturing frees PyTorch's cached memory, and the driver is given time to finish with it.
    time.sleep(SETTLE_SECONDS)
    count = math.ceil(REPLAY_MS / replay_ms(graph, 1))
    median_ms = statistics.median(replay_ms(graph, count) for _ in range(REPLAYS))
    return 1000 * median_ms / len(outputs)


def rounds(functions: Mapping[str, Callable[[], Any]], calls: int, waits: bool) -> dict[str, float]:
    """The median time of a call from Python, in microseconds. The functions take turns, so that a
    change in the machine's speed reaches them all. Unless it `waits`, only the host is timed."""
    samples: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(ROUNDS):
        for name, function in functions.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            if waits:
                torch.cuda.synchronize()
            samples[name].append(1e6 * (time.perf_counter() - start) / calls)
    return {name: statistics.median(times) for name, times in samples.items()}
