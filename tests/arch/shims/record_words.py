"""Runs value cases on this machine's NVIDIA GPU, and writes the .expected file beside each.

python3 tests/arch/shims/record_words.py tests/cases/values/NAME.cu...

A case is a kernel named probe. It runs as one block of 128 threads over 128 zeroed words, with
4 KiB of dynamic shared memory. A case that fails, hangs or gives other words on a later run is
reported, and its file is left as it was. This needs nvcc and nvidia-smi on PATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HOST_PROGRAM = Path(__file__).with_suffix(".cu")
# The last two are always on in Kiln.
NVCC_OPTIONS = ["-arch=native", "-std=c++17", "--expt-relaxed-constexpr", "--extended-lambda"]
RUNS = 3
RUN_TIMEOUT_S = 30


class RecordError(Exception):
    pass


def output_of(*command, timeout_s=None):
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout_s)
    except FileNotFoundError:
        raise RecordError(f"{name} is not on PATH") from None
    except subprocess.TimeoutExpired:
        raise RecordError(f"{name} did not end within {timeout_s} s") from None
    if done.returncode != 0:
        raise RecordError(f"{name} exited with {done.returncode}: {done.stderr or done.stdout}")
    return done.stdout


def words_of(case):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / case.stem
        output_of("nvcc", *NVCC_OPTIONS, "-include", case.resolve(), HOST_PROGRAM, "-o", program)
        results = {output_of(program, timeout_s=RUN_TIMEOUT_S) for _ in range(RUNS)}
    if len(results) > 1:
        raise RecordError(f"{RUNS} runs gave {len(results)} different results")
    return results.pop()


def record(case):
    """Returns whether the case's words were written."""
    try:
        words = words_of(case)
    except RecordError as error:
        print(f"{case}: {error}", file=sys.stderr)
        return False
    case.with_suffix(".expected").write_text(words)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE.cu")
    cases = parser.parse_args().cases
    try:
        print(output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"), end="")
        print(output_of("nvcc", "--version"), end="", flush=True)
    except RecordError as error:
        sys.exit(str(error))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        recorded = sum(pool.map(record, cases))
    print(f"Recorded {recorded} of {len(cases)} cases.")
    sys.exit(recorded < len(cases))


if __name__ == "__main__":
    main()
