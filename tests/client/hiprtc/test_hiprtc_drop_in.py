"""What the drop-in adds to hipRTC: isolation, parallel compiles, and the way round Kiln."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from rig import wire
from rig.hiprtc import DROP_IN, Callers
from rig.kiln import CASES, KILN
from rig.sources import ENDLESS

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

PREAMBLE = """
import json, os, signal, subprocess, sys, threading, time
from binding import Program, compiler_is_loaded
from sequence import DOUBLE, GFX942
"""
COMPILE = """
program = Program(sys.argv[1] or DOUBLE)
codes = [program.compile(*options.split()) for options in sys.argv[2:]]
print(json.dumps({"codes": codes, "log": program.log(), "magic": program.fetch("Code")[:4].hex(),
                  "compiled_here": compiler_is_loaded()}))
"""
GFX942 = "--offload-arch=gfx942"
ELF = b"\x7fELF".hex()
SERVED = {"codes": [0], "log": "", "magic": ELF, "compiled_here": False}
PASSED = {**SERVED, "compiled_here": True}


@pytest.fixture
def callers(kiln):
    return Callers(kiln)


def compile_in(callers, *attempts, source="", **options):
    done = callers.python("-c", PREAMBLE + COMPILE, source, *attempts or [GFX942], **options)
    return json.loads(done.stdout)


def counts(kiln):
    return kiln.stats()["hiprtc"]


def test_a_second_process_hits_and_neither_loads_a_compiler(kiln, callers):
    assert [compile_in(callers), compile_in(callers)] == [SERVED, SERVED]
    assert counts(kiln) == {
        "served": 2,
        "hits": 1,
        "passed": 0,
        "passed_by_reason": {},
        "last_passed": None,
    }


def test_a_crash_is_an_error_and_is_never_tried_in_the_caller(kiln, callers):
    source = (CASES / "fail/crash.hip").read_text()
    alone = callers.python("-c", PREAMBLE + COMPILE, source, GFX942, drop_in=False, code=None)
    assert -alone.returncode in (signal.SIGILL, signal.SIGABRT, signal.SIGTRAP)

    # The second attempt has an option that would otherwise go to the real library.
    outcome = compile_in(callers, GFX942, GFX942 + " -fno-jump-tables", source=source)
    assert outcome["codes"] == [6, 6]
    assert "kiln: error: the compiler" in outcome["log"]
    assert not outcome["compiled_here"]
    assert counts(kiln)["passed"] == 0


def test_an_llvm_option_that_ends_the_process_is_an_error(callers):
    outcome = compile_in(callers, GFX942 + " -mllvm -no-such-switch")
    assert (outcome["codes"], outcome["compiled_here"]) == ([6], False)
    assert "no-such-switch" in outcome["log"]


def test_two_threads_compile_at_once(make_kiln):
    """The first compile never ends, so under the real library's lock the second could not start."""
    script = """
first = threading.Thread(target=Program(sys.argv[2]).compile, args=(GFX942, "-std=c++17"))
first.start()
def compiling():
    return json.loads(subprocess.check_output([sys.argv[1], "stats", "--json"]))["compiling"]
while first.is_alive() and not compiling():
    time.sleep(0.02)
print(Program(DOUBLE).compile(GFX942), first.is_alive(), len(compiling()), flush=True)
os._exit(0)
"""
    done = Callers(make_kiln(KILN_WORKERS=2)).python("-c", PREAMBLE + script, KILN, ENDLESS)
    assert done.stdout.split() == [b"0", b"True", b"1"]


def test_a_forked_child_compiles_beside_its_parent(kiln, callers):
    script = """
assert Program(DOUBLE).compile(GFX942) == 0
child = os.fork()
program = Program(DOUBLE.replace("scale", "in_parent" if child else "in_child"))
assert program.compile(GFX942) == 0
assert (b"in_parent" if child else b"in_child") in program.fetch("Code")
assert not child or os.wait()[1] == 0
"""
    callers.python("-c", PREAMBLE + script)
    assert counts(kiln)["served"] == 3


def test_with_no_daemon_the_real_library_compiles_and_that_is_counted(kiln, callers):
    kiln.stop()
    assert compile_in(callers, KILN_AUTOSTART=0) == PASSED
    assert kiln.json("stats", KILN_AUTOSTART=0)["hiprtc"]["passed"] == 1
    assert counts(kiln)["passed_by_reason"] == {"no_daemon": 1}
    assert "KILN_AUTOSTART=0" in counts(kiln)["last_passed"]


SILENT_THEN_WELL = """
import socket
def compile_and_report():
    assert Program(DOUBLE).compile(GFX942) == 0
    print(open(os.environ["KILN_DIR"] + "/hiprtc/last.txt").read())
listener = socket.socket(socket.AF_UNIX)
listener.bind(os.environ["KILN_SOCKET"])
listener.listen()
compile_and_report()
compile_and_report()
os.remove(os.environ["KILN_SOCKET"])
os.symlink(sys.argv[1], os.environ["KILN_SOCKET"])
assert Program(DOUBLE).compile(GFX942) == 0
"""


