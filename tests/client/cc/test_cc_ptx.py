"""hipcc's builds translate PTX as specs do."""

import pytest

import emulator
from rig.cc import TARGET, diagnostics
from rig.kiln import CASES, ROOT

PTX_CASES = ROOT / "tests/arch/ptx/cases"


def gpu_code(project, name):
    """The object of the GPU's pass that compiled a source."""
    kiln = project.kiln
    entries = kiln.json("ls", "--arch", "gfx942")
    [key] = [entry["key"] for entry in entries if entry["status"] == "ok" and name in entry["name"]]
    shown = kiln.json("show", key)
    kiln.run("show", key, "-o", project.folder / "gpu.co")
    elf = (project.folder / "gpu.co").read_bytes()
    return emulator.CodeObject(shown, elf, kiln.json("disasm", key)["functions"])


@pytest.mark.parametrize(
    ("case", "option"),
    [
        ("fence", "-Wall"),
        ("roundings_kept", "-ffast-math"),
        pytest.param("statements", "-Wall", marks=pytest.mark.matrix),
    ],
)
def test_a_build_gives_nvidias_words(project, case, option):
    """With HIP's header, fence.cu's only fault is one that crashes the compiler."""
    source = PTX_CASES / f"{case}.cu"
    done = project.hipcc("-c", source, TARGET, "-include", "hip/hip_runtime.h", option, "-O3")
    assert done.stderr == ""
    words = emulator.probe_words(gpu_code(project, source.name))
    assert words == source.with_suffix(".expected").read_text().split()


def test_kiln_ptx_chooses_the_mode(project):
    command = ("-c", CASES / "fail/ptx_float.cu", TARGET)
    assert "KILN_PTX" in diagnostics(project.hipcc(*command, code=1)).splitlines()[-1]
    project.hipcc(*command, KILN_PTX="approximate")
    assert gpu_code(project, "ptx_float.cu").result["ptx"] == ["rcp.approx.f32"]
    misspelt = project.hipcc(*command, KILN_PTX="approx", code=1)
    assert "kiln: bad_spec: " in misspelt.stderr
    assert "KILN_PTX" in misspelt.stderr


@pytest.mark.matrix
def test_ptx_whose_braces_would_end_the_compiler_is_translated(project):
    project.write("swap.h", 'asm("{ .reg .b16 a, b; mov.b32 {a, b}, %0; }" : : "r"(n));')
    kernel = '__global__ void k(int n) {\n#include "swap.h"\n}\n'
    project.write("braces.hip", "#include <hip/hip_runtime.h>\n" + kernel)
    project.hipcc("-c", "braces.hip", TARGET)
    assert gpu_code(project, "braces.hip").result["ptx"] == ["mov.b32"]
