"""Tests of the build of `make test-oldest`, which runs a few tests of other files too."""

import re
import subprocess
from pathlib import Path

import pytest

from rig.kiln import BUILD, ROOT
from rig.servers import LOOPBACK, reserve_port
from rig.sources import kernel

pytestmark = pytest.mark.seeded("pch")

DAEMON_LIBRARIES = ["uv", "sqlite3", "crypto", "ssl", "curl", "zstd", "elf", "jansson", "hiredis"]
PROGRAM = """
import sys, kiln
assert sys.version_info[:2] == (3, 10)
print(*(kiln.compile(source=sys.argv[1], arch="gfx942").cache for _ in range(2)))
"""


def fetched_libraries(pid):
    """The names of the libraries that a process has loaded from the old set."""
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {re.search(r".*/(\w+)", line)[1] for line in lines if "/.deps/oldest-" in line}


def test_the_programs_run_on_the_old_libraries(make_kiln):
    with reserve_port() as closed:
        kiln = make_kiln(KILN_REMOTE=f"redis://{LOOPBACK}:{closed.getsockname()[1]}")
        assert kiln.spec({"source": kernel()})["status"] == "ok"
    assert fetched_libraries(kiln.stats()["pid"]) >= {f"lib{name}" for name in DAEMON_LIBRARIES}
    assert "libseccomp" in fetched_libraries(kiln.workers()[0])


def test_the_python_package_works_on_python_3_10(kiln):
    printed = subprocess.check_output(
        [ROOT / ".deps/oldest-conda/bin/python", "-B", "-c", PROGRAM, kernel()],
        env=kiln.environment(PYTHONPATH=BUILD / "python", KILN_LIBRARY=BUILD / "lib/libkiln.so"),
        text=True,
    )
    assert printed == "miss hit\n"
