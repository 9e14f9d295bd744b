"""The device libraries that HIP_DEVICE_LIB_PATH names."""

import shutil

import pytest

from rig.hiprtc import Callers

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SINE = {"source": "__global__ void k(float *x) { *x = sinf(*x); }"}


@pytest.fixture
def callers(kiln):
    return Callers(kiln)


@pytest.fixture
def folder(kiln, callers):
    """A copy of comgr's own libraries, which it leaves on the disk when it saves its files."""
    callers.build({"source": " "}, drop_in=False, AMD_COMGR_SAVE_TEMPS=1)
    return next(kiln.cwd.glob("comgr-*/rocm/amdgcn/bitcode"))


def build(callers, folder, **options):
    (outcome,) = callers.build(SINE, HIP_DEVICE_LIB_PATH=folder, **options)
    return outcome


def swap(first, second):
    contents = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(contents)


def test_comgrs_own_are_served_as_if_unnamed_and_others_by_their_contents(kiln, callers, folder):
    (plain,) = callers.build(SINE)
    assert build(callers, folder, KILN_FROZEN=1) == plain

    swap(folder / "oclc_finite_only_on.bc", folder / "oclc_finite_only_off.bc")
    swapped = build(callers, folder)
    assert plain["code"] != swapped["code"] == build(callers, folder, drop_in=False)["code"]
    copy = shutil.copytree(folder, kiln.cwd / "copy")
    assert build(callers, f"{copy}/", KILN_FROZEN=1) == swapped

    # clang needs this file to be there, though it never reads it for this target.
    (copy / "oclc_wavefrontsize64_off.bc").unlink()
    assert build(callers, copy)["status"] == 6
    assert kiln.stats()["hiprtc"]["passed"] == 0


CHANGES = {
    "removed": lambda folder: (folder / "oclc_wavefrontsize64_off.bc").unlink(),
    "shadowed": lambda folder: (folder / "ocml.amdgcn.bc").write_text("no bitcode"),
    "cut": lambda folder: (folder / "ocml.bc").write_bytes((folder / "ocml.bc").read_bytes()[:999]),
    "renamed": lambda folder: (folder / "oclc_isa_version_942.bc").rename(
        folder / "oclc_isa_version_943.bc"
    ),
    "swapped": lambda folder: swap(folder / "ockl.bc", folder / "hip.bc"),
    "gone": shutil.rmtree,
}


@pytest.mark.matrix
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_in_the_folder_is_never_a_hit(kiln, callers, folder, change):
    assert build(callers, folder)["status"] == 0
    CHANGES[change](folder)
    served, real = build(callers, folder), build(callers, folder, drop_in=False)
    assert (served["status"], served["code"]) == (real["status"], real["code"])
    assert kiln.stats()["hiprtc"]["hits"] == 0


@pytest.mark.matrix
def test_a_process_notices_a_change_between_two_compiles(callers, folder):
    script = """
import os
from binding import Program
for name in "ocml.bc", "ockl.bc":
    program = Program("__global__ void k(float *x) { *x = sinf(*x); }")
    print(program.compile("--offload-arch=gfx942"))
    os.remove(os.path.join(os.environ["HIP_DEVICE_LIB_PATH"], name))
"""
    assert callers.python("-c", script, HIP_DEVICE_LIB_PATH=folder).stdout.split() == [b"0", b"6"]
