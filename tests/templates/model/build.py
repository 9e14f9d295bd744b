"""Builds the runner, and kernel sources as libraries for it, once in a test process."""

import functools
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

MODEL = Path(__file__).parent
ROOT = MODEL.parents[2]
SANITIZE = ["-fsanitize=address,alignment,bounds,shift", "-fno-sanitize-recover=all"]
KERNEL = re.compile(r"\[\[model::kernel\((.*?)\)\]\]\s*void\s+(\w+)", re.DOTALL)

folder = tempfile.TemporaryDirectory(prefix="kiln-model-")


@dataclass(frozen=True)
class Library:
    path: Path
    lds: list[tuple[int, int]]  # The offset and size of each KILN_SHARED variable.


def tool(*command, source=None):
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@functools.cache
def runner():
    """Builds the runner. It is not instrumented, because ASan cannot follow its fibers' stacks."""
    path = Path(folder.name, "runner")
    objects = [Path(folder.name, name) for name in ("runner.o", "workgroup.o")]
    for file in objects:
        source = MODEL / file.with_suffix(".c").name
        tool("gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}", "-c", source, "-o", file)
    tool("gcc", *SANITIZE, "-rdynamic", *objects, "-o", path)
    return path


def lds_variables(path):
    """Finds the KILN_SHARED variables, which are the only static variables of a kernel."""
    symbols = (line.split() for line in tool("nm", "--portability", path).splitlines())
    return [
        (int(fields[2], 16), int(fields[3], 16))
        for fields in symbols
        if fields[0].startswith("_ZZ") and fields[1] in "bBuV"
    ]


@functools.cache
def library(file, flags):
    """Builds a reference as C, and anything else as C++ with an entry for each of its kernels."""
    path = Path(tempfile.mkdtemp(dir=folder.name), "kernels.so")
    includes = [f"-I{place}" for place in (MODEL / "include", ROOT / "arch/shims", ROOT)]
    common = ["-Og", "-g1", "-ffp-contract=off", "-fno-strict-aliasing", *flags, *includes]
    link = [*SANITIZE, "-fPIC", "-shared", "-o", path]
    if file.suffix == ".c":
        tool("gcc", "-std=c11", *common, *link, file, "-lm")
        return Library(path, [])
    compiler = ["g++", "-std=c++17", "-Wno-attributes", "-fno-exceptions", "-xc++", *common]
    kernels = KERNEL.findall(tool(*compiler, "-E", "-P", file))
    lines = [f'#include "{file}"', f'#include "{MODEL / "entry.h"}"']
    lines += [f"MODEL_ENTRY({name}, ({threads}))" for threads, name in kernels]
    tool(*compiler, *link, "-", source="\n".join(lines))
    return Library(path, lds_variables(path))
