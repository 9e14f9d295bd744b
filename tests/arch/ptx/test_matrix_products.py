"""mma and nvcuda::wmma run on the matrix unit, in few instructions, in blocks of any size.

The cases in cases/ and ../shims/values/ check their numbers against NVIDIA's.
"""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import emulator

pytestmark = pytest.mark.once

HERE = Path(__file__).parent
TILES = HERE.parent / "shims" / "values" / "matrix_tiles.cu"
MATRIX = re.compile(r"v_(mfma|wmma)_")
VECTOR = re.compile(r"v_(?!mfma|wmma)|ds_")

over_arches = pytest.mark.parametrize("arch", emulator.ARCHES)

# The matrix instructions that f16, bf16, tf32 and s8 use. gfx90a widens halves to keep subnormals.
CDNA_3 = [r"mfma_f32_\w+_f16", r"mfma_f32_\w+_bf16", "mfma_f32_16x16x4_f32", r"mfma_i32_\w+_i8"]
RDNA = [f"wmma_{name}" for name in ("f32_16x16x16_f16", *["f32_16x16x16_bf16"] * 2, r"i32_\w+_iu8")]
UNITS = {
    "gfx90a": [*["mfma_f32_16x16x4f32"] * 3, "mfma_i32_16x16x16i8"],
    "gfx942": CDNA_3,
    "gfx950": CDNA_3,
    "gfx1030": [None] * 4,
    "gfx1100": RDNA,
    "gfx1201": RDNA,
}


@pytest.fixture(scope="module")
def build(shared_kiln):
    return functools.cache(lambda path, arch: emulator.build(shared_kiln, path, arch))


def instructions_of(function):
    return [line["text"] for line in function["instructions"]]


@pytest.mark.parametrize(
    "arch",
    [
        pytest.param(
            arch, marks=pytest.mark.core if arch in emulator.ARCHES else pytest.mark.matrix
        )
        for arch in UNITS
    ],
)
def test_each_type_uses_the_matrix_unit_and_no_scratch(shared_kiln, arch):
    result = shared_kiln.compile(HERE / "products.cu", "--arch", arch)
    assert [kernel["scratch_bytes"] for kernel in result["kernels"]] == [0] * 8
    functions = shared_kiln.json("disasm", result["key"])["functions"]
    code = {function["symbol"]: instructions_of(function) for function in functions}
    for element, unit in zip(["f16", "bf16", "tf32", "s8"], UNITS[arch], strict=True):
        for kernel in (f"mma_{element}", f"wmma_{element}"):
            used = [text.split()[0] for text in code[kernel] if MATRIX.match(text)]
            assert bool(used) == bool(unit), kernel
            assert all(re.fullmatch(f"v_{unit}", name) for name in used), kernel


def instructions_reached(code, kernel, arguments, block, grid=1):
    """Launches a kernel. The emulator decodes each instruction when it first reaches it."""
    code.program.decoded.clear()
    emulator.launch(code, kernel, arguments, block, grid)
    places = map(code.program.places.get, code.program.decoded)
    return [function["instructions"][index]["text"] for function, index in places]


# The counts are for a whole wave's way through the kernel, with its addresses. By shuffles and
# plain arithmetic, wmma_f16 takes 225 instructions on gfx942 and 188 on gfx1100.
@pytest.mark.parametrize(
    ("arch", "kernel", "matrix_count", "most_others"),
    [
        ("gfx942", "wmma_f16", 8, 22),
        ("gfx942", "wmma_bf16", 8, 22),
        ("gfx942", "wmma_s8", 8, 22),
        ("gfx942", "mma_f16", 2, 40),
        ("gfx1100", "wmma_f16", 1, 46),
        ("gfx1100", "mma_f16", 1, 62),
    ],
)
def test_a_product_takes_few_vector_and_lds_instructions(
    build, arch, kernel, matrix_count, most_others
):
    code, arrays = build(HERE / "products.cu", arch), list(np.zeros((3, 256), np.uint32))
    reached = instructions_reached(code, kernel, arrays, code.lanes)
    assert len(list(filter(MATRIX.match, reached))) == matrix_count
    assert len(list(filter(VECTOR.match, reached))) <= most_others


@over_arches
@pytest.mark.parametrize("threads", [32, 96])
def test_wmma_is_right_where_a_wave_has_only_one_warp(build, arch, threads):
    code, words = build(TILES, arch), np.zeros(threads, np.uint32)
    assert any(map(MATRIX.match, instructions_reached(code, "probe", [words], threads)))
    expected = TILES.with_suffix(".expected").read_text().split()[:threads]
    assert [f"{word:08x}" for word in words] == expected


def with_operands(body):
    source = f"""
        #include <mma.h>
        using namespace nvcuda::wmma;
        using A = fragment<matrix_a, 16, 16, 16, __half, row_major>;
        using B = fragment<matrix_b, 16, 16, 16, __half, col_major>;
        using Words = unsigned[8];
        extern "C" __global__ void look(void *out, const __half *matrix) {{ {body} }}"""
    return {"source": source, "name": "look.cu"}


def first_by_default(first, *others):
    """Leaves all cases but the first to `make test-all`. A case is a value or a tuple of them."""
    cases = [case if isinstance(case, tuple) else (case,) for case in others]
    return [first, *(pytest.param(*case, marks=pytest.mark.matrix) for case in cases)]


