"""CUDA gives the words that nvcc's build gave on an NVIDIA GPU.

The real compiler builds each case for AMD, and the emulator in tests/emulator/ runs the object.
"""

import re
from pathlib import Path

import numpy as np
import pytest

import emulator
from rig.kiln import CASES

pytestmark = [pytest.mark.once, pytest.mark.slow]

HERE = Path(__file__).parent
VALUES = sorted([*HERE.glob("values/*.cu"), *CASES.glob("values/*.cu")])
# These cases need clang's own headers or HIP's, which the oldest toolchain lacks.
NEED_HEADERS = ["complex_quotient", "library"]
# These cases draw a warning on purpose.
WITHOUT_RETURN = ["no_return", "no_return_reference", "switch_without_default"]
# The shims have code for each target only behind such words. A case that has none of them compiles
# the same source for both targets, so its second target is left to `make test-all`.
DEPENDS_ON_TARGET = re.compile(
    r"shfl|ballot|vote|_sync\(|[wW]arp|lane|activemask|__match|barrier|cub|cooperative|wmma"
    r"|__dp[24]a|__v[a-z]+[24]|__HIP|__CUDA"
)

over_arches = pytest.mark.parametrize("arch", emulator.ARCHES)


def value_case(path, arch):
    marks = [] if path.stem in NEED_HEADERS else [pytest.mark.core]
    if arch != emulator.ARCHES[0] and not DEPENDS_ON_TARGET.search(path.read_text()):
        marks.append(pytest.mark.matrix)
    return pytest.param(path, arch, id=f"{path.stem}-{arch}", marks=marks)


def words_of(kiln, path, arch):
    code = emulator.build(kiln, path, arch)
    assert code.result["dialect"] == "cuda"
    assert [kernel["name"] for kernel in code.result["kernels"]] == ["probe"]
    if path.stem in WITHOUT_RETURN:
        assert "does not return a value" in code.result["log"]
    else:
        assert code.result["log"] == ""
    return emulator.probe_words(code)


@pytest.mark.parametrize(
    ("path", "arch"), [value_case(path, arch) for path in VALUES for arch in emulator.ARCHES]
)
def test_the_words_are_nvidias(shared_kiln, path, arch):
    assert words_of(shared_kiln, path, arch) == path.with_suffix(".expected").read_text().split()


@pytest.mark.core
@over_arches
def test_other_collectives_agree_with_serial_arithmetic(shared_kiln, arch):
    all_29_checks = f"{2**29 - 1:08x}"
    assert words_of(shared_kiln, HERE / "collectives.cu", arch) == [all_29_checks] * 128


BFLOAT16_EXTREMES = [
    "__hmax(a.x, b.y)",
    "__hmin2(a, b).y",
    "__hmax(__hmax(a.x, b.y), a.y)",
    "fmaxf(a.x, b.y)",
    "fmaxf(__bfloat162float(a.x), __bfloat1622float2(b).y)",
    "fminf(__low2float(a), __high2float(b))",
]


@pytest.mark.core
@pytest.mark.parametrize("extreme", BFLOAT16_EXTREMES)
@over_arches
def test_an_extreme_passes_over_a_signalling_nan(shared_kiln, extreme, arch):
    """AMD's instruction passes over only a quiet NaN, so each operand must be made quiet first."""
    source = (
        "#include <cuda_bf16.h>\n"
        f"__global__ void k(float *out, nv_bfloat162 a, nv_bfloat162 b) {{ *out = {extreme}; }}\n"
    )
    code = emulator.build(shared_kiln, {"source": source, "name": "extreme.cu"}, arch)
    two_nans, two_ones = np.uint32(0x7F817F81), np.uint32(0x3F803F80)
    for operands in [(two_nans, two_ones), (two_ones, two_nans)]:
        out = np.zeros(1, np.float32)
        emulator.launch(code, "k", [out, *operands], block=1)
        assert out[0] == 1


@pytest.mark.core
@pytest.mark.parametrize("arch", ["gfx942", pytest.param("gfx1100", marks=pytest.mark.matrix)])
def test_fast_math_keeps_a_denormal_factor_of_bfloat16s(shared_kiln, arch):
    """This is how engines decode e4m3: they shift it into a bf16, and multiply by 2^120."""
    source = """#include <cuda_bf16.h>
        __global__ void k(nv_bfloat162 *out, const nv_bfloat162 *shifted, nv_bfloat162 scale) {
            nv_bfloat162 x = shifted[threadIdx.x], *mine = out + 4 * threadIdx.x;
            mine[0] = x * scale;
            mine[1] = __hfma2(scale, x, nv_bfloat162(0.0f, 0.0f));
            mine[2] = {__hmul_rn(x.x, scale.x), __hmul(scale.y, x.y)};
            mine[3] = x * x;
        }"""
    code = emulator.build(
        shared_kiln, {"source": source, "name": "a.cu"}, arch, "--", "--use_fast_math"
    )
    magnitudes = np.arange(1, 17, dtype=np.uint32)
    shifted = (magnitudes << 4 | magnitudes % 3 // 2 << 15).astype(np.uint16)
    out = np.ones((8, 4, 2), np.uint16)
    emulator.launch(code, "k", [out, shifted, np.uint32(0x7B807B80)], block=8)
    decoded = (shifted.astype(np.uint32) << 16).view(np.float32).astype(np.float64) * 2.0**120
    expected = (decoded.astype(np.float32).view(np.uint32) >> 16).reshape(8, 2).tolist()
    assert [out[:, column].tolist() for column in range(3)] == [expected] * 3
    assert not out[:, 3].any()
