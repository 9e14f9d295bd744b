"""Ways to look at a daemon from outside, and to give it a machine of its own."""

import functools
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from rig.kiln import BUILD, KILN, TIMEOUT_SECONDS
from rig.sources import kernel

UNSHARE = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
SANITIZED = BUILD.name != "build"


def inline(name="probe", **more):
    return {"source": kernel(name), "arch": "gfx942", **more}


def query(kiln, statement):
    with closing(sqlite3.connect(kiln.cache / "cache.db", isolation_level=None)) as store:
        return store.execute(statement).fetchall()


def assert_store_is_sound(kiln):
    assert query(kiln, "PRAGMA integrity_check") == [("ok",)]
    counted = query(
        kiln, "SELECT count(*), count(packed) FROM entries LEFT JOIN payloads USING (id)"
    )
    ((total,),) = query(kiln, "SELECT coalesce(sum(entries), 0) FROM counts")
    assert counted == [(total, total)]


def assert_stores_again(kiln, name="afterwards"):
    """Checks that a kernel which is compiled now is still cached after a restart."""
    assert "notice" not in kiln.spec(inline(name))
    kiln.stop()
    assert kiln.spec(inline(name))["cache"] == "hit"
    assert_store_is_sound(kiln)


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def open_files(pid):
    """Returns the target of each of a process's file descriptors."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            targets.append(os.readlink(link))
        except FileNotFoundError:
            continue
    return targets


def scratch_of(kiln):
    return Path(kiln.json("doctor", code=None, KILN_ROCM="none", KILN_CUDA="none")["scratch"])


def skip_unless_root():
    __tracebackhide__ = True  # pytest then reports the skip at the test, and not here.
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")


def skip_if_sanitized():
    __tracebackhide__ = True
    if SANITIZED:
        pytest.skip("a sanitizer keeps freed memory, so the daemon's size says nothing")


@functools.cache
def can_mount():
    trial = [*UNSHARE, "mount", "-t", "tmpfs", "trial", "/mnt"]
    return subprocess.run(trial, capture_output=True).returncode == 0


def run_in_namespace(kiln, script, **variables):
    """Runs a shell script with mounts of its own, and with the built `kiln` on its PATH.

    It skips the test where that is forbidden, as it is in many containers.
    """
    if not can_mount():
        pytest.skip("this user may not have a mount namespace")
    done = subprocess.run(
        [*UNSHARE, "sh", "-ec", script],
        cwd=kiln.cwd,
        env=kiln.environment(PATH=f"{KILN.parent}:{os.environ['PATH']}", **variables),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
