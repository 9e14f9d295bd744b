"""Under `kiln exec`, a Python is as it was unless it imports a Triton that the hook knows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rig.kiln import BUILD

pytestmark = pytest.mark.once

HOOK = (BUILD / "share/kiln/python").resolve()
REPORT = "import sys; print(sorted(sys.modules), getattr(sys.modules.get('sitecustomize'), 'x', 0))"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def both_ways(kiln, *command, **variables):
    """Runs a command by itself and under Kiln. Returns what it printed, which must be the same."""
    environment = kiln.environment(**variables)
    plain = subprocess.run(command, env=environment, cwd=kiln.cwd, capture_output=True, text=True)
    hooked = kiln.run("exec", "--", *command, code=plain.returncode, **variables)
    assert (hooked.stdout, hooked.stderr) == (plain.stdout, plain.stderr)
    return plain.stdout


def test_a_python_without_triton_loads_the_same_modules_and_starts_no_daemon(kiln):
    assert "'os'" in both_ways(kiln, sys.executable, "-c", REPORT, PYTHONPATH=None)
    both_ways(kiln, sys.executable, "-c", "import triton", PYTHONPATH=None)
    assert not kiln.log()


@pytest.mark.parametrize("name", ["sitecustomize.py", "sitecustomize/__init__.py"])
def test_the_users_own_sitecustomize_runs_once_and_is_the_module(kiln, tmp_path, name):
    write(tmp_path / "own" / name, "print('ran', __name__); x = __file__")
    printed = both_ways(kiln, sys.executable, "-c", REPORT, PYTHONPATH=tmp_path / "own")
    assert printed.count("ran sitecustomize") == 1 and f"own/{name}" in printed


@pytest.mark.parametrize("text", ["1 / 0", "import no_such_module"])
def test_a_sitecustomize_that_fails_is_reported_as_before(kiln, tmp_path, text):
    write(tmp_path / "own/sitecustomize.py", text)
    assert both_ways(kiln, sys.executable, "-c", "print(1)", PYTHONPATH=tmp_path / "own") == "1\n"


def test_the_hook_comes_first_on_the_path_and_hides_no_package(kiln, tmp_path):
    write(tmp_path / "own/kiln.py", "mine = True")
    program = "import kiln, sys; print(kiln.mine, *sys.path[1:3])"
    for earlier in (f"{tmp_path}/own", f"{tmp_path}/own:{HOOK}"):
        done = kiln.run("exec", "--", sys.executable, "-c", program, PYTHONPATH=earlier)
        assert done.stdout == f"True {HOOK} {tmp_path}/own\n"


@pytest.mark.parametrize(
    ("version", "problem"), [("9.1.0", "knows Triton 3.3 to"), ("3.6.0", "this build lacks")]
)
def test_an_unknown_triton_is_left_alone_and_doctor_says_so(kiln, tmp_path, version, problem):
    triton = tmp_path / "site/triton/__init__.py"
    write(triton, f"__version__ = '{version}'\ndef compile(): return 'its own'")
    program = "import triton; print(triton.compile(), type(triton.__loader__).__name__)"
    settings = {
        "KILN_ROCM": "none",
        "KILN_CUDA": "none",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }

    def doctor(**more):
        listed = kiln.json("doctor", code=None, **settings, **more)["triton"]
        return [each for each in listed if each["folder"] == str(triton.parent)]

    assert doctor() == []
    [on_the_path] = doctor(PYTHONPATH=tmp_path / "site")
    assert on_the_path["version"] == version and problem in on_the_path["problem"]

    printed = both_ways(kiln, sys.executable, "-c", program, PYTHONPATH=tmp_path / "site")
    assert printed == "its own SourceFileLoader\n"
    assert doctor() == [on_the_path]
    assert "the hook steps aside" in kiln.run("doctor", code=None, **settings).stdout
    triton.unlink()
    assert doctor() == []
