"""The suite `cc`: hipcc's builds through Kiln, beside plain hipcc and ccache.

Every object that Kiln gives is compared with the compiler's own, and every run is checked to have
compiled as many passes as it should.
"""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import monotonic_ns

from .cc_sources import Source, own_sources, project_sources
from .process import BenchError, Environment, run
from .report import Report, Row
from .rig import Rig
from .samples import Samples, take_turns
from .triton import children_cpu_ns

ROUNDS = 5
PROJECT_ROUNDS = 1  # A project has many files to average over, and each may take a minute.
HIT_ROUNDS = 21
HITS_IN_A_ROUND = 5
RANKS = 8

# The stand-in gives every pass this CUID. The GPU's code depends on it.
SAME_CUID = "-cuid=kiln832"
NO_PCH = {"KILN_PCH": "0"}


def without_cuid(path: Path) -> bytes:
    data = path.read_bytes()
    for cuid in set(re.findall(rb"__hip_cuid_([0-9a-f]+)", data)):
        data = data.replace(cuid, b"0" * len(cuid))
    return data


def tree_cpu_ns(pid: int) -> int:
    """Returns the CPU time of a process and all below it, whether those still run or not."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    own_ns = sum(map(int, fields[11:15])) * 10**9 // os.sysconf("SC_CLK_TCK")
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return own_ns + sum(tree_cpu_ns(int(child)) for at in lists for child in at.read_text().split())


@dataclass
class Builder:
    """Builds one source, through Kiln and without."""

    rig: Rig
    source: Source
    rounds: int

    def output(self, name: str) -> Path:
        return self.rig.scratch / f"{name}.o"

    def time(self, *commands: list[str], variables: Environment | None = None) -> int:
        """Starts the commands together, and returns the wall time until the last has ended."""
        environment = {**self.rig.environment, **(variables or {})}
        with (self.rig.scratch / "cc.log").open("w+b") as log:
            start = partial(subprocess.Popen, cwd=self.source.folder, env=environment, stderr=log)
            start_ns = monotonic_ns()
            started = [start(command, stdout=subprocess.DEVNULL) for command in commands]
            statuses = [process.wait() for process in started]
            elapsed_ns = monotonic_ns() - start_ns
            if any(statuses):
                log.seek(0)
                said = log.read().decode(errors="replace")
                raise BenchError(f"{shlex.join(commands[0])} failed:\n{said}")
        return elapsed_ns

    def launched(self, command: list[str]) -> list[str]:
        return [self.rig.kiln, "cc", *command]

    def plain_command(self, *more: str, name: str = "plain") -> list[str]:
        return self.source.command(self.output(name), SAME_CUID, *more)

    def kiln_command(self, *more: str, name: str = "kiln") -> list[str]:
        return self.launched(self.source.command(self.output(name), *more))

    def count_compiles(self) -> int:
        """Waits for the daemon's background work, which would slow whatever is timed next."""
        self.rig.settle()
        stats = self.rig.command("stats")
        if stats["cc"]["passed"]:
            cause = stats["cc"]["last_passed"]
            raise BenchError(f"Kiln left {self.source.name} to the real compiler: {cause}")
        return int(stats["compiles"])

    def check_compiles(self, before: int, expected: int) -> None:
        if (compiled := self.count_compiles() - before) != expected:
            raise BenchError(f"{self.source.name} took {compiled} compiles, and not {expected}")

    def count_passes(self) -> int:
        words = [self.rig.kiln, "why", "--json", "--", *self.source.command(self.output("kiln"))]
        asked = subprocess.run(
            words, cwd=self.source.folder, env=self.rig.environment, stdout=subprocess.PIPE
        )
        return len(json.loads(asked.stdout).get("passes", ()))

    def check_object(self, name: str = "kiln") -> None:
        if without_cuid(self.output(name)) != without_cuid(self.output("plain")):
            raise BenchError(f"Kiln's object for {self.source.name} differs from the compiler's")

    def compare(
        self, prepare: Callable[[], object], kiln: Callable[[], int], plain: Callable[[], int]
    ) -> Samples:
        """Works like take_turns(), but gives both sides of a round the same new input."""
        samples = Samples([], [])
        turns = [(kiln, samples.kiln), (plain, samples.baseline)]
        for _ in range(self.rounds):
            prepare()
            for contender, times in turns:
                times.append([contender()])
            self.check_object()
            turns.reverse()
        return samples

    def compare_misses(self, prepare: Callable[[], object], is_first: bool = False) -> Samples:
        """With `is_first`, `prepare` stops the daemon, and only the timed command starts one."""

        def time_kiln() -> int:
            before = 0 if is_first else self.count_compiles()
            elapsed_ns = self.time(self.kiln_command())
            self.check_compiles(before, self.count_passes())
            return elapsed_ns

        return self.compare(prepare, time_kiln, lambda: self.time(self.plain_command()))


