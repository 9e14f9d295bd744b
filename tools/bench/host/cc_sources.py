"""The compiles that the suite `cc` times: its own few, or those of a compile_commands.json."""

import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import BenchError
from .rig import ARCH, CASES, Rig

OWN_SOURCES = ("saxpy.hip", "row_norm.hip", "with_host_code.hip")
MACRO = "KILN_BENCH_MACRO"
LAST_LINE = "\nextern int kiln_bench_serial; int kiln_bench_serial = {} * 1000 + " + MACRO + ";\n"

# --quick only shows that the suite works. Without HIP's headers that takes a tenth of the time.
QUICK_OPTIONS = ["-nogpuinc", "-nogpulib"]
QUICK_SOURCE = b"""\
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((global)) void fill(int *x) { *x = 1; }
"""


@dataclass
class Source:
    """A copy of a source, and its command. A project's own files are never written to.

    The copy ends with a line that puts `edits` and a macro in the object, so that a stale object
    differs from the compiler's own.
    """

    name: str
    copy: Path
    text: bytes
    folder: Path  # The command runs here.
    compiler: str
    options: list[str]  # These name neither the source nor an output.
    edits: int = 0
    macro: int = 0

    def edit(self) -> None:
        self.edits += 1
        self.copy.parent.mkdir(parents=True, exist_ok=True)
        self.copy.write_bytes(self.text + LAST_LINE.format(self.edits).encode())

    def change_macro(self) -> None:
        self.macro += 1

    def command(self, output: Path, *more: str) -> list[str]:
        own = [f"-D{MACRO}={self.macro}", str(self.copy), "-o", str(output)]
        return [self.compiler, *self.options, *more, *own]

    def uses_hipcc(self) -> bool:
        return Path(self.compiler).name.startswith("hipcc")


def own_sources(rig: Rig) -> list[Source]:
    hipcc = shutil.which("hipcc") or str(Path(".deps/hipcc/bin/hipcc").absolute())
    options = ["-c", "-O3", f"--offload-arch={ARCH}"]
    if rig.is_quick:
        texts = {"bare.hip": QUICK_SOURCE}
        options += QUICK_OPTIONS
    else:
        include = b"#include <hip/hip_runtime.h>\n"  # hipRTC needs none, so some of them lack it.
        texts = {name: include + (CASES / "bench" / name).read_bytes() for name in OWN_SOURCES}
    return [
        Source(name, rig.scratch / "cc" / name, text, rig.scratch, hipcc, options)
        for name, text in texts.items()
    ]


def read_command(record: dict[str, Any], copies: Path) -> Source | None:
    """Returns None for a command that does not compile HIP."""
    folder = Path(record["directory"])
    path = folder / record["file"]
    compiler, *arguments = record.get("arguments") or shlex.split(record["command"])
    if path.suffix not in (".hip", ".cu") and "hip" not in arguments and "-xhip" not in arguments:
        return None
    options = ["-iquote", str(path.parent)]  # The copy must find the headers beside the original.
    words = iter(arguments)
    for word in words:
        if word in ("-o", "-MF"):
            next(words, None)
        elif not word.startswith("-MF") and (folder / word).resolve() != path.resolve():
            options.append(word)
    name = f"{path.parent.name[:32]}/{path.name}"
    return Source(name, copies / path.name, path.read_bytes(), folder, compiler, options)


def project_sources(rig: Rig, compile_commands: Path) -> list[Source]:
    try:
        records = json.loads(compile_commands.read_bytes())
        read = [read_command(each, rig.scratch / f"cc/{i}") for i, each in enumerate(records)]
    except (ValueError, LookupError, TypeError) as problem:
        raise BenchError(f"{compile_commands} is no compile_commands.json: {problem!r}") from None
    sources = [source for source in read if source]
    if not sources:
        raise BenchError(f"{compile_commands} has no command that compiles HIP")
    return sources[:1] if rig.is_quick else sources
