"""The machine changes or fails around the daemon. No such fault is remembered as the kernel's."""

import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from rig import wire
from rig.faults import inline, open_files, run_in_namespace, scratch_of
from rig.kiln import BUILD, KILN, TIMEOUT_SECONDS, is_running, wait_until
from rig.sources import ENDLESS, kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]


@pytest.fixture
def install(tmp_path):
    """A copy of the programs, which a test may change."""
    prefix = tmp_path / "install"
    for folder in ("bin", "libexec"):
        shutil.copytree(BUILD / folder, prefix / folder, symlinks=True)
    rocm = prefix / "libexec/kiln/rocm"
    if rocm.is_symlink():
        rocm.unlink()
        rocm.symlink_to((BUILD / "libexec/kiln/rocm").resolve())
    return prefix


def run_installed(kiln, install, *arguments, stdin=""):
    command = [install / "bin/kiln", *arguments, "--json"]
    options = {"env": kiln.environment(), "text": True, "timeout": TIMEOUT_SECONDS}
    return json.loads(subprocess.check_output(command, input=stdin, **options))


def upgrade(program):
    Path(shutil.copy(program, program.with_name("new"))).replace(program)


def pause_in_compile(kiln, connection, spec, last_read):
    """Sends a spec, and pauses the only worker once it has read `last_read`. Returns its pid."""
    trace = scratch_of(kiln) / "1" / "trace"
    connection.send(spec)
    wait_until(lambda: trace.exists() and last_read + b"\0" in trace.read_bytes(), "it has read")
    (worker,) = kiln.workers()
    os.kill(worker, signal.SIGSTOP)
    assert kiln.stats()["compiling"], "it was too quick to catch"
    return worker


# After it has looked for /mark.h, the compiler needs about a second for the rest of this source.
SLOW = (
    '#if __has_include("/mark.h")\n#endif\n'
    "constexpr long spin(long n) { long s = 0; while (n--) s ^= n; return s; }\n"
    + "static_assert(spin(200000 + __COUNTER__) >= 0);\n"
    * 4
)


def test_no_home(make_kiln):
    """Without HOME all of this user's programs share one cache, so the test stores nothing."""
    with tempfile.TemporaryDirectory() as folder:
        kiln = make_kiln(HOME=None, XDG_CACHE_HOME=None, KILN_DIR=None, KILN_SOCKET=f"{folder}/s")
        report = kiln.json("doctor")
        kiln.stop()
    assert report["compiles"]
    assert report["cache"].endswith(f"/kiln-{os.geteuid()}/cache")


def test_a_tmpdir_that_is_missing(make_kiln, tmp_path):
    assert make_kiln(TMPDIR=tmp_path / "absent").spec(inline())["status"] == "ok"


def test_a_read_only_install(kiln, install):
    def snapshot():
        return {path: path.lstat().st_ctime_ns for path in [install, *install.glob("*/*")]}

    subprocess.run(["chmod", "-R", "a-w", install], check=True)
    before = snapshot()
    result = run_installed(kiln, install, "compile", "--spec", "-", stdin=json.dumps(inline()))
    kiln.stop()
    assert (result["status"], snapshot()) == ("ok", before)
    subprocess.run(["chmod", "-R", "u+w", install], check=True)


@pytest.mark.parametrize("program", ["bin/kilnd", "libexec/kiln/kiln-worker"])
def test_an_upgraded_kiln_takes_over_and_compiles_in_flight_finish(kiln, install, program):
    old = run_installed(kiln, install, "stats")["pid"]
    with wire.connect(kiln) as connection:
        spec = {"source": SLOW + kernel(), "arch": "gfx942"}
        worker = pause_in_compile(kiln, connection, spec, b"/mark.h")
        upgrade(install / program)
        wait_until(lambda: run_installed(kiln, install, "stats")["pid"] != old, "another serves")
        os.kill(worker, signal.SIGCONT)
        assert connection.receive().fields["status"] == "ok"
    wait_until(lambda: not is_running(old), "the old one has left")
    assert kiln.spec(spec)["cache"] == "hit"


def test_a_daemon_that_no_client_started_stays_after_an_upgrade_and_says_so(kiln, install):
    daemon = install / "bin/kilnd"
    with subprocess.Popen([daemon], env=kiln.environment(), stderr=subprocess.PIPE) as process:
        assert b" serves " in process.stderr.readline()
        upgrade(daemon)
        assert b"has been upgraded" in process.stderr.readline()
        report = kiln.json("doctor", code=None, KILN_ROCM="none")
        assert (report["pid"], "restart it" in report["notice"]) == (process.pid, True)
        process.terminate()


