"""Inline assembly that the target cannot take raises an exception, and the process lives on."""

import json

import pytest

from rig.triton import ASM_LINE, Program

TRY_EACH = """
import pickle

def attempt(target, text, constraints):
    try:
        return digest(build(with_asm, globals()[target], TEXT=text, CONSTRAINTS=constraints))
    except triton.CompilationError as raised:
        error = pickle.loads(pickle.dumps(raised))  # As on its way out of Inductor's workers.
        return [error.kind, error.file, error.line, error.instruction, str(error)]

if "NO_CHILD" in os.environ:
    sys.executable = "/no/such/python"
say(*[attempt(*case) for case in json.loads(sys.argv[1])])
"""
PTX = '[["AMD", "rcp.approx.f32 $0, $1;", "=f,f"]]'
VALID = '[["AMD", "v_rcp_f32 $0, $1", "=v,v"]]'

# The target, the assembly and its constraints, then the class and the instruction to blame.
BAD = [
    ("AMD", "rcp.approx.f32 $0, $1;", "=f,f", "ptx_on_amd", None),
    ("AMD", "{\n.reg .b32 t;\nmov.b32 $0, $1;\n}", "=r,r", "ptx_on_amd", "mov.b32 $0, $1;"),
    ("AMD", "s_nop 0\nv_nothing $0, $1\ns_nop 1", "=v,v", "unsupported_asm", "v_nothing $0, $1"),
    ("AMD", "v_mov_b32 $0, $1", "=v", "unsupported_asm", None),
    ("AMD", "v_mov_b32 $0, $5", "=v,v", "unsupported_asm", None),
    ("AMD", "v_mov_b32 $0, nowhere", "=v,v", "unsupported_asm", None),
    ("AMD", "v_mov_b32 $0, $1\ntwice:\ntwice:", "=v,v", "unsupported_asm", "twice:"),
    ("NVIDIA", "v_mov_b32 $0, $1", "=v,v", "unsupported_asm", None),
    ("NVIDIA", "mov.b32 $0, $1;\nnothing.b32 $0;", "=r,r", "unsupported_asm", "nothing.b32 $0;"),
]


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "program.py", TRY_EACH)


def test_bad_assembly_raises_and_is_remembered_even_in_a_bundle(make_kiln, program, tmp_path):
    kiln, cases = make_kiln(), json.dumps([case[:3] for case in BAD])
    first = program.run(kiln, cases)
    for (_, text, _, kind, blamed), error in zip(BAD, first, strict=True):
        instruction = blamed or text
        assert error[:4] == [kind, str(program.path), ASM_LINE, instruction]
        assert error[4].startswith(f"{program.path}:{ASM_LINE}: cannot assemble '{instruction}': ")

    # With no child to run, only the entries can give these errors.
    assert program.run(kiln, cases, NO_CHILD=1) == first
    assert kiln.stats()["compiles"] == len(BAD)
    kiln.run("export", "failures.db")
    bundle = ("--bundle", "failures.db")
    shown = "".join(kiln.run("show", each["key"], *bundle).stdout for each in kiln.json("ls"))
    assert "cannot assemble '...'" in shown and "$0" not in shown
    moved = Program(tmp_path / "elsewhere/moved.py", TRY_EACH)
    again = moved.run(make_kiln(KILN_BUNDLES=tmp_path / "failures.db"), cases, NO_CHILD=1)
    assert json.dumps(again) == json.dumps(first).replace(str(program.path), str(moved.path))


def test_valid_assembly_gives_tritons_own_code(kiln, program):
    cases = '[["AMD", "v_rcp_f32 $0, $1", "=v,v"], ["NVIDIA", "rcp.approx.f32 $0, $1;", "=f,f"]]'
    plain = program.run(kiln, cases, command=())
    assert all(isinstance(digest, str) for digest in plain)
    assert program.run(kiln, cases) == plain
    assert kiln.stats()["compiles"] == 2


