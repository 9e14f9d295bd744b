"""What a compiler can do from inside a worker, and what it still can read."""

import ctypes
import shutil
import socket
import struct
import subprocess
import sys

import pytest

from rig.faults import scratch_of
from rig.kiln import BUILD, KILND
from rig.sources import kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.once, pytest.mark.seeded("toolchain")]

LIBC = ctypes.CDLL(None, use_errno=True)
LANDLOCK_CREATE_RULESET = 444
LANDLOCK_VERSION = max(0, LIBC.syscall(LANDLOCK_CREATE_RULESET, None, 0, 1))
ALL_CHANGES = {"created", "made", "removed", "appended"}


@pytest.fixture
def prying(tmp_path, monkeypatch):
    """A folder with prying_compiler.c as its toolchain, and the files that it tries to reach."""
    folder = tmp_path / "prying"
    write(folder / "removed", "")
    write(folder / "appended", "")
    write(folder / "program", "#!/bin/sh\nexit 42\n").chmod(0o700)
    for name in ("libamd_comgr.so", "libhiprtc.so"):
        shutil.copy(BUILD / "tests/faults/prying_compiler.so", folder / name)
    monkeypatch.chdir(folder)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("listener")
        listener.listen()
        yield folder


def changes_in(folder):
    changed = {name for name in ("created", "made") if (folder / name).exists()}
    changed |= set() if (folder / "removed").exists() else {"removed"}
    return changed | ({"appended"} if (folder / "appended").read_text() else set())


def load_in_worker(kiln, folder):
    """Has a worker load the prying library, and returns what the library wrote to stderr."""
    words = scratch_of(kiln) / "1" / "stderr"
    words.parent.mkdir()
    words.touch()
    with words.open() as stream:
        assert "too old" in kiln.run("doctor", code=1, KILN_ROCM=folder).stderr
        return stream.read()


def hide_landlock():
    """Installs a seccomp filter, under which Linux seems to this process to lack Landlock."""
    load_call, jump_if_equal, give, enosys, allow = 0x20, 0x15, 0x06, 0x50026, 0x7FFF0000
    steps = [(load_call, 0, 0, 0), (jump_if_equal, 0, 1, LANDLOCK_CREATE_RULESET)]
    steps += [(give, 0, 0, enosys), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    assert LIBC.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert LIBC.prctl(set_seccomp, filter_mode, program) == 0


def test_the_stand_in_gets_its_way_outside_a_worker(prying):
    load = [sys.executable, "-c", f"import ctypes; ctypes.CDLL('{prying}/libhiprtc.so')"]
    assert subprocess.run(load, capture_output=True, text=True).stderr == "ran=1 connected=1\n"
    assert changes_in(prying) == ALL_CHANGES


def test_a_worker_runs_nothing_and_connects_to_nothing(kiln, prying):
    assert load_in_worker(kiln, prying) == "ran=0 connected=0\n"
    assert kiln.json("doctor")["confinement"] == {"landlock": LANDLOCK_VERSION, "seccomp": True}


@pytest.mark.skipif(not LANDLOCK_VERSION, reason="this kernel has no Landlock")
def test_a_worker_writes_only_in_its_own_folder(kiln, prying):
    assert load_in_worker(kiln, prying) == "ran=0 connected=0\n"
    assert changes_in(prying) == set()


def test_without_landlock_it_compiles_and_doctor_says_so(kiln, prying):
    start = [KILND, "--background"]
    subprocess.run(start, env=kiln.environment(), preexec_fn=hide_landlock, check=True, stderr=-1)
    assert load_in_worker(kiln, prying) == "ran=0 connected=0\n"
    assert changes_in(prying) == ALL_CHANGES
    assert "this kernel lacks Landlock" in kiln.run("doctor").stdout
    assert kiln.spec({"source": kernel()})["status"] == "ok"


def test_includes_reach_up_and_across(shared_kiln, tmp_path):
    write(tmp_path / "up.h", "#define UP up\n")
    far = write(tmp_path / "far" / "far.h", "#define FAR far\n")
    text = f'#include "../up.h"\n#include "{far}"\n' + kernel("UP") + kernel("FAR")
    source = write(tmp_path / "src" / "main.hip", text)
    assert names(shared_kiln.compile(source, "--arch", "gfx942")) == ["up", "far"]


def incbin(path):
    lines = [".pushsection .rodata", f'.incbin \\"{path}\\"', ".popsection"]
    return kernel(body='asm volatile("' + "\\n".join(lines) + '");')


def embed(path):
    return f'__device__ unsigned char taken[] = {{\n#embed "{path}"\n}};\n' + kernel()


@pytest.mark.parametrize("form", [incbin, embed])
def test_a_file_that_is_taken_in_is_part_of_the_key(kiln, tmp_path, form):
    data = write(tmp_path / "data" / "table.bin", "first contents")
    spec = {"source": form(data)}
    for word, tier in [("first", "miss"), ("other", "miss"), ("first", "hit")]:
        contents = f"{word} contents"
        data.write_text(contents)
        assert kiln.spec(spec, "-o", "out.co")["cache"] == tier
        assert contents.encode() in (tmp_path / "out.co").read_bytes()


def test_a_file_that_the_driver_reads_is_in_the_key_only_if_the_source_takes_it(shared_kiln):
    def facts(source):
        return shared_kiln.run("show", shared_kiln.spec({"source": source})["key"]).stdout

    assert "/etc/os-release" in facts(embed("/etc/os-release"))
    assert "/etc/os-release" not in facts(kernel())


def test_a_file_that_incbin_lacks_is_taken_once_it_is_there(kiln, tmp_path):
    spec = {"source": incbin(tmp_path / "late.bin")}
    assert reason(kiln.spec(spec, code=1)) == "missing_header"
    write(tmp_path / "late.bin", "here")
    assert kiln.spec(spec)["status"] == "ok"


@pytest.mark.parametrize("name", ["trace", "stderr", "../trace"])
def test_the_workers_own_files_cannot_be_taken_in(shared_kiln, name):
    result = shared_kiln.spec({"source": incbin(name)}, code=1)
    assert "incbin" in result["log"]


def test_headers_in_memory_may_climb_among_themselves_and_no_further(shared_kiln):
    def ask(path, **options):
        headers = [["in/up.h", f'#include "{path}"\n'], ["top.h", "#define NAME top\n"]]
        source = '#include "in/up.h"\n' + kernel("NAME")
        return shared_kiln.spec({"verbatim": True, "source": source, "headers": headers}, **options)

    assert names(ask("../top.h")) == ["top"]
    assert reason(ask("../../../trace", code=1)) == "missing_header"