# ---- Compiles ----


def very_first(builder: Builder, report: Report) -> None:
    samples = builder.compare_misses(builder.rig.reset, is_first=True)
    report.add_medians("cc, no daemon or cache", "hipcc", samples)


def each_source(builders: list[Builder], report: Report) -> None:
    rows: dict[str, list[Row]] = {"no headers ready": [], "a new macro": [], "a new source": []}
    for builder in builders:
        source = builder.source
        first = builder.compare_misses(partial(builder.rig.command, "gc", "--max-size", "0"))
        source.edit()
        builder.time(builder.kiln_command())  # A second compile may ask for a longer head.
        builder.rig.settle()
        macro = builder.compare_misses(source.change_macro)
        edited = builder.compare_misses(source.edit)
        for (case, so_far), samples in zip(rows.items(), (first, macro, edited), strict=True):
            so_far.append(report.add_medians(f"cc, {case}, {source.name}", "hipcc", samples))
    for case, of_case in rows.items():
        mean = geometric_mean(row.speedup for row in of_case)
        report.rows.append(Row(f"cc, {case}, geometric mean of {len(of_case)}", "hipcc", mean))


def added_target(builder: Builder, report: Report) -> None:
    """Precompiled headers are off, so that the rows show only what caching passes apart gains."""
    options = builder.source.options
    added = "--offload-arch=" + ("gfx90a" if "gfx942" in " ".join(options) else "gfx942")
    alone = [word for word in builder.plain_command(name="alone") if "--offload-arch" not in word]
    pass_times: list[list[int]] = []

    def prepare() -> None:
        builder.source.edit()
        builder.time(builder.kiln_command(), variables=NO_PCH)
        pass_times.append([builder.time([*alone, added, "--cuda-device-only"])])

    def time_kiln() -> int:
        before = builder.count_compiles()
        elapsed_ns = builder.time(builder.kiln_command(added), variables=NO_PCH)
        builder.check_compiles(before, 1)
        return elapsed_ns

    samples = builder.compare(
        prepare, time_kiln, lambda: builder.time(builder.plain_command(added))
    )
    report.add_medians("cc, an added target", "hipcc", samples)
    report.add_medians("cc, an added target", "its pass alone", Samples(samples.kiln, pass_times))


def ranks(builder: Builder, report: Report) -> None:
    """Precompiled headers are off here too. Kiln's time includes its daemon and workers."""
    count = builder.rig.size(RANKS, quick=2)
    others = [f"rank{rank}" for rank in range(1, count)]
    daemon = builder.rig.command("stats")["pid"]
    passes = builder.count_passes()

    def cpu_ns(commands: list[list[str]]) -> int:
        before_ns = children_cpu_ns() + tree_cpu_ns(daemon)
        builder.time(*commands, variables=NO_PCH)
        return children_cpu_ns() + tree_cpu_ns(daemon) - before_ns

    def time_kiln() -> int:
        before = builder.count_compiles()
        spent_ns = cpu_ns([builder.kiln_command(name=name) for name in ("kiln", *others)])
        builder.check_compiles(before, passes)
        return spent_ns

    def time_plain() -> int:
        return cpu_ns([builder.plain_command()] * count)

    samples = builder.compare(builder.source.edit, time_kiln, time_plain)
    for name in others:
        builder.check_object(name)
    report.add_medians(f"cc, {count} ranks at once, CPU", "hipcc", samples)
    report.notes.append(f"The {count} ranks compiled each of {passes} passes once.")


# ---- Hits ----


