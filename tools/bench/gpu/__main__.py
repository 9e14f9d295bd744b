"""Times Kiln's kernel families beside PyTorch's, on the current GPU.

Each rung is first checked against float64. A wrong result exits with 1.
"""

import argparse
import dataclasses
import json
import sys
from collections.abc import Callable
from functools import partial

import attention
import blocks
import calls
import norms
import topk
import torch
from measure import Measurement, WrongResultError, measure


def print_measurement(measurement: Measurement) -> None:
    print(f"\n{measurement.case}")
    for name, microseconds in measurement.rungs.items():
        print(f"  {'kiln ' + name:32}{microseconds:10.1f} us")
    for name, microseconds in measurement.rivals.items():
        print(f"  {name:32}{microseconds:10.1f} us")


def list_benchmarks() -> dict[str, Callable[[str], Measurement]]:
    """Each function is given its own name."""
    cases = norms.cases() + topk.cases() + attention.cases()
    kernels = {case.name: partial(measure, case) for case in cases}
    return {**kernels, **calls.BENCHMARKS, **blocks.BENCHMARKS}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/gpu", description=__doc__)
    parser.add_argument("words", nargs="*", help="run the cases whose names hold one of these")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")
    benchmarks = list_benchmarks()
    chosen = [name for name in benchmarks if any(word in name for word in options.words or [""])]
    if not chosen:
        parser.error("no such case; there are:\n" + "\n".join(benchmarks))

    machine = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__}
    if options.json:
        measurements = [dataclasses.asdict(benchmarks[name](name)) for name in chosen]
        print(json.dumps({**machine, "cases": measurements}, indent=2))
        return
    print("{gpu}, PyTorch {torch}".format_map(machine))
    for name in chosen:
        print_measurement(benchmarks[name](name))


if __name__ == "__main__":
    try:
        main()
    except WrongResultError as problem:
        sys.exit(str(problem))
