"""A shim takes about as many vector instructions as the native spelling of the same operation.

Each file in twins/ holds both spellings of some operations. It is compiled once for each, and the
counts come from `kiln disasm`. The load and the store around an operation count on both sides.
"""

from pathlib import Path

import pytest

pytestmark = pytest.mark.once

TWINS = Path(__file__).parent / "twins"
MOST = 1.3

# These do more than their native twins, in order to give NVIDIA's bits, so each has its own ratio.
# The native fma of bf16s rounds twice.
ROUNDS_ONCE = {"bfloat162_fma": 1.6, "bfloat162_complex": 1.9}
# DPP cannot shift across rows of 16, so a native sum or scan adds in another order.
CROSSES_ROWS = {"shuffle_down_sum": 2.6, "cub_float_scan": 2.3}
# The native conversions leave a NaN's bits to the hardware.
FIXES_NANS = {"fp8x2_to_halves": 3.4, "fp4x2_from_floats": 2.7}
EXCEPTIONS = ROUNDS_ONCE | CROSSES_ROWS | FIXES_NANS


def instructions(kiln, path, arch, *arguments):
    """Gives each kernel's mnemonics, and fails if a kernel uses scratch memory."""
    result = kiln.compile(path, "--arch", arch, *arguments)
    assert [kernel["name"] for kernel in result["kernels"] if kernel["scratch_bytes"]] == []
    return {
        function["symbol"]: [line["text"].split()[0] for line in function["instructions"]]
        for function in kiln.json("disasm", result["key"])["functions"]
    }


def vector_count(mnemonics):
    return sum(name.startswith(("v_", "ds_bpermute", "ds_swizzle")) for name in mnemonics)


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("pairs", "gfx942"),
        ("lanes", "gfx942"),
        ("minifloats", "gfx950"),
        pytest.param("pairs", "gfx1100", marks=pytest.mark.matrix),
        pytest.param("lanes", "gfx1100", marks=pytest.mark.matrix),
        pytest.param("minifloats", "gfx1201", marks=pytest.mark.matrix),
    ],
)
def test_a_shim_is_about_as_short_as_its_native_twin(shared_kiln, name, arch):
    path = TWINS / f"{name}.cu"
    shims = instructions(shared_kiln, path, arch, "--dialect", "cuda")
    natives = instructions(shared_kiln, path, arch, "--dialect", "hip", "--", "-DNATIVE")
    assert shims and shims.keys() == natives.keys()
    counts = {
        kernel: (vector_count(shims[kernel]), vector_count(natives[kernel])) for kernel in shims
    }
    too_long = {
        kernel: (shim, native)
        for kernel, (shim, native) in counts.items()
        if shim > EXCEPTIONS.get(kernel, MOST) * native
    }
    assert too_long == {}


@pytest.mark.parametrize(
    ("arch", "atomic"),
    [
        ("gfx942", "global_atomic_pk_add_f16"),
        pytest.param("gfx1201", "global_atomic_pk_add_f16", marks=pytest.mark.matrix),
        ("gfx90a", "global_atomic_cmpswap"),
    ],
)
def test_a_packed_atomic_is_used_only_where_it_reaches_host_memory(shared_kiln, arch, atomic):
    source = """#include <cuda_fp16.h>
        __global__ void add(half2 *sums, half2 x) { atomicAdd(sums + threadIdx.x, x); }"""
    result = shared_kiln.spec({"source": source, "name": "a.cu", "arch": arch})
    (function,) = shared_kiln.json("disasm", result["key"])["functions"]
    mnemonics = [line["text"].split()[0] for line in function["instructions"]]
    assert [mnemonic for mnemonic in mnemonics if "atomic" in mnemonic] == [atomic]


def test_many_collectives_leave_room_for_inlining(shared_kiln):
    """LLVM stops inlining into a kernel of 1,100 basic blocks, dead ones included."""
    result = shared_kiln.compile(TWINS.parent / "values/wide_tiles.cu", "--arch", "gfx942")
    functions = shared_kiln.json("disasm", result["key"])["functions"]
    assert [function["symbol"] for function in functions] == ["probe"]
