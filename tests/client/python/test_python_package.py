"""The Python package, always in an interpreter of its own, since it loads libkiln."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rig.kiln import BUILD, ROOT
from rig.python import python, run_scenarios
from rig.stand_in import ON_STAND_IN

pytestmark = pytest.mark.seeded("pch")

PACKAGE = ROOT / "client/python"


@pytest.mark.parametrize("name", ["package", "devices", "gates", "verification", "torch_stand_in"])
def test_scenarios(make_kiln, name):
    run_scenarios(make_kiln(**ON_STAND_IN), name)


def test_the_example(kiln):
    printed = python(kiln, ROOT / "docs/examples/modulate.py")
    assert float(printed.removeprefix("largest error:")) < 1e-5


@pytest.mark.once
@pytest.mark.parametrize("how", [[], pytest.param(["--editable"], marks=pytest.mark.matrix)])
def test_pip_installs_it_offline_and_it_finds_the_build(kiln, tmp_path, how):
    tree, environment = tmp_path / "a tree", tmp_path / "environment"
    shutil.copytree(PACKAGE, tree / "client/python")
    (tree / "build").symlink_to(BUILD)
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", environment],
        check=True,
    )
    interpreter = environment / "bin/python"
    pip = [interpreter, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, *how, tree / "client/python"], check=True)

    program = "import kiln; print(kiln.device_target('cpu'), kiln.__file__)"
    bare = {"interpreter": interpreter, "PYTHONPATH": None, "KILN_LIBRARY": None}
    target, path = python(kiln, "-c", program, **bare).strip().split(maxsplit=1)
    assert target == "cpu"
    assert Path(path).is_relative_to(tree if how else environment)
    assert Path(path).with_name("py.typed").exists()


def test_a_missing_library_is_reported_at_first_use(kiln):
    program = "import kiln\ntry: kiln.compile()\nexcept kiln.Error as error: print(error)"
    printed = python(kiln, "-c", program, KILN_LIBRARY="/nowhere/libkiln.so")
    assert re.match("io_error: cannot load libkiln .*/nowhere.*set KILN_LIBRARY", printed)
