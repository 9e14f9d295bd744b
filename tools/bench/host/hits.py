"""The suites that time a hit through libkiln: `hits`, `busy` and `disk`."""

import os
from pathlib import Path

from . import plain
from .report import Report
from .rig import CORES, Rig, source_spec, template_spec
from .samples import take_turns
from .timer import Load, Side, Timer, open_timer

TEMPLATE = template_spec("group_norm", {"dtype": "f16"})
ROUNDS = 200
SLOW_ROUNDS = 31
REPEATS = 50
BATCH_SIZE = 1000
BATCH_KERNELS = 20

BUSY_ROUNDS = 600
COMPILES_PER_CORE = 2

DISK_SOURCE = 'extern "C" __global__ void fill(int *x) { x[threadIdx.x] = 1; } //'
DISK_ROUNDS = 90
DISK_REPEATS = 10
SMALL_ENTRIES = 1000
LARGE_ENTRIES = 100_000
STRIDE = 7919  # A prime, so that no entry is asked for twice, and all of the file is visited.


def beside_echo(rig: Rig, report: Report, timer: Timer, name: str, spec: str) -> None:
    timer.time_miss(spec)
    rig.settle()
    hits, echoes = Side("compile", [spec], REPEATS), Side("echo", [spec], REPEATS)
    report.add_medians(name, "socket echo", timer.compare(hits, echoes, rig.size(ROUNDS)))


def beside_comgr(rig: Rig, report: Report, timer: Timer) -> None:
    comgr_cache = rig.scratch / "comgr"
    source = rig.new_source("saxpy.hip")
    spec = source_spec(rig.new_source("saxpy.hip"))
    with plain.start(rig, comgr_cache) as hiprtc:

        def time_comgr() -> list[int]:
            return [plain.time_compile(hiprtc, source, plain.options(rig))]

        time_comgr()
        timer.time_miss(spec)
        rig.settle()
        if not comgr_cache.is_dir():
            report.notes.append("This toolchain's comgr has no cache of its own to compare with.")
            return
        hits = Side("compile", [spec], REPEATS)
        samples = take_turns(lambda: timer.time_round(hits), time_comgr, rig.size(SLOW_ROUNDS))
    report.add_medians("hit, inline source", "comgr's cache", samples)


def batch_beside_echo(rig: Rig, report: Report, timer: Timer) -> None:
    specs = [source_spec(rig.new_source("saxpy.hip")) for _ in range(BATCH_KERNELS)]
    for spec in specs:
        timer.time_miss(spec)
    rig.settle()
    batch = Side("batch", specs * (BATCH_SIZE // BATCH_KERNELS))
    samples = timer.compare(batch, Side("echo", specs[:1], REPEATS), rig.size(SLOW_ROUNDS))
    report.add_medians(f"hit, each of a batch of {BATCH_SIZE:,}", "socket echo", samples)


def daemon_megabytes(rig: Rig) -> float:
    statm = Path(f"/proc/{rig.command('stats')['pid']}/statm").read_text(encoding="ascii")
    resident_pages = int(statm.split()[1])
    return resident_pages * os.sysconf("SC_PAGESIZE") / 1e6


def idle(rig: Rig, report: Report) -> None:
    """Times hits on an idle machine. A hit of a file must first check the file for changes."""
    with open_timer(rig) as timer:
        beside_echo(rig, report, timer, "hit, template", TEMPLATE)
        inline = source_spec(rig.new_source("saxpy.hip"))
        beside_echo(rig, report, timer, "hit, inline source", inline)
        beside_echo(rig, report, timer, "hit, file", rig.new_file_spec("saxpy.hip"))
        beside_comgr(rig, report, timer)
        batch_beside_echo(rig, report, timer)
        megabytes = daemon_megabytes(rig)
    report.notes.append(f"After the hits, the daemon holds {megabytes:.1f} MB without its workers.")


def busy(rig: Rig, report: Report) -> None:
    """Times the slowest hits while every worker compiles, beside the slowest echoes."""
    load = Load(rig.new_source("saxpy.hip"), COMPILES_PER_CORE * CORES)
    hits, echoes = Side("compile", [TEMPLATE], REPEATS), Side("echo", [TEMPLATE], REPEATS)
    with open_timer(rig) as timer:
        timer.time_miss(TEMPLATE)
        samples = timer.compare(hits, echoes, rig.size(BUSY_ROUNDS), load)
    report.add_99th_percentiles("hit, workers busy, 99th percentile", "socket echo", samples)


def numbered_spec(number: int) -> str:
    """These sources differ in a comment alone, so one real code object stands for all of them."""
    return source_spec(f"{DISK_SOURCE} {number}\n")


def disk_side(rig: Rig, timer: Timer, client: int, cache: Path, entries: int) -> Side:
    """Fills a client's store, and returns hits of entries that its daemon has not yet read."""
    timer.time_miss(numbered_spec(0), client)
    rig.fill("sources", cache, entries, DISK_SOURCE)
    steps = range(1, DISK_ROUNDS * DISK_REPEATS + 1)
    specs = [numbered_spec(step * STRIDE % entries) for step in steps]
    return Side("compile", specs, DISK_REPEATS, client=client)


def disk(rig: Rig, report: Report) -> None:
    """Times hits from disk in a large store beside a small one. Each has a daemon of its own."""
    entries = rig.size(LARGE_ENTRIES, SMALL_ENTRIES)
    small_cache, large_cache = caches = rig.scratch / "small", rig.scratch / "large"
    settings = [
        {"KILN_DIR": str(cache), "KILN_PCH": "0", "KILN_IDLE_SECONDS": "120"} for cache in caches
    ]
    try:
        with open_timer(rig, *settings) as timer:
            small = disk_side(rig, timer, 1, small_cache, SMALL_ENTRIES)
            large = disk_side(rig, timer, 2, large_cache, entries)
            samples = timer.compare(large, small, rig.size(DISK_ROUNDS))
    finally:
        for cache in caches:
            rig.command("stop", cache=cache)
    report.add_medians(f"hit from disk, {entries} entries", f"{SMALL_ENTRIES} entries", samples)