def test_a_client_of_another_release_is_told(kiln):
    with wire.connect(kiln, version="99.0.0") as connection:
        assert "Kiln 99.0.0" in connection.ask(inline()).fields["notice"]


@pytest.mark.parametrize("restored", [False, True], ids=["edited", "edited and put back"])
def test_a_header_edited_during_its_compile_is_not_stored(kiln, tmp_path, restored):
    header = write(tmp_path / "name.h", "#define NAME old\n")
    spec = {"source": f'#include "{header}"\n{SLOW}{kernel("NAME")}', "arch": "gfx942"}
    with wire.connect(kiln) as connection:
        worker = pause_in_compile(kiln, connection, spec, b"/mark.h")
        header.write_text("#define NAME now\n")
        if restored:
            header.write_text("#define NAME old\n")
        os.kill(worker, signal.SIGCONT)
        assert names(connection.receive().fields) == ["old"]
    assert kiln.stats()["entries"] == 0
    header.write_text("#define NAME now\n")
    assert names(kiln.spec(spec)) == ["now"]


def test_a_source_edited_while_it_waits_is_not_stored_as_the_old_one(make_kiln, tmp_path):
    kiln = make_kiln(KILN_WORKERS="1")
    spec = {"file": str(write(tmp_path / "k.hip", kernel("old"))), "arch": "gfx942"}
    with wire.connect(kiln) as connection:
        ahead = {"source": SLOW + kernel(), "arch": "gfx942"}
        worker = pause_in_compile(kiln, connection, ahead, b"/mark.h")
        connection.send(spec, 1)
        wait_until(lambda: kiln.stats()["queued"], "it waits")
        write(tmp_path / "k.hip", kernel("now"))
        os.kill(worker, signal.SIGCONT)
        assert [connection.receive().fields["status"] for _ in range(2)] == ["ok"] * 2
    write(tmp_path / "k.hip", kernel("old"))
    assert names(kiln.spec(spec)) == ["old"]


@pytest.mark.parametrize("what", [".", "1"])
def test_a_scratch_folder_that_is_deleted(kiln, what):
    kiln.spec(inline())
    shutil.rmtree(scratch_of(kiln) / what)
    assert kiln.spec(inline("second"))["status"] == "ok"


@pytest.mark.parametrize("pattern", ["cuda_fp16.h", "*"])
def test_files_that_are_cleaned_out_of_a_scratch_folder(kiln, pattern):
    kiln.spec(inline())
    old = [path for path in scratch_of(kiln).rglob(pattern) if path.is_file()]
    assert old
    for path in old:
        path.unlink()
    assert kiln.spec({"source": "#include <cuda_fp16.h>\n" + kernel()})["status"] == "ok"


def test_a_scratch_folder_that_is_deleted_during_a_compile(kiln):
    spec = {"source": SLOW + "#include <cuda_fp16.h>\n" + kernel(), "arch": "gfx942"}
    with wire.connect(kiln) as connection:
        worker = pause_in_compile(kiln, connection, spec, b"/mark.h")
        shutil.rmtree(scratch_of(kiln))
        os.kill(worker, signal.SIGCONT)
        assert connection.receive().fields["status"] == "ok"


@pytest.mark.seeded("toolchain")
@pytest.mark.parametrize(
    ("limit", "value"),
    [("FSIZE", 0), ("FSIZE", 4096), ("FSIZE", 1 << 20), ("NOFILE", 3), ("NOFILE", 5)],
)
def test_a_worker_that_cannot_write_or_open_is_replaced(make_kiln, limit, value):
    kiln = make_kiln(KILN_WORKERS="1")
    kiln.spec(inline())
    resource.prlimit(kiln.workers()[0], getattr(resource, f"RLIMIT_{limit}"), (value, value))
    assert kiln.spec(inline("second"))["status"] == "ok"


FULL_DISK = """
mount -t tmpfs -o size=200m disk disk
mount -t tmpfs -o size=100m memory /dev/shm
mkdir -m 700 disk/runtime
mount --bind disk/runtime /tmp/kiln-$(id -u)
trap 'kiln stop >&2' EXIT
ask() { kiln compile k.hip -DN=$1 --arch gfx942 --json | tr -d '\\n'; echo; }
fill() { rm -f $1/filler; fallocate -l $(($(stat -f -c '%a*%S' $1) - $2)) $1/filler; }
ask 0
fill disk 0; ask 1
fill disk 0; ask 3
for left in $(seq 0 400000 4400000); do fill /dev/shm $left; ask 2; done
rm disk/filler /dev/shm/filler; ask 2
"""


