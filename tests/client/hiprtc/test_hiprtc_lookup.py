"""Programs that open hipRTC themselves and call dlsym(), and all others that call dlsym()."""

import subprocess
from pathlib import Path

import pytest

from rig.hiprtc import DROP_IN, Callers
from rig.sanitizers import sanitizer_settings

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

PREAMBLE = """
import _ctypes, ctypes, os, sys
import binding
from binding import Program
from sequence import DOUBLE, GFX942
"""


def test_a_library_that_is_opened_by_any_name_is_served(kiln, tmp_path):
    script = """
for name in sys.argv[1:]:
    binding.library = ctypes.CDLL(name)
    os.chdir("/")
    _ctypes.dlclose(ctypes.CDLL(name)._handle)
    assert Program(DOUBLE).compile(GFX942) == 0, name
    assert not hasattr(binding.library, "hiprtcGetCUBIN")
"""
    callers = Callers(kiln)
    library = Path(callers.library)
    (tmp_path / "lib").symlink_to(library.parent)
    soname = ".".join(library.name.split(".")[:3])
    # For ROCm 6, CuPy opens the runtime, which has hipRTC built in.
    names = ["lib/libhiprtc.so", soname, library, *library.parent.glob("libamdhip64.so.6")]
    callers.python("-c", PREAMBLE + script, *names, REAL_HIPRTC=None, cwd=tmp_path)
    counts = kiln.stats()["hiprtc"]
    assert (counts["served"], counts["hits"], counts["passed"]) == (len(names), len(names) - 1, 0)


def test_each_of_two_libraries_is_its_own_toolchain(kiln, tmp_path):
    """The copy has no comgr beside it, so Kiln cannot compile with it and says so."""
    script = """
for name in os.environ["REAL_HIPRTC"], sys.argv[1], os.environ["REAL_HIPRTC"]:
    binding.library = ctypes.CDLL(name)
    assert Program(DOUBLE + "//" + name).compile(GFX942) == 0
"""
    callers = Callers(kiln)
    library = Path(callers.library)
    copy = tmp_path / library.name
    copy.write_bytes(library.read_bytes())
    callers.python("-c", PREAMBLE + script, copy)
    counts = kiln.stats()["hiprtc"]
    assert (counts["served"], counts["passed_by_reason"]) == (2, {"no_toolchain": 1})
    assert str(copy) in counts["last_passed"]


# A wrapper as tracers write them: it counts the calls, and finds the real function by a handle.
WRAPPER = """
#include <dlfcn.h>
#include <stdlib.h>
int wrapped;
int hiprtcCompileProgram(void *program, int count, const char **options)
{
    int (*real)(void *, int, const char **) =
        dlsym(dlopen(getenv("REAL_HIPRTC"), RTLD_LAZY), "hiprtcCompileProgram");
    return wrapped++ ? 11 : real(program, count, options);
}
"""


def test_a_wrapper_in_front_of_the_drop_in_is_not_handed_itself(kiln, tmp_path):
    build(tmp_path, "wrapper", WRAPPER)
    script = """
binding.library = ctypes.CDLL(None)
print(Program(DOUBLE).compile(GFX942), ctypes.c_int.in_dll(binding.library, "wrapped").value)
"""
    preload = f"{sanitizer_settings().get('LD_PRELOAD', '')} {tmp_path}/libwrapper.so {DROP_IN}"
    done = Callers(kiln).python("-c", PREAMBLE + script, drop_in=False, LD_PRELOAD=preload)
    assert (done.stdout.split(), kiln.stats()["hiprtc"]["served"]) == ([b"0", b"1"], 1)


def build(folder, name, source, *options):
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", f"lib{name}.so", *options]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)


PLUGIN = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int which(void) { return 1; }
static int call(int (*function)(void)) { return function ? function() : -1; }
void report(void)
{
    printf("%d ", call(dlsym(RTLD_NEXT, "which")));
    printf("%d ", call(dlsym(RTLD_DEFAULT, "which")));
    void *beside = dlopen("libbeside.so", RTLD_LAZY);
    printf("%d ", call(dlsym(beside, "hiprtcCreateProgram")));
    printf("%d ", dlerror() != NULL);
    printf("%d ", call(dlsym(beside, "hiprtcCompileProgram")));
    printf("%d", dlerror() != NULL);
}
"""


@pytest.mark.once  # A sanitizer's own dlopen() loses its caller's RUNPATH.
def test_every_other_lookup_is_as_without_the_drop_in(kiln, tmp_path):
    """These answers depend on who asks: a library that is not global, with a RUNPATH of its own."""
    (tmp_path / "own").mkdir()
    build(tmp_path / "own", "next", "int which(void) { return 2; }")
    build(tmp_path / "own", "beside", "int hiprtcCreateProgram(void) { return 3; }")
    linking = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/own,--no-as-needed", "-Lown", "-lnext"
    build(tmp_path, "plugin", PLUGIN, *linking)
    script = f"import ctypes; ctypes.CDLL('{tmp_path}/libplugin.so').report()"
    for drop_in in False, True:
        assert Callers(kiln).python("-c", script, drop_in=drop_in).stdout == b"2 1 3 0 -1 1"


@pytest.mark.once  # It brings its own sanitizer.
def test_a_program_with_a_sanitizer_starts(kiln, tmp_path):
    command = [
        "cc",
        "-fsanitize=address",
        "-static-libasan",
        "-xc",
        "-",
        "-o",
        tmp_path / "checked",
    ]
    subprocess.run(command, input="int main(void) { return 42; }", text=True, check=True)
    kiln.run("exec", tmp_path / "checked", code=42)
