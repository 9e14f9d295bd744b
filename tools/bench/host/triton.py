"""The suite `triton`: Python processes that compile Triton kernels, with Kiln and without."""

import os
import resource
import shutil
import subprocess
from functools import partial
from pathlib import Path

from .process import BenchError, Command
from .report import Report
from .rig import CASES, Rig
from .samples import take_turns

ROUNDS = 3
PROCESSES = 8
KERNELS = 10


def children_cpu_ns() -> int:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round((usage.ru_utime + usage.ru_stime) * 1e9)


def daemon_cpu_ns(rig: Rig) -> int:
    """The daemon is nobody's child, so its time is read from its own clock."""
    ticks = (
        Path(f"/proc/{rig.command('stats')['pid']}/stat").read_text().rpartition(") ")[2].split()
    )
    return (int(ticks[11]) + int(ticks[12])) * 10**9 // os.sysconf("SC_CLK_TCK")


def run_together(rig: Rig, command: Command, processes: int) -> int:
    """Returns the CPU time of processes that share one folder of Triton's, as ranks do."""
    environment = {**rig.environment, "TRITON_CACHE_DIR": str(rig.scratch / "triton")}
    before = children_cpu_ns()
    started = [
        subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        for _ in range(processes)
    ]
    if any([process.wait() for process in started]):  # noqa: C419
        raise BenchError(f"{' '.join(map(str, command))} failed")
    return children_cpu_ns() - before


def time_cold(rig: Rig, command: Command, kernels: int) -> list[int]:
    """Empties both caches first. With Kiln, the daemon's time counts too."""
    rig.reset()
    shutil.rmtree(rig.scratch / "triton", ignore_errors=True)
    cpu_ns = run_together(rig, command, rig.size(PROCESSES, quick=2))
    if command[0] != rig.kiln:
        return [cpu_ns]
    if (compiles := rig.command("stats")["compiles"]) != kernels:
        raise BenchError(f"{kernels} Triton kernels took {compiles} compiles")
    return [cpu_ns + daemon_cpu_ns(rig)]


def processes(rig: Rig, report: Report) -> None:
    python = os.environ.get("TRITON_PYTHON", "")
    if not python:
        report.notes.append("The suite 'triton' needs TRITON_PYTHON, or micromamba to fetch one.")
        return

    def commands(kernels: int, kernel_set: str) -> tuple[Command, Command]:
        plain = [python, str(CASES / "bench/triton_kernels.py"), str(kernels), kernel_set]
        return [rig.kiln, "exec", "--", *plain], plain

    kernels = rig.size(KERNELS)
    for kernel_set in ("mixed", "autotuned"):
        kiln, plain = (
            partial(time_cold, rig, each, kernels) for each in commands(kernels, kernel_set)
        )
        name = f"Triton, {rig.size(PROCESSES, quick=2)} cold processes, {kernels} {kernel_set}, CPU"
        report.add_medians(name, "plain Triton", take_turns(kiln, plain, rig.size(ROUNDS)))

    def time_warm(command: Command) -> list[int]:
        return [run_together(rig, command, 1)]

    kiln, plain = (partial(time_warm, command) for command in commands(1, "mixed"))
    take_turns(kiln, plain, 1)
    samples = take_turns(kiln, plain, rig.size(5 * ROUNDS))
    report.add_medians("Triton, a warm process, 1 kernel, CPU", "plain Triton", samples)