def test_an_output_file_on_a_full_disk(kiln):
    assert kiln.spec(inline(), "-o", "/dev/null")["status"] == "ok"
    assert (
        "No space"
        in kiln.run("compile", "--spec=-", "-o/dev/full", stdin=json.dumps(inline()), code=3).stderr
    )


@pytest.mark.seeded("toolchain")
def test_a_full_disk(make_kiln, tmp_path):
    kiln = make_kiln(KILN_WORKERS="1")
    (tmp_path / "disk").mkdir()
    write(tmp_path / "k.hip", kernel())
    output = run_in_namespace(kiln, FULL_DISK, KILN_DIR=tmp_path / "disk/cache")
    first, moved, disk_full, *both_full, last = map(json.loads, output.splitlines())
    assert [result["status"] for result in (first, moved, disk_full, last)] == ["ok"] * 4
    assert "not being stored" in disk_full["notice"]
    assert reason(both_full[0]) == "io_error"
    assert {reason(result) for result in both_full if result["status"] != "ok"} == {"io_error"}


def test_sigterm_finishes_what_it_can_and_leaves_the_rest_to_the_next_daemon(make_kiln):
    kiln = make_kiln(KILN_WORKERS="2")
    daemon, scratch = kiln.stats()["pid"], scratch_of(kiln)
    with wire.connect(kiln) as connection:
        # A compile whose worker is paused outlasts the daemon's ten seconds of grace.
        endless = {"source": SLOW + ENDLESS, "arch": "gfx942"}
        pause_in_compile(kiln, connection, endless, b"/mark.h")
        connection.send(inline(), 2)
        wait_until(lambda: (s := kiln.stats())["requests"] or len(s["compiling"]) == 2, "both do")
        workers = kiln.workers()
        os.kill(daemon, signal.SIGTERM)
        finished = connection.receive()
        assert connection.receive() is None
    assert (finished.id, finished.fields["status"]) == (2, "ok")
    wait_until(lambda: not any(map(is_running, [daemon, *workers])), "all have left")
    assert not scratch.exists()
    assert kiln.spec(inline())["cache"] == "hit"


def test_a_daemon_keeps_none_of_its_clients_descriptors(kiln, tmp_path):
    reading, writing = os.pipe()
    streams = {"stdin": reading, "stdout": writing, "stderr": writing, "pass_fds": [writing]}
    write(tmp_path / "k.hip", kernel())
    command = [KILN, "compile", "k.hip", "--arch", "gfx942"]
    subprocess.run(command, env=kiln.environment(), cwd=tmp_path, check=True, **streams)
    pipe = os.readlink(f"/proc/self/fd/{writing}")
    os.close(writing)
    for process in [kiln.stats()["pid"], *kiln.workers()]:
        assert pipe not in open_files(process)
        assert Path(os.readlink(f"/proc/{process}/cwd")) != tmp_path
    with os.fdopen(reading) as output:
        assert output.read().startswith("ok: k.hip")


@pytest.mark.parametrize("starter", ["kiln stats", "kilnd --background"])
def test_a_daemon_started_with_no_standard_streams(kiln, starter):
    script = f"{BUILD}/bin/{starter} <&- >&- 2>&-"
    subprocess.run(script, shell=True, env=kiln.environment(), timeout=TIMEOUT_SECONDS)
    wait_until(lambda: " serves " in kiln.log(), "it serves")
    assert kiln.spec(inline(), KILN_AUTOSTART="0")["status"] == "ok"
    kiln.stop()
    assert [line.split()[1] for line in kiln.log().splitlines()] == ["kilnd", "stopping"]


@pytest.mark.parametrize("place", ["source", "header", "bundle", "record", "manifest"])
def test_a_pipe_where_a_file_should_be_hangs_nothing(kiln, tmp_path, place):
    pipe = tmp_path / "own" / "family" / "manifest.json"
    pipe.parent.mkdir(parents=True)
    os.mkfifo(pipe)
    spec, variables = {
        "source": ({"file": str(pipe)}, {}),
        "header": ({"source": f'#include "{pipe}"'}, {}),
        "bundle": (inline(), {"KILN_BUNDLES": pipe}),
        "record": (inline(), {"KILN_RECORD": pipe}),
        "manifest": ({"template": "family"}, {"KILN_TEMPLATE_PATH": tmp_path / "own"}),
    }[place]
    result = kiln.spec(spec, code=None, **variables)
    assert "notice" in result or result["status"] == "error"
