"""PTX's float instructions under fast math, their cost, and the forms that are refused.

test_ptx_cases.py compares every form with NVIDIA's words under the default options.
"""

from pathlib import Path

import pytest

import emulator

pytestmark = pytest.mark.once

CASES = Path(__file__).parent / "cases"
REGISTERS = {"h": "unsigned short", "r": "unsigned", "f": "float", "l": "unsigned long long"}


def flushing_case(path, arch, option):
    is_default = (arch, option) == ("gfx942", "--use_fast_math") and not path.stem.endswith("_all")
    marks = [] if is_default else [pytest.mark.matrix]
    return pytest.param(path, arch, option, id=f"{path.stem}-{arch}{option}", marks=marks)


@pytest.mark.parametrize(
    ("path", "arch", "option"),
    [
        flushing_case(path, arch, option)
        for pattern in ["float_*denormal*.cu", "convert_*denormal*.cu", "half_conversions_kept.cu"]
        for path in sorted(CASES.glob(pattern))
        for arch, option in [("gfx942", "--use_fast_math"), ("gfx1100", "-ftz=true")]
    ],
)
def test_an_option_that_flushes_has_no_bearing_on_ptx(shared_kiln, path, arch, option):
    """nvcc's build gives the same words with --use_fast_math as without."""
    code = emulator.build(shared_kiln, path, arch, "--ptx", "approximate", "--", option)
    keeps_denormal_floats = code.descriptor("probe").rsrc1 >> 16 & 3
    assert not keeps_denormal_floats
    assert emulator.probe_words(code) == path.with_suffix(".expected").read_text().split()


def kernel(name, instruction, constraints):
    """Runs one instruction on vector registers. The first constraint is the result's."""
    result, *sources = constraints
    parameters = ", ".join(f"{REGISTERS[kind]} *p{n}" for n, kind in enumerate(constraints))
    operands = ", ".join(f"%{n}" for n in range(len(constraints)))
    inputs = ", ".join(f'"{kind}"(p{n + 1}[threadIdx.x])' for n, kind in enumerate(sources))
    statement = f'asm("{instruction} {operands};" : "={result}"(p0[threadIdx.x]) : {inputs});'
    return f'extern "C" __global__ void {name}({parameters}) {{ {statement} }}\n'


# The commonest forms in engines: their constraints, and the most vector instructions on gfx942.
COSTS = {
    "fma.rn.f16x2": ("rrrr", 1),
    "sub.f16x2": ("rrr", 1),
    "mul.f16x2": ("rrr", 1),
    "mul.rn.f16x2": ("rrr", 1),
    "cvt.rn.f16x2.f32": ("rff", 3),
    "cvt.rn.bf16x2.f32": ("rff", 11),
    "cvt.rni.sat.s8.f32": ("rf", 10),
    "ex2.approx.ftz.f32": ("ff", 1),
    "rcp.approx.ftz.f32": ("ff", 1),
    "rsqrt.approx.ftz.f32": ("ff", 1),
    "lg2.approx.ftz.f32": ("ff", 1),
    "tanh.approx.f32": ("ff", 7),
}
# These also look for denormals if the hardware flushes them.
COSTS_WITHOUT_FLUSHING = {
    "fma.rn.f32": ("ffff", 1),
    "fma.rn.f32x2": ("llll", 1),
    "fma.rn.bf16x2": ("rrrr", 25),
}


@pytest.mark.parametrize(
    ("options", "costs"),
    [([], COSTS | COSTS_WITHOUT_FLUSHING), (["--use_fast_math"], COSTS)],
    ids=["default", "fast"],
)
def test_a_common_form_takes_few_instructions(shared_kiln, options, costs):
    names = {instruction.replace(".", "_"): instruction for instruction in costs}
    source = "".join(kernel(name, form, costs[form][0]) for name, form in names.items())
    spec = {"name": "a.cu", "source": source, "ptx": "approximate", "options": options}
    functions = shared_kiln.json("disasm", shared_kiln.spec(spec)["key"])["functions"]
    for_the_address = 1
    counts = {
        names[function["symbol"]]: sum(
            line["text"].startswith("v_") for line in function["instructions"]
        )
        - for_the_address
        for function in functions
    }
    assert counts.keys() == costs.keys()
    assert {form: count for form, count in counts.items() if count > costs[form][1]} == {}


def test_a_float_fma_is_rounded_before_it_becomes_a_half(shared_kiln):
    """v_fma_mixlo_f16 may round only once on hardware, which the emulator does not show."""
    source = """#include <cuda_fp16.h>
        __global__ void k(half *out, float a, float b, float c) {
            unsigned short bits;
            asm("{ .reg .f32 q; fma.rn.f32 q, %1, %2, %3; cvt.rn.f16.f32 %0, q; }"
                : "=h"(bits) : "f"(a), "f"(b), "f"(c));
            out[0] = __ushort_as_half(bits);
            out[2] = fmaf(a, c, b);
            out[4] = __float2half(1.5f) * half(3.0f);
            out[6] = float(out[8]);
        }"""
    result = shared_kiln.spec({"name": "a.cu", "source": source})
    (function,) = shared_kiln.json("disasm", result["key"])["functions"]
    mnemonics = [line["text"].split()[0] for line in function["instructions"]]
    # The constants and the round trip take no instruction.
    assert [name for name in mnemonics if "f16" in name] == ["v_cvt_f16_f32_e32"] * 2


# ptxas rejects the first six. The others are PTX whose results no GPU at hand could confirm.
REFUSED = {
    "fma.f32": "ffff",
    "cvt.f32.s32": "fr",
    "cvt.rn.s32.f32": "rf",
    "cvt.f16.f32": "hf",
    "cvt.rn.e4m3x2.f32": "hff",
    "min.xorsign.f32": "fff",
    "fma.rn.oob.f16x2": "rrrr",
    "cvt.rs.f16x2.f32": "rffr",
}


def test_a_form_without_a_known_meaning_is_refused(shared_kiln):
    source = "".join(kernel(f"k{n}", *row) for n, row in enumerate(REFUSED.items()))
    result = shared_kiln.spec({"name": "a.cu", "source": source}, code=1)
    assert result["reason"]["class"] == "ptx_on_amd"
    assert [form for form in REFUSED if f"'{form} " not in result["log"]] == []
