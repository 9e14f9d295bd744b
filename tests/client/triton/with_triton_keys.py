"""A kernel is served only if Triton would compile the very same, and then as Triton's would be."""

import shutil

import pytest

from rig.triton import Program, triton_folder

ONE_KERNEL = "kernel = build(scale, BY=2); say(digest(kernel), len(stages))"


def test_values_that_tritons_key_misses_give_new_code(kiln, tmp_path):
    settings = """
import os, triton, triton.language as tl
S = tl.constexpr(int(os.environ["S"]))

@triton.jit
def times(x, by=S):
    return x * by
"""
    (tmp_path / "cfg.py").write_text(settings)
    text = """
import cfg
from cfg import times

@triton.jit
def by_attribute(data):
    tl.store(data, tl.load(data) * cfg.S)

@triton.jit
def by_default(data):
    tl.store(data, times(tl.load(data)))

say(digest(build(by_attribute)), digest(build(by_default)))
"""
    program = Program(tmp_path / "program.py", text)
    stale = program.run(kiln, S=3, command=())  # Triton's own folder now has the wrong kernels.
    right = program.run(kiln, S=5, command=(), TRITON_CACHE_DIR=tmp_path / "empty")
    assert not set(stale) & set(right)
    assert program.run(kiln, S=3) == stale
    assert program.run(kiln, S=5) == right
    kiln.stop()
    assert program.run(kiln, S=5, KILN_AUTOSTART=0, warning="no daemon") == right


def test_options_settings_targets_and_libraries_are_in_the_key(kiln, tmp_path):
    text = """
library = sys.argv[1]
counts = []

def count(*arguments, **options):
    before = len(stages)
    build(scale, *arguments, BY=2, **options)
    counts.append(len(stages) - before)

count()
count()
count(options={"num_warps": 2})
count(GPUTarget("hip", "gfx90a", 64))
for contents in ("one", "two", "one"):
    open(library, "w").write(contents)
    count(options={"extern_libs": {"unused": library}})
os.environ["AMDGCN_SCALARIZE_PACKED_FOPS"] = "1"
count()
os.environ["TRITON_ALWAYS_COMPILE"] = "1"
count()
say(*counts)
"""
    counts = Program(tmp_path / "program.py", text).run(kiln, tmp_path / "library.bc")
    assert counts == [1, 0, 1, 1, 1, 1, 0, 1, 1]


def test_a_kernel_from_the_store_is_like_one_that_triton_has_compiled(kiln, tmp_path):
    text = """
import pickle
from triton.runtime.cache import get_cache_manager

def describe(target, code, assembly):
    kernel = build(scale, target, BY=2)
    metadata = json.loads(json.dumps(kernel.metadata._asdict(), default=vars))
    assert metadata.pop("hash") == kernel.hash and kernel.src.hash() == ASTSource.hash(kernel.src)
    # Inductor reads the code from this file, and gets `asm` from its workers.
    in_folder = open(get_cache_manager(kernel.hash).get_file(f"scale.{code}"), "rb").read()
    assert in_folder == kernel.kernel
    compiled = len(stages)
    asm = pickle.loads(pickle.dumps(kernel.asm))
    assert assembly in asm and "nothing" not in asm
    return compiled, [digest(kernel), metadata, asm.get(assembly), asm["llir"]]

module = triton.runtime.cache if triton.__version__ >= "3.5" else triton.compiler.compiler
compiled, amd = describe(AMD, "hsaco", "amdgcn")
say(compiled, amd, describe(NVIDIA, "cubin", "ptx")[1], module.triton_key())
"""
    program = Program(tmp_path / "program.py", text)
    plain = program.run(kiln, command=())
    assert program.run(kiln) == plain
    for folder in triton_folder(kiln).iterdir():
        if folder.name != "kiln":  # That has the remembered key, which the next run must give.
            shutil.rmtree(folder)
    assert program.run(kiln) == [0, *plain[1:]]
    stats = kiln.stats()
    assert (stats["compiles"], stats["hits"]) == (2, 2)


def test_a_truncated_file_in_tritons_folder_is_never_served(kiln, tmp_path):
    program = Program(tmp_path / "program.py", ONE_KERNEL)
    digest, _ = program.run(kiln)
    [code] = triton_folder(kiln).glob("*/scale.hsaco")
    code.write_bytes(code.read_bytes()[:-100])
    assert program.run(kiln) == [digest, 0]
    kiln.stop()
    no_daemon = {"KILN_AUTOSTART": 0, "warning": "no daemon"}
    assert program.run(kiln, **no_daemon) == [digest, 0]
    code.write_bytes(code.read_bytes()[:-100])
    assert program.run(kiln, **no_daemon) == [digest, 1]


def test_the_front_end_runs_once_and_its_errors_are_tritons_own(kiln, tmp_path):
    text = """
import contextlib, io

@triton.jit
def talks(data, N: tl.constexpr):
    tl.static_assert(N > 0)
    tl.static_print("hello")

with contextlib.redirect_stdout(io.StringIO()) as printed:
    build(talks, N=1)
try:
    build(talks, N=0)
except Exception as error:
    say(printed.getvalue(), type(error).__name__, str(error))
"""
    program = Program(tmp_path / "program.py", text)
    said = program.run(kiln)
    assert said[:2] == ["hello\n", "CompileTimeAssertionFailure"]
    assert said == program.run(kiln, command=())


@pytest.mark.parametrize("own", ["", "import triton"])
def test_an_installed_kiln_works_beside_the_users_sitecustomize(kiln, installed, tmp_path, own):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text(own)
    command = (installed / "bin/kiln", "exec", "--")
    program = Program(tmp_path / "program.py", ONE_KERNEL)
    program.run(kiln, command=command, PYTHONPATH=tmp_path / "own")
    assert kiln.stats()["compiles"] == 1