@pytest.mark.parametrize(
    "look",
    first_by_default(
        "word = ((Words &)b)[1]",
        "word = ((unsigned *)b.x)[1]",
        "word = ((unsigned *)&b)[1]",
        "union { B tile; Words words; } both = {b}; word = both.words[1]",
        "struct Bits { Words words; }; word = __builtin_bit_cast(Bits, b).words[1]",
        "B all[2] = {b, b}; word = ((unsigned *)all)[9]",
    ),
)
def test_a_source_that_looks_into_an_operand_sees_nvidias_layout(shared_kiln, look):
    body = f"""B b; load_matrix_sync(b, matrix, 16); unsigned word; {look};
               ((unsigned *)out)[threadIdx.x] = word;"""
    code, out = emulator.build(shared_kiln, with_operands(body), "gfx942"), np.zeros(32, np.uint32)
    emulator.launch(code, "look", [out, np.arange(128, dtype=np.uint32)], block=32)
    assert out.tolist() == [lane // 4 * 8 + 4 + lane % 4 for lane in range(32)]


# Each change clears a part of a[0]. On NVIDIA, word 1 has the first 8 columns of the last 8 rows.
@over_arches
@pytest.mark.parametrize(
    ("change", "cleared"),
    first_by_default(
        ("((Words &)a[0])[1] = ((Words &)a[1])[1]", np.s_[8:, :8]),
        ("((Words &)a[0])[1] = 0", np.s_[8:, :8]),
        ("((uint4 *)a)[0] = ((uint4 *)a)[2], ((uint4 *)a)[1] = ((uint4 *)a)[3]", np.s_[:]),
        ("struct Bits { Words w; }; A b; (Bits &)b = (Bits &)a[1]; a[0] = b", np.s_[:]),
    ),
)
def test_an_operand_that_is_changed_through_a_cast_is_multiplied(
    shared_kiln, arch, change, cleared
):
    body = f"""A a[2]; B b; fragment<accumulator, 16, 16, 16, float> sums; fill_fragment(sums, 0);
               load_matrix_sync(a[0], matrix, 16); load_matrix_sync(a[1], matrix + 256, 16);
               load_matrix_sync(b, matrix, 16); {{ {change}; }} mma_sync(sums, a[0], b, sums);
               store_matrix_sync((float *)out, sums, 16, mem_row_major);"""
    matrices, out = np.zeros((2, 16, 16), np.float16), np.zeros((16, 16), np.float32)
    matrices[0] = np.random.default_rng(0).integers(9, size=(16, 16))
    changed = matrices[0].copy()
    changed[cleared] = 0
    code = emulator.build(shared_kiln, with_operands(body), arch)
    emulator.launch(code, "look", [out, matrices], block=32)
    assert (out == changed @ matrices[0].T).all()


@over_arches
def test_operands_that_are_only_loaded_copied_and_multiplied_keep_the_fast_layout(
    shared_kiln, arch
):
    body = """
        A a[2][2]; B b; fragment<accumulator, 16, 16, 16, float> sums; fill_fragment(sums, 0);
        for (int i = 0; i < 2; i++) load_matrix_sync(a[0][i], matrix + i * 256, 16);
        for (int step = 1; step < gridDim.y; step++) {
            for (int i = 0; i < 2; i++) load_matrix_sync(a[1][i], matrix + (step + i) * 256, 16);
            load_matrix_sync(b, matrix + step, 16);
            for (int i = 0; i < 2; i++) { mma_sync(sums, a[0][i], b, sums); a[0][i] = a[1][i]; }
        }
        store_matrix_sync((float *)out, sums, 16, mem_row_major);"""
    result = shared_kiln.spec(with_operands(body), "--arch", arch)
    assert [kernel["scratch_bytes"] for kernel in result["kernels"]] == [0]
    assert "KILN_OPEN_FRAGMENTS" not in shared_kiln.run("show", result["key"], "--source").stdout


def pack_nibbles(nibbles):
    in_order = nibbles.reshape(len(nibbles), -1, 8)[..., [0, 2, 4, 6, 1, 3, 5, 7]]
    return (in_order << np.arange(0, 32, 4)).sum(axis=2).astype(np.uint32)


@over_arches
@pytest.mark.parametrize("threads", [32, 64, 96, 128])
def test_a_gemm_on_weights_of_four_bits_agrees_with_numpy(build, arch, threads):
    """The columns fill five warps, so in some blocks a warp works after its neighbour returned."""
    rows, columns, depth = 32, 80, 96
    random = np.random.default_rng(threads)
    activations = random.standard_normal((rows, depth)).astype(np.float16)
    nibbles = random.integers(16, size=(depth, columns))
    scales = random.uniform(0.01, 1, (depth // 32, columns)).astype(np.float16)
    weights = (nibbles - 8).astype(np.float16) * scales.repeat(32, axis=0)

    code, out = build(HERE / "quantized_gemm.cu", arch), np.full((rows, columns), np.nan, "f4")
    arguments = [out, activations, pack_nibbles(nibbles), scales, *np.int32([columns, depth])]
    grid = -(-columns * 2 // threads), rows // 16
    reached = instructions_reached(code, "gemm", arguments, threads, grid)
    assert any(map(MATRIX.match, reached)) == (threads >= code.lanes)
    assert np.abs(out - activations.astype("f8") @ weights.astype("f8")).max() <= 1e-4
