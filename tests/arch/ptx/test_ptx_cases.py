"""Translated PTX gives the words that nvcc's build gave on an NVIDIA GPU.

The real compiler builds each case for AMD, and the emulator in tests/emulator/ runs the object.
"""

from pathlib import Path

import pytest

import emulator

pytestmark = [pytest.mark.once, pytest.mark.slow]

CASES = sorted(Path(__file__).parent.glob("cases/*.cu"))
# These short cases also run for the second target and on the oldest toolchain by default.
SMOKE = ["bits", "blocks", "fence", "matrix", "memory", "statements"]


def case(path, arch):
    if path.stem in SMOKE:
        marks = [pytest.mark.core]
    elif arch == emulator.ARCHES[0] and not path.stem.endswith("_all"):
        marks = []
    else:
        marks = [pytest.mark.matrix]
    return pytest.param(path, arch, id=f"{path.stem}-{arch}", marks=marks)


@pytest.mark.parametrize(
    ("path", "arch"), [case(path, arch) for path in CASES for arch in emulator.ARCHES]
)
def test_the_words_are_nvidias(shared_kiln, path, arch):
    mode = "approximate" if "approx" in path.stem else "exact"
    code = emulator.build(shared_kiln, path, arch, "--ptx", mode)
    assert code.result["log"] == ""
    assert emulator.probe_words(code) == path.with_suffix(".expected").read_text().split()


@pytest.mark.matrix
@pytest.mark.parametrize("arch", ["gfx90a", "gfx950", "gfx1030", "gfx1201"])
@pytest.mark.parametrize(
    "name",
    ["integers", "bit_operations", "accesses", "warp", "atomics", "atomics_pairs", "atomics_wide"],
)
def test_every_form_compiles_for_the_targets_without_an_emulator(shared_kiln, name, arch):
    path = Path(__file__).parent / f"cases/{name}_all.cu"
    assert shared_kiln.compile(path, "--arch", arch)["log"] == ""
