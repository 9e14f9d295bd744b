"""The suites that time whole `kiln` processes: `first`, `prebuild` and `inspect`."""

import json
from functools import partial
from pathlib import Path
from time import monotonic_ns

from . import plain
from .process import BenchError
from .report import Report
from .rig import ARCH, CORES, Rig, source_spec
from .samples import take_turns
from .timer import Side, open_timer

ROUNDS = 11
HITS_IN_A_ROUND = 10

PREBUILD_ROUNDS = 3
KERNELS = 300
QUICK_KERNELS = 3

ENTRIES = 100_000
QUICK_ENTRIES = 300

# Runs its arguments, and shows what they print only if they fail.
QUIETLY = ["/bin/sh", "-c", 'log=$("$@" 2>&1) || { echo "$log" >&2; exit 1; }', "sh"]


def time_new_hiprtc_process(rig: Rig, source: str) -> list[int]:
    options = plain.options(rig)
    start_ns = monotonic_ns()
    with plain.start(rig) as hiprtc:
        plain.time_compile(hiprtc, source, options)
    return [monotonic_ns() - start_ns]


def first(rig: Rig, report: Report) -> None:
    """Times `kiln compile` with no daemon and an empty cache, and then as a hit."""
    baseline = partial(time_new_hiprtc_process, rig, rig.new_source("saxpy.hip"))
    spec_path = str(rig.write("first.json", rig.new_file_spec("saxpy.hip")))
    command = [rig.kiln, "compile", "--json", "--spec", spec_path]
    miss, hits = Side("command", command, cache="miss"), Side("command", command, HITS_IN_A_ROUND)

    with open_timer(rig) as timer:

        def time_first_request() -> list[int]:
            times = timer.time_round(miss)
            rig.reset()  # The daemon's background work would otherwise slow the baseline.
            return times

        samples = take_turns(time_first_request, baseline, rig.size(ROUNDS))
        report.add_medians("kiln compile, no daemon or cache", "a new hipRTC process", samples)

        timer.time_round(miss)
        rig.settle()
        samples = take_turns(partial(timer.time_round, hits), baseline, rig.size(ROUNDS))
        report.add_medians("kiln compile, a hit", "a new hipRTC process", samples)


def write_manifest(rig: Rig, source: str, kernels: int) -> Path:
    rig.write("matrix/saxpy.hip", source)
    kernel = {"file": "saxpy.hip", "defines": {"SERIAL": list(range(kernels))}}
    return rig.write("matrix/manifest.json", json.dumps({"arch": [ARCH], "kernels": [kernel]}))


def time_hiprtc_loop(rig: Rig, source: str, kernels: int) -> list[int]:
    elapsed_ns = 0
    with plain.start(rig) as hiprtc:
        for serial in range(kernels):
            options = [*plain.options(rig), f"-DSERIAL={serial}"]
            elapsed_ns += plain.time_compile(hiprtc, source, options)
    return [elapsed_ns]


def prebuild(rig: Rig, report: Report) -> None:
    """Times a manifest of many small kernels, from no daemon and an empty cache."""
    kernels = rig.size(KERNELS, QUICK_KERNELS)
    source = rig.new_source("saxpy.hip")
    manifest = write_manifest(rig, source, kernels)
    command = Side("command", [*QUIETLY, rig.kiln, "prebuild", str(manifest)], cache=None)
    baseline = partial(time_hiprtc_loop, rig, source, kernels)
    second_runs_ns: list[int] = []

    with open_timer(rig) as timer:

        def time_kiln() -> list[int]:
            times = timer.time_round(command)
            second_runs_ns.extend(timer.time_round(command))
            if rig.command("stats")["compiles"] != kernels:
                raise BenchError(f"the prebuild did not compile {kernels} kernels")
            rig.reset()
            return times

        samples = take_turns(time_kiln, baseline, rig.size(PREBUILD_ROUNDS))
    report.add_medians(f"prebuild, {kernels} kernels on {CORES} cores", "a hipRTC loop", samples)
    slowest_ms = max(second_runs_ns) / 1e6
    report.notes.append(f"A second prebuild of them took {slowest_ms:.0f} ms at most.")


def inspect(rig: Rig, report: Report) -> None:
    """Times the commands that look into a large store. A third of it is for the listed target."""
    entries = rig.size(ENTRIES, QUICK_ENTRIES)
    listings = [
        ("ls of one target", ["ls", "--arch", ARCH], entries // 3),
        ("the same as JSON", ["ls", "--arch", ARCH, "--json"], entries // 3),
        ("stats", ["stats"], 1),
    ]
    baseline = Side("command", [rig.kiln, "--version"], cache=None, fewest_lines=1)

    with open_timer(rig) as timer:
        timer.time_miss(source_spec("__global__ void fill(int *x) { *x = 1; }"))
        rig.settle()
        rig.fill("defines", rig.cache, entries, rig.command("show", rig.only_key())["source"])

        for name, words, fewest_lines in listings:
            kiln = Side("command", [rig.kiln, *words], cache=None, fewest_lines=fewest_lines)
            samples = timer.compare(kiln, baseline, rig.size(ROUNDS))
            report.add_medians(f"{name}, {entries} entries", "kiln --version", samples)
