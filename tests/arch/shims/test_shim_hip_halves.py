"""HIP's own half and bfloat16 compare, saturate and convert as CUDA's do.

The value cases hold the cuda dialect to NVIDIA's words, and these hold the hip dialect to that.
"""

import numpy as np
import pytest

import emulator
from rig.kiln import CASES

pytestmark = [pytest.mark.core, pytest.mark.once]

RELATIONS = [name + tail for name in ["eq", "ne", "lt", "le", "gt", "ge"] for tail in ["", "u"]]
INTEGERS = ["short", "ushort", "int", "uint", "ll", "ull"]
NUMBERS = [0, 0.5, 1, 1.5, -2.5, 2.75, 300, -np.inf, np.nan]


def calls(word):
    """Expressions of the pairs a and b, and the integer n."""
    for name in RELATIONS:
        yield from [f"__h{name}(a.x, b.x)", f"__h{name}2(a, b).y", f"__hb{name}2(a, b)"]
    for symbol in ["==", "<", "<=", ">", ">="]:
        yield from [f"a.x {symbol} b.x", f"a {symbol} b"]
    yield from ["a.x != b.x", "__hisnan2(a).y", "__hisinf(a.x)", "__hfma2_sat(a, b, a).x"]
    yield from [f"__h{name}_sat(a.x, b.x)" for name in ["add", "sub", "mul"]]
    for integer in INTEGERS:
        for mode in ["rn", "rz", "rd", "ru"]:
            yield from [f"__{word}2{integer}_{mode}(a.x)", f"__{integer}2{word}_{mode}(n)"]


def results(kiln, word, prelude, dialect):
    lines = "".join(f"*out++ = float({call});\n" for call in calls(word))
    source = f"""{prelude}
        extern "C" __global__ void compute(const float *numbers, float *out) {{
            unsigned t = threadIdx.x, u = threadIdx.y, n = 2049 + 301 * t + u;
            auto a = __float22{word}2_rn(make_float2(numbers[t], numbers[u]));
            auto b = __float22{word}2_rn(make_float2(numbers[u], numbers[2]));
            out += (u * blockDim.x + t) * {len(list(calls(word)))};
            {lines}
        }}"""
    code = emulator.build(kiln, {"source": source, "dialect": dialect}, "gfx942")
    out = np.zeros((len(NUMBERS) ** 2, len(list(calls(word)))), np.float32)
    emulator.launch(code, "compute", [np.float32(NUMBERS), out], block=(len(NUMBERS),) * 2)
    return out


@pytest.mark.parametrize(
    ("word", "header", "hip_prelude"),
    [
        ("half", "cuda_fp16.h", ""),
        ("half", "cuda_fp16.h", "#include <hip/hip_fp16.h>\n#include <vector>"),
        ("bfloat16", "cuda_bf16.h", "#include <hip/hip_bf16.h>"),
    ],
)
def test_both_dialects_give_the_same(plain_kiln, word, header, hip_prelude):
    in_cuda = results(plain_kiln, word, f"#include <{header}>", "cuda")
    in_hip = results(plain_kiln, word, hip_prelude, "hip")
    differs = (in_cuda != in_hip).any(axis=0)
    assert [call for call, wrong in zip(calls(word), differs, strict=True) if wrong] == []


@pytest.mark.parametrize("options", [[], ["-DUSE_ROCM"]])
def test_no_comparison_with_a_nan_holds(plain_kiln, options):
    out = np.array([-1], np.int32)
    code = emulator.build(plain_kiln, CASES / "quiet/half_nan.cu", "gfx942", *options)
    emulator.launch(code, "compare", [out], block=1)
    assert out == 0
