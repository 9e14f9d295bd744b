"""Drives ../plain/main.c, the baseline: a program that calls hipRTC directly."""

from pathlib import Path

from .process import BenchError, Process
from .rig import ARCH, Rig


def start(rig: Rig, comgr_cache: Path | None = None) -> Process:
    """Starts it on the daemon's toolchain. comgr's own cache is off unless it is given a folder."""
    library, loader = Path(rig.toolchain["library"]), rig.toolchain["loader"]
    environment = {"LD_LIBRARY_PATH": str(library.parent)}
    if comgr_cache:
        environment["AMD_COMGR_CACHE_DIR"] = str(comgr_cache)
    else:
        environment["AMD_COMGR_CACHE"] = "0"
    command = [str(rig.build / "bench/plain-hiprtc"), str(library)]
    if loader:
        command.insert(0, loader)
    return Process(command, environment)


def start_on_drop_in(rig: Rig) -> Process:
    """Starts it on the drop-in, which has no hipRTC beside it and so uses the daemon's choice."""
    command = [rig.build / "bench/plain-hiprtc", rig.build / "lib/libkiln-hiprtc.so"]
    return Process(command, rig.environment)


def options(rig: Rig) -> list[str]:
    """Returns what hipRTC needs to compile as Kiln does: the target, language and headers."""
    result = [f"--offload-arch={ARCH}", "-std=c++17"]
    if rig.toolchain["resource_dir"]:
        result.append(f"-resource-dir={rig.toolchain['resource_dir']}")
    if rig.toolchain["include_dir"]:
        result.append(f"-isystem{rig.toolchain['include_dir']}")
    return result


def time_compile(process: Process, source: str, compile_options: list[str]) -> int:
    """Returns the time of the compile alone in nanoseconds, as the process measured it."""
    reply = process.ask({"source": source, "options": compile_options})
    if "ns" not in reply:
        raise BenchError(f"plain hipRTC failed: {reply['log']}")
    return int(reply["ns"])