def test_a_silent_daemon_is_waited_for_once_and_asked_again_when_it_works(kiln, callers):
    socket = wire.socket_of(kiln)
    silent = {"KILN_SOCKET": socket + "2", "KILN_AUTOSTART": 0}
    done = callers.python("-c", PREAMBLE + SILENT_THEN_WELL, socket, **silent)
    first, second = done.stdout.decode().splitlines()
    assert ("no sign of life for 3 s" in first, "did not wait again" in second) == (True, True)
    assert (counts(kiln)["served"], counts(kiln)["passed_by_reason"]) == (1, {"no_daemon": 2})


def test_a_suspended_daemon_is_not_waited_for_and_serves_once_it_goes_on(kiln, callers):
    script = """
assert Program(DOUBLE).compile(GFX942) == 0
os.kill(int(sys.argv[1]), signal.SIGCONT)
assert Program(DOUBLE).compile(GFX942) == 0
"""
    daemon = kiln.stats()["pid"]
    os.kill(daemon, signal.SIGSTOP)
    try:
        callers.python("-c", PREAMBLE + script, str(daemon))
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert (counts(kiln)["served"], counts(kiln)["passed_by_reason"]) == (1, {"no_daemon": 1})
    assert "is suspended; let" in counts(kiln)["last_passed"]


def test_stats_names_the_option_that_was_passed_on(kiln, callers):
    assert compile_in(callers, GFX942 + " -fno-jump-tables") == PASSED
    assert "the option '-fno-jump-tables' is not allowed" in kiln.run("stats").stdout
    metrics = kiln.run("stats", "--prometheus").stdout
    assert 'kiln_hiprtc_passed_total{reason="forbidden"} 1' in metrics


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({"KILN_FROZEN": 1}, "frozen"), ({"SOURCE_DATE_EPOCH": 1}, "environment")],
)
def test_a_setting_can_leave_the_compile_to_the_real_library(kiln, callers, variables, reason):
    assert compile_in(callers, **variables) == PASSED
    assert (counts(kiln)["served"], counts(kiln)["passed_by_reason"]) == (0, {reason: 1})


@pytest.mark.parametrize("frozen", [0, 1])
def test_a_notice_is_shown_once_whoever_compiles_and_is_not_in_the_log(callers, frozen):
    script = """
for program in Program(DOUBLE), Program(DOUBLE):
    assert (program.compile(GFX942), program.log()) == (0, "")
"""
    done = callers.python("-c", PREAMBLE + script, KILN_BUNDLES="absent.db", KILN_FROZEN=frozen)
    (warning,) = done.stderr.decode().splitlines()
    assert warning.startswith("kiln: warning: cannot read the bundle")


def test_rocm_path_matters_to_rocm_6_alone_and_only_for_another_tree(callers, tmp_path):
    own_tree = callers.library.rpartition("/lib/")[0]
    assert compile_in(callers, ROCM_PATH=own_tree) == SERVED
    is_rocm6 = callers.toolchain["name"].startswith("ROCm 6")
    assert compile_in(callers, ROCM_PATH=tmp_path) == (PASSED if is_rocm6 else SERVED)


@pytest.mark.parametrize("folder", ["own", pytest.param("other", marks=pytest.mark.matrix)])
def test_llvm_path_is_served_if_it_is_the_toolchains_own(callers, tmp_path, folder):
    tree = Path(callers.library.rpartition("/lib/")[0])
    llvm = next(tree.glob("lib/llvm-*/lib/clang"), tree / "llvm/lib/clang").parents[1]
    outcome = compile_in(callers, LLVM_PATH=llvm if folder == "own" else tmp_path)
    assert outcome == (SERVED if folder == "own" else PASSED)


def test_with_no_target_and_no_gpu_the_real_library_fails(kiln, callers):
    assert compile_in(callers, "-O2", STAND_IN_hipGetDevicePropertiesR0600=100)["codes"] == [6]
    assert counts(kiln)["passed_by_reason"] == {"no_device": 1}


def test_the_toolchain_is_the_programs_whatever_kiln_would_choose(kiln, callers):
    assert compile_in(callers, KILN_ROCM="none") == SERVED


def test_a_processor_that_the_toolchain_lacks_never_crashes_the_caller(callers):
    outcome = compile_in(callers, "--offload-arch=gfx950")
    is_too_old = callers.toolchain["name"].startswith("ROCm 6.3")
    assert (outcome["codes"], outcome["compiled_here"]) == ([6 if is_too_old else 0], False)


def test_recorded_kernels_are_served_from_a_bundle(make_kiln, callers):
    compile_in(callers, KILN_RECORD="kernels.json")
    callers.kiln.run("prebuild", "kernels.json", "-o", "kernels.db")
    elsewhere = make_kiln(KILN_BUNDLES="kernels.db", KILN_FROZEN=1)
    assert compile_in(Callers(elsewhere)) == SERVED
    assert counts(elsewhere)["hits"] == 1


def test_a_program_with_no_hiprtc_of_its_own_gets_kilns_toolchain(callers):
    assert compile_in(callers, REAL_HIPRTC=None) == SERVED


def test_it_exports_the_functions_of_the_real_library_and_dlsym(callers):
    def exported(library):
        command = ["nm", "--dynamic", "--defined-only", "--just-symbols", library]
        return set(subprocess.check_output(command, text=True).split())

    functions = {name for name in exported(callers.library) if name.startswith("hiprtc")}
    assert len(functions) == 18
    assert exported(DROP_IN) == functions | {"dlsym"}