def compare_hits(
    builder: Builder, kiln: list[str], baseline: list[str], variables: Environment | None = None
) -> Samples:
    """Both sides run once beforehand. `variables` are for Kiln's side."""
    ccache = {"CCACHE_DIR": str(builder.rig.scratch / "ccache")}

    def time_round(command: list[str], own: Environment | None) -> list[int]:
        return [builder.time(command, variables=own) for _ in range(HITS_IN_A_ROUND)]

    sides = partial(time_round, kiln, variables), partial(time_round, baseline, ccache)
    take_turns(*sides, 1)
    before = builder.count_compiles()
    hits_before = builder.rig.command("stats")["cc"]["hits"]
    run(["ccache", "--zero-stats"], builder.rig.environment | ccache)
    rounds = builder.rig.size(HIT_ROUNDS)
    samples = take_turns(*sides, rounds)

    builder.check_compiles(before, 0)
    runs = rounds * HITS_IN_A_ROUND
    if builder.rig.command("stats")["cc"]["hits"] - hits_before != runs:
        raise BenchError(f"{shlex.join(kiln)} did not hit each time")
    counts = run(["ccache", "--print-stats"], builder.rig.environment | ccache).decode()
    if baseline[0] == "ccache" and f"direct_cache_hit\t{runs}\n" not in counts:
        raise BenchError(f"{shlex.join(baseline)} did not hit directly each time")
    return samples


def clang_command(builder: Builder, command: list[str]) -> list[str]:
    """Returns the command that hipcc would run for this one."""
    environment = builder.rig.environment | {"HIPCC_VERBOSE": "1"}
    said = subprocess.run(
        [*command, "-###"], cwd=builder.source.folder, env=environment, capture_output=True
    )
    words = shlex.split(os.fsdecode(said.stdout).partition("hipcc-cmd: ")[2])
    if not words:
        raise BenchError(f"{command[0]} does not say which command it runs")
    return [word for word in words if word != "-###"]


def hits(builder: Builder, report: Report) -> None:
    command = builder.source.command(builder.output("kiln"))
    clang = clang_command(builder, command) if builder.source.uses_hipcc() else command
    ways: list[tuple[str, list[str], list[str], Environment | None]] = []
    if builder.source.uses_hipcc():
        ways.append(("kiln cc hipcc", builder.launched(command), command, None))
        # An installed ROCm is on PATH or in /opt/rocm, where `kiln env` looks for it.
        path = {"PATH": f"{Path(command[0]).parent}:{os.environ['PATH']}"}
        printed = run([builder.rig.kiln, "env", "--json"], builder.rig.environment | path)
        ways.append(("hipcc under kiln exec", command, command, json.loads(printed)))
    ways.append(("kiln cc clang++", builder.launched(clang), clang, None))

    builder.time(builder.plain_command())
    for name, kiln, same, variables in ways:
        samples = compare_hits(builder, kiln, ["ccache", *same], variables)
        builder.time(kiln, variables=variables)  # ccache may have been the last to write it.
        builder.check_object()
        report.add_medians(f"cc, a hit, {name}", "ccache's hit", samples)


def probe(builder: Builder, report: Report) -> None:
    """AITER asks two dozen such questions in each process, to learn which options work."""
    targets = [word for word in builder.source.options if word.startswith(("--offload", "-nogpu"))]
    command = [
        builder.source.compiler,
        *targets,
        "-fno-gpu-rdc",
        "-x",
        "hip",
        "-E",
        "-P",
        "/dev/null",
    ]
    kiln = builder.launched(command)
    if run(kiln, builder.rig.environment) != run(command, builder.rig.environment):
        raise BenchError(f"Kiln's answer to {shlex.join(command)} differs from the compiler's")
    report.add_medians("cc, a repeated probe", "hipcc", compare_hits(builder, kiln, command))


def builds(rig: Rig, report: Report, compile_commands: Path | None = None) -> None:
    sources = project_sources(rig, compile_commands) if compile_commands else own_sources(rig)
    rounds = rig.size(PROJECT_ROUNDS if compile_commands else ROUNDS)
    builders = [Builder(rig, source, rounds) for source in sources]
    for source in sources:
        source.edit()
    for measure in (very_first, hits, probe, added_target, ranks):
        measure(builders[0], report)
    each_source(builders, report)
    report.notes.append(f"The rows of 'cc' that name no source are for {sources[0].name}.")
