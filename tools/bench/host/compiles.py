"""The suites that time a compile in a warm process: `cold`, `ptx` and `drop-in`."""

import json
import re
import shutil
import statistics
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import plain
from .process import BenchError, Process
from .report import Report, Row
from .rig import ARCH, CASES, Rig, template_spec
from .samples import Contender, Samples, take_turns
from .timer import Timer, open_timer

WARM_UP_ROUNDS = 2
COLD_ROUNDS = 31
DROP_IN_ROUNDS = 15
DROP_IN_HITS_IN_A_ROUND = 20

FILES = ["saxpy.hip", "row_norm.hip", "with_host_code.hip"]
FAMILIES: dict[str, dict[str, Any]] = {
    "group_norm": {"dtype": "f16"},
    "layer_norm_modulate": {"dtype": "bf16", "hidden": 3072},
    "qk_layer_norm": {"dtype": "bf16", "head_dim": 128},
    "rms_norm_scale_shift": {"dtype": "bf16", "hidden": 4096},
}


@dataclass(frozen=True)
class ColdCase:
    """One kernel: how to time Kiln's miss, and the source and options that hipRTC is given."""

    name: str
    time_kiln: Contender
    source: str
    options: list[str]


def take_turns_warm(rig: Rig, kiln: Contender, baseline: Contender, rounds: int) -> Samples:
    """Discards some first rounds, which warm both sides and have Kiln precompile its header."""
    take_turns(kiln, baseline, rig.size(WARM_UP_ROUNDS))
    return take_turns(kiln, baseline, rig.size(rounds))


def host_code_options(rig: Rig) -> list[str]:
    """hipRTC takes host code only with its built-in header hidden, and hipcc's in its place."""
    blank = rig.write("blank/hiprtc_runtime.h", "\n").parent
    return [f"-iquote{blank}", "-U__HIPCC_RTC__", "-include", "__clang_hip_runtime_wrapper.h"]


def file_case(rig: Rig, timer: Timer, name: str) -> ColdCase:
    def time_kiln() -> list[int]:
        times = timer.time_miss(rig.new_file_spec(name))
        rig.settle()
        return times

    options = host_code_options(rig) if name == "with_host_code.hip" else []
    return ColdCase(name, time_kiln, rig.new_source(name), options)


def family_options(rig: Rig) -> list[str]:
    """Copies the families and the shims to where hipRTC can include them."""
    shutil.copytree("templates/kernels", rig.scratch / "unit", dirs_exist_ok=True)
    for shims in (Path("arch/shims"), rig.build / "gen/shims"):
        shutil.copytree(shims, rig.scratch / "shims", dirs_exist_ok=True)
    return [f"-I{rig.scratch / 'unit'}", f"-isystem{rig.scratch / 'shims'}"]


def family_source(entry: dict[str, Any]) -> str:
    """Returns a source that includes a variant with the macros that `kiln show` lists for it."""
    section = entry["source"].split('#line 1 "<defines>"\n')[1].split("#line")[0]
    defines = re.findall(r"^#define .*\n", section, re.MULTILINE)
    return "".join(defines) + f'#include "{entry["name"]}"\n'


def family_case(rig: Rig, timer: Timer, family: str) -> ColdCase:
    spec = template_spec(family, FAMILIES[family])
    key = rig.command("compile", "--spec", str(rig.write("family.json", spec)))["key"]
    source = family_source(rig.command("show", key))

    def remove_entry() -> None:
        rig.settle()
        rig.command("rm", key)

    def time_kiln() -> list[int]:
        times = timer.time_miss(spec)
        remove_entry()
        return times

    remove_entry()
    return ColdCase(family, time_kiln, source, family_options(rig))


def cold(rig: Rig, report: Report) -> None:
    """Times kernels that neither side has seen."""
    with open_timer(rig) as timer, plain.start(rig) as hiprtc:

        def add_row(case: ColdCase) -> Row:
            def time_hiprtc() -> list[int]:
                return [plain.time_compile(hiprtc, case.source, plain.options(rig) + case.options)]

            samples = take_turns_warm(rig, case.time_kiln, time_hiprtc, COLD_ROUNDS)
            return report.add_medians(f"compile, {case.name}", "plain hipRTC", samples)

        rows = [add_row(file_case(rig, timer, name)) for name in FILES[: rig.size(len(FILES))]]
        families = list(FAMILIES)[: rig.size(len(FAMILIES))]
        rows += [add_row(family_case(rig, timer, family)) for family in families]
    mean = statistics.geometric_mean(row.speedup for row in rows)
    report.rows.append(Row("compile, geometric mean", "plain hipRTC", mean))


def ptx(rig: Rig, report: Report) -> None:
    """Times a kernel that holds PTX beside the same kernel in C++. hipRTC compiles neither."""
    text = (CASES / "bench/dequantize.cu").read_text(encoding="utf-8")
    head = '#include <cuda_fp16.h>\n#include "kernel.h"\n'

    def time_miss(source: str, **fields: Any) -> list[int]:
        spec = {"name": "a.cu", "source": rig.make_new(source), "arch": ARCH, **fields}
        times = timer.time_miss(json.dumps(spec))
        rig.settle()
        return times

    in_header = partial(time_miss, head, headers={"kernel.h": text})
    in_cpp = partial(in_header, defines={"PLAIN": 1})
    with open_timer(rig) as timer:
        for place, kiln in [("the source", partial(time_miss, text)), ("a header", in_header)]:
            samples = take_turns_warm(rig, kiln, in_cpp, COLD_ROUNDS)
            report.add_medians(f"compile, PTX in {place}", "the kernel in C++", samples)


def drop_in(rig: Rig, report: Report) -> None:
    """Times one program that calls hipRTC, on the drop-in and on the real library."""
    source = (CASES / "hiprtc/butterfly.hip").read_text(encoding="utf-8")
    options = [f"--offload-arch={ARCH}"]

    def time_miss(process: Process) -> list[int]:
        elapsed_ns = plain.time_compile(process, rig.make_new(source), options)
        rig.settle()
        return [elapsed_ns]

    def time_hits(process: Process, count: int) -> list[int]:
        return [plain.time_compile(process, f"{source}// 0\n", options) for _ in range(count)]

    with plain.start_on_drop_in(rig) as ours, plain.start(rig) as theirs:
        kiln, baseline = partial(time_miss, ours), partial(time_miss, theirs)
        samples = take_turns_warm(rig, kiln, baseline, DROP_IN_ROUNDS)
    report.add_medians("drop-in, compile", "plain hipRTC", samples)

    comgr_cache = rig.scratch / "comgr-drop-in"
    with plain.start_on_drop_in(rig) as ours, plain.start(rig, comgr_cache) as theirs:
        kiln = partial(time_hits, ours, DROP_IN_HITS_IN_A_ROUND)
        samples = take_turns_warm(rig, kiln, partial(time_hits, theirs, 1), DROP_IN_ROUNDS)
    report.add_medians("drop-in, hit", "hipRTC with comgr's cache", samples)

    if rig.command("stats")["hiprtc"]["passed"]:
        raise BenchError("the drop-in passed compiles on to the real library")
