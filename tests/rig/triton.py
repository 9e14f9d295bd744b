"""Runs programs on the real Triton that `make test-triton` names."""

import json
import os
import subprocess
from pathlib import Path

from rig.kiln import KILN, TIMEOUT_SECONDS

PYTHON = Path(os.environ.get("KILN_TEST_TRITON", ""))

# Each program starts with this. `build` compiles, and `stages` counts what Triton really ran.
PREAMBLE = """\
import hashlib, json, os, sys
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend

AMD, NVIDIA = GPUTarget("hip", "gfx942", 64), GPUTarget("cuda", 90, 32)
stages = []

def on_compile(action):
    passes = triton._C.libtriton.passes.ttir
    real = passes.add_reorder_broadcast  # A compile adds this pass once.
    passes.add_reorder_broadcast = lambda manager: (action(), real(manager))

on_compile(lambda: stages.append(1))

def build(kernel, target=AMD, options=None, **constants):
    types = {"data": "*fp32"} | dict.fromkeys(constants, "constexpr")
    return triton.compile(ASTSource(kernel, types, constants), target=target, options=options)

def digest(kernel):
    return hashlib.sha256(kernel.kernel).hexdigest()

def say(*values):
    print(json.dumps(values), flush=True)

@triton.jit
def scale(data, BY: tl.constexpr):
    at = data + tl.arange(0, 256)
    tl.store(at, tl.load(at) * BY)

@triton.jit
def with_asm(data, TEXT: tl.constexpr, CONSTRAINTS: tl.constexpr):
    at = data + tl.arange(0, 256)
    tl.store(at, tl.inline_asm_elementwise(TEXT, CONSTRAINTS, [tl.load(at)], tl.float32, True, 1))
"""
ASM_LINE = PREAMBLE.count("\n")


class Program:
    """A Python file. Its runs use a cache's own folder for Triton, unless a variable says not."""

    def __init__(self, path, text):
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(PREAMBLE + text)

    def start(self, kiln, *arguments, command=(KILN, "exec", "--"), **variables):
        path = f"{PYTHON.parent}:{os.environ['PATH']}"  # ptxas is beside that Python.
        own = {"TRITON_CACHE_DIR": triton_folder(kiln), "PATH": path, "PYTHONDONTWRITEBYTECODE": 1}
        return subprocess.Popen(
            [*command, PYTHON, self.path, *map(str, arguments)],
            env=kiln.environment(**own | variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, kiln, *arguments, warning=None, **options):
        return finish(self.start(kiln, *arguments, **options), warning)


def triton_folder(kiln):
    return Path(f"{kiln.cache}-triton")


def finish(process, warning=None):
    """Returns what the program last said. Its only other output may be one warning of Kiln's."""
    stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, stdout + stderr
    assert warning in stderr and stderr.count("\n") == 1 if warning else not stderr, stderr
    return json.loads(stdout.splitlines()[-1])
