"""The command line of `make bench`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from . import cc, commands, compiles, hits, triton
from .process import BenchError
from .report import Report
from .rig import Rig, open_rig

SUITES: dict[str, tuple[Callable[[Rig, Report], None], str]] = {
    "cold": (compiles.cold, "new kernels, beside a warm process that calls hipRTC"),
    "ptx": (compiles.ptx, "a kernel that holds PTX, beside the same kernel in C++"),
    "first": (commands.first, "the very first request, beside a new process that calls hipRTC"),
    "hits": (hits.idle, "hits, beside a socket echo and comgr's own cache"),
    "busy": (hits.busy, "hits while every worker compiles"),
    "disk": (hits.disk, "hits from a large store, beside hits from a small one"),
    "prebuild": (commands.prebuild, "a manifest on all cores, beside a loop that calls hipRTC"),
    "drop-in": (compiles.drop_in, "a caller of hipRTC on the drop-in, beside the real library"),
    "cc": (cc.builds, "hipcc's builds, beside plain hipcc and ccache"),
    "triton": (triton.processes, "processes that compile Triton kernels, beside plain Triton"),
    "inspect": (commands.inspect, "ls and stats on a large store, beside a bare start of kiln"),
}


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:9} {summary}\n" for name, (_, summary) in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="python3 -m tools.bench.host",
        description="Times Kiln beside its baselines. Run it from the top of the source tree.",
        epilog=f"suites:\n{listing}\nexample:\n  make bench BENCH_ARGS='hits busy'",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="the default is all of them")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quick", action="store_true", help="time one round, and fewer kernels")
    parser.add_argument("--build", type=Path, default="build", help="the folder that make built")
    parser.add_argument(
        "--compile-commands", type=Path, metavar="FILE", help="the project that 'cc' builds"
    )
    options = parser.parse_intermixed_args()
    for name in options.suites:
        if name not in SUITES:
            parser.error(f"no suite '{name}'; there are: {', '.join(SUITES)}")
    return options


def main() -> None:
    options = parse_arguments()
    report = Report()
    with open_rig(options.build.resolve(), options.quick) as rig:
        for name, (run, summary) in SUITES.items():
            if options.suites and name not in options.suites:
                continue
            if sys.stderr.isatty():
                print(f"Timing {summary}", file=sys.stderr)
            rig.reset()
            if run is cc.builds:
                cc.builds(rig, report, options.compile_commands)
            else:
                run(rig, report)
    print(report.as_json() if options.json else report.as_table())


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as problem:
        sys.exit(f"bench: {problem}")
