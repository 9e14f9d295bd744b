"""The benchmark and the demo run, and report what they should. No time is judged here."""

import json
import os
import subprocess
import sys

import pytest

from rig.kiln import BUILD, ROOT

pytestmark = [pytest.mark.once, pytest.mark.slow]


def test_every_suite_of_the_benchmark_reports_its_rows():
    done = subprocess.run(
        [sys.executable, "-m", "tools.bench.host", "--build", BUILD, "--quick", "--json"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["rows"]
    assert all(row["speedup"] > 0 for row in rows)
    assert {row["beside"] for row in rows} >= {
        "plain hipRTC",
        "a new hipRTC process",
        "the kernel in C++",
        "socket echo",
        "1000 entries",
        "a hipRTC loop",
        "kiln --version",
        "hipcc",
        "ccache's hit",
    }
    assert {"hit, file", "drop-in, hit"} <= {row["name"] for row in rows}


def test_the_demo_shows_compiles_hits_and_a_fallback_in_a_screenful():
    path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
    done = subprocess.run(
        [ROOT / "tools" / "demo.sh"],
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) <= 24
    for expected in ("for gfx1100: miss", "for gfx942: hit", "ptx_on_amd: ptx_float.cu:5: "):
        assert expected in done.stdout