def test_the_call_that_fails_is_named_among_others_and_dead_ptx_is_harmless(kiln, tmp_path):
    helper = """
import triton, triton.language as tl

@triton.jit
def reciprocal(x):
    return tl.inline_asm_elementwise("rcp.approx.f32 $0, $1;", "=f,f", [x], tl.float32, True, 1)
"""
    (tmp_path / "helper.py").write_text(helper)
    text = """
from helper import reciprocal

@triton.jit
def kernel(data, USES: tl.constexpr):
    x = tl.inline_asm_elementwise("v_mov_b32 $0, $1", "=v,v", [tl.load(data)], tl.float32, True, 1)
    y = reciprocal(x)
    tl.store(data, y if USES else x)

try:
    build(kernel, USES=True)
except Exception as error:
    say(error.file, error.line, build(kernel, USES=False).name)
"""
    said = Program(tmp_path / "program.py", text).run(kiln)
    assert said == [str(tmp_path / "helper.py"), 6, "kernel"]


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"KILN_AUTOSTART": 0}, "no daemon listens"),
        ({"KILN_FROZEN": 1}, "KILN_FROZEN"),
        ({"TRITON_ALWAYS_COMPILE": 1}, None),
        ({"NO_CHILD": 1}, "only PTX is caught"),
    ],
)
def test_the_guard_holds_without_the_store(kiln, program, variables, warning):
    [error] = program.run(kiln, PTX, warning=warning, **variables)
    assert error[:3] == ["ptx_on_amd", str(program.path), ASM_LINE]


def test_what_start_up_code_prints_is_not_the_assemblers_error(kiln, program, tmp_path):
    (tmp_path / "own").mkdir()
    noisy = "import sys; print('error: no telemetry', file=sys.stderr)"
    (tmp_path / "own/sitecustomize.py").write_text(noisy)
    [digest] = program.run(kiln, VALID, PYTHONPATH=tmp_path / "own", warning="no telemetry")
    assert isinstance(digest, str)


def test_the_child_has_the_knobs_that_the_environment_does_not_show(kiln, tmp_path):
    text = """
def has_lines():
    return b".debug_line" in build(with_asm, TEXT="v_rcp_f32 $0, $1", CONSTRAINTS="=v,v").kernel

if hasattr(triton, "knobs"):
    triton.knobs.propagate_env = False
    triton.knobs.compilation.disable_line_info = True
else:
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
say(has_lines())
"""
    assert Program(tmp_path / "program.py", text).run(kiln) == [False]


def test_a_guess_that_was_made_without_a_child_is_not_remembered(kiln, program):
    commented = '[["AMD", "v_rcp_f32 $0, $1 ; rcp.approx.f32 on NVIDIA", "=v,v"]]'
    [error] = program.run(kiln, commented, NO_CHILD=1, warning="only PTX is caught")
    assert error[0] == "ptx_on_amd"
    assert isinstance(program.run(kiln, commented)[0], str)


def test_a_silent_crash_is_seen_by_a_program_that_ignores_sigchld(kiln, tmp_path):
    crashing = """
import os, triton
triton._C.libtriton.llvm.translate_to_asm = lambda *_: os.kill(os.getpid(), 9)
"""
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text(crashing)
    ignoring = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)"
    program = Program(tmp_path / "program.py", ignoring + TRY_EACH)
    [error] = program.run(kiln, VALID, PYTHONPATH=tmp_path / "own")
    assert error[0] == "compiler_crash"


def test_an_intrinsic_of_another_processor_raises_too(kiln, tmp_path):
    text = """
@tl.core.extern
def intrinsic(name, x, _semantic=None, _builder=None):
    builder = {"_builder": _builder} if _builder else {"_semantic": _semantic}
    symbols = {(tl.float32,): (name.value, tl.float32)}
    return tl.core.extern_elementwise("", "", [x], symbols, True, **builder)

@triton.jit
def kernel(data, NAME: tl.constexpr):
    tl.store(data, intrinsic(NAME, tl.load(data)))

def attempt(name):
    try:
        return build(kernel, NAME=name).name
    except triton.CompilationError as error:
        return [error.kind, error.line, error.instruction]

say(*map(attempt, sys.argv[1:]))
"""
    nvidia, amd = "llvm.nvvm.ex2.approx.f", "llvm.amdgcn.rcp.f32"
    said = Program(tmp_path / "program.py", text).run(kiln, nvidia, amd)
    assert said == [["ptx_on_amd", ASM_LINE + 10, nvidia], "kernel"]
