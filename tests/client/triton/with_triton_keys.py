"""A kernel is served only if Triton would compile the very same, and then as Triton's would be."""

import json
import shutil

import pytest

from rig import faults
from rig.triton import PYTHON, Program, triton_folder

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
    tl.static_print("hello")
    tl.static_assert(N > 0)

try:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        build(talks, N=1)
        build(talks, N=0)
except Exception as error:
    say(printed.getvalue(), type(error).__name__, str(error))
"""
    program = Program(tmp_path / "program.py", text)
    said = program.run(kiln)
    assert said[:2] == ["hello\n" * 2, "CompileTimeAssertionFailure"]
    assert said == program.run(kiln, command=())


@pytest.mark.parametrize("own", ["", "import triton"])
def test_an_installed_kiln_works_beside_the_users_sitecustomize(kiln, installed, tmp_path, own):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text(own)
    command = (installed / "bin/kiln", "exec", "--")
    program = Program(tmp_path / "program.py", ONE_KERNEL)
    program.run(kiln, command=command, PYTHONPATH=tmp_path / "own")
    assert kiln.stats()["compiles"] == 1


def test_a_stage_that_the_program_has_replaced_runs_and_its_code_is_not_shared(kiln, tmp_path):
    text = """
def both():
    moves = build(with_asm, TEXT="v_mov_b32 $0, $1", CONSTRAINTS="=v,v")
    return [digest(build(scale, BY=2)), digest(moves)]

backend = type(make_backend(AMD))
real = backend.make_amdgcn
if "PATCH" in os.environ:
    patched = lambda *arguments: real(*arguments).replace("s_endpgm", "s_nop 7\\ns_endpgm")
    backend.make_amdgcn = staticmethod(patched)
say(*both())
"""
    program = Program(tmp_path / "program.py", text)
    patched = program.run(kiln, PATCH=1, warning="has replaced a stage of HIPBackend")
    assert not set(patched) & set(program.run(kiln))


def test_a_ptxas_that_is_chosen_after_a_first_compile_is_in_the_key(kiln, tmp_path):
    text = """
build(scale, NVIDIA, BY=2)
os.environ["TRITON_PTXAS_PATH"] = sys.argv[1]
build(scale, NVIDIA, BY=2)
say(len(stages), hasattr(triton, "knobs"))
"""
    other = tmp_path / "ptxas"
    other.write_text('#!/bin/sh\n[ $1 = --version ] && exec echo release 12.0\nexec ptxas "$@"\n')
    other.chmod(0o755)
    compiles, can_choose_again = Program(tmp_path / "program.py", text).run(kiln, other)
    assert compiles == (2 if can_choose_again else 1)


def test_a_read_only_folder_of_tritons_still_serves_its_kernels(kiln, tmp_path):
    program = Program(tmp_path / "program.py", ONE_KERNEL)
    script = f"""
        export TRITON_CACHE_DIR=$PWD/baked
        {PYTHON} {program.path}
        mount --bind -o ro baked baked
        kiln exec -- {PYTHON} {program.path} 2>warning
    """
    first, second = map(json.loads, faults.run_in_namespace(kiln, script).splitlines())
    assert second == [first[0], 0]
    assert "without Kiln" in (kiln.cwd / "warning").read_text()
