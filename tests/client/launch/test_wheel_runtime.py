"""The HIP runtime of a PyTorch wheel, which is in a flat folder and has no version in its name."""

import shutil
import subprocess
import sys

import pytest

from rig.kiln import BUILD
from rig.stand_in import FAMILIES, PROGRAMS
from rig.toolchain import copy_toolchain

pytestmark = pytest.mark.seeded("toolchain")

STAND_IN = PROGRAMS / "lib/libamdhip64.so.7"
ITS_NEEDS = {"LD_LIBRARY_PATH": str(BUILD / "lib")}


@pytest.fixture
def wheel(kiln, tmp_path):
    folder = copy_toolchain(kiln, tmp_path / "wheel").parent
    for runtime in folder.glob("libamdhip64*"):
        runtime.unlink()
    shutil.copy(STAND_IN, folder / "libamdhip64.so")
    return folder


def verify(kiln, **variables):
    settings = {"KILN_TEMPLATE_PATH": FAMILIES, "ROCM_PATH": None} | ITS_NEEDS | variables
    return [row["passed"] for row in kiln.json("verify", "shift", "--device=hip:0", **settings)]


def test_verify_finds_it(kiln, wheel, tmp_path):
    # The tests' toolchain may have a C library of its own, which must stay off the library path.
    alone = tmp_path / "alone"
    alone.mkdir()
    shutil.copy(STAND_IN, alone / "libamdhip64.so")
    for variables in (
        {"ROCM_PATH": wheel},
        {"KILN_ROCM": wheel},
        {"KILN_ROCM": wheel / "libhiprtc.so"},
        {"LD_LIBRARY_PATH": f"{alone}:{BUILD}/lib"},
    ):
        assert set(verify(kiln, **variables)) == {True}, variables


def test_a_runtime_that_is_too_old_does_not_hide_a_later_one(kiln, wheel, tmp_path):
    (tmp_path / "libamdhip64.so").symlink_to(BUILD / "lib/libkiln-cpu.so")
    assert set(verify(kiln, ROCM_PATH=tmp_path, KILN_ROCM=wheel)) == {True}


@pytest.mark.once
@pytest.mark.parametrize("name", ["libamdhip64.so", "libamdhip64-0f2d6024.so.7"])
def test_no_second_runtime_is_loaded(tmp_path, name):
    loaded = shutil.copy(STAND_IN, tmp_path / name)
    program = f"""if True:
        import ctypes
        ctypes.CDLL("{loaded}")
        kiln = ctypes.CDLL("{BUILD}/lib/libkiln.so")
        target = ctypes.create_string_buffer(64)
        kiln.kiln_device_target(b"hip:1", target, ctypes.c_size_t(64), None)
        files = {{line.split()[-1] for line in open("/proc/self/maps") if "libamdhip64" in line}}
        print(target.value.decode(), *files)
    """
    other = {"ROCM_PATH": str(PROGRAMS)} | ITS_NEEDS
    done = subprocess.run([sys.executable, "-c", program], env=other, capture_output=True)
    assert done.stdout.decode().split() == ["gfx1100", str(loaded)], done.stderr
