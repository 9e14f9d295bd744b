"""The emulator reports what it should, and its arithmetic agrees with the host's."""

import math
from fractions import Fraction

import numpy as np
import pytest

import emulator
from rig.kiln import CASES

pytestmark = [pytest.mark.once, pytest.mark.parametrize("arch", emulator.ARCHES)]

FLOAT_TYPES = {"_Float16": np.float16, "float": np.float32, "double": np.float64}


def build(kiln, arch, body, element="int", options=()):
    """Builds kernel `k` around a body, in which `x` is its array and `i` the thread's index."""
    source = f"""
        using T = {element};
        extern "C" __global__ void k(T *x) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            {body}
        }}"""
    spec = {"source": source, "name": "k.hip", "options": list(options)}
    return emulator.build(kiln, spec, arch)


def run(code, values, threads=64, **keywords):
    emulator.launch(code, "k", [values], block=threads, **keywords)
    return values


def run_on_rows(kiln, arch, expression, element, rows, options=()):
    """Works out an expression of `a`, `b` and `c` for each column of up to three rows."""
    count = len(rows[0])
    body = f"T a = x[i], b = x[i + {count}], c = x[i + 2 * {count}]; x[i] = {expression};"
    code = build(kiln, arch, body, element, options)
    return run(code, np.resize(rows, (3, count)), grid=count // 64)[0]


def rewrite(code, old, new):
    """Edits the disassembly, to make what no compiler would."""
    for function in code.program.functions.values():
        for line in function["instructions"]:
            line["text"] = line["text"].replace(old, new)
    return code


def test_another_instruction_gives_other_words(shared_kiln, arch):
    path = CASES / "values/votes.cu"
    expected = path.with_suffix(".expected").read_text().split()
    assert emulator.probe_words(emulator.build(shared_kiln, path, arch)) == expected
    changed = rewrite(emulator.build(shared_kiln, path, arch), "v_cmp_eq_u32", "v_cmp_ne_u32")
    assert emulator.probe_words(changed) != expected


@pytest.mark.parametrize(
    ("replacement", "error", "message"),
    [
        ("v_cubeid_f32 v0, v0, v0, v0", emulator.Unsupported, "unknown instruction v_cubeid_f32"),
        ("v_add_f32_e64 v0, v0, v0 mul:2", emulator.Unsupported, "unknown modifier mul"),
        ("s_mov_b32 s0, ttmp2", emulator.Unsupported, r"unknown operand ttmp2, at k\+0x"),
        ("s_nop 0", emulator.RanOffEnd, "off the end of k"),
        ("s_setpc_b64 exec", emulator.RanOffEnd, "no instruction"),
    ],
)
def test_a_bad_last_instruction_is_an_error(shared_kiln, arch, replacement, error, message):
    code = rewrite(build(shared_kiln, arch, "x[i] = 1;"), "s_endpgm", replacement)
    with pytest.raises(error, match=message):
        run(code, np.zeros(64, np.int32))


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("x[i + 1] = 1;", emulator.OutOfBounds, "write 4 bytes of global memory"),
        ("x[i] = x[i - 1];", emulator.OutOfBounds, "read 4 bytes of global memory"),
        ("__shared__ volatile T s[63]; s[i] = 1;", emulator.OutOfBounds, "LDS"),
        ("volatile T s[4]; s[i] = 1;", emulator.OutOfBounds, "scratch"),
        ("if (i == 40) __builtin_trap();", emulator.Trap, "s_trap"),
        ("while (!*(volatile T *)x);", emulator.StepLimit, "1000 steps"),
    ],
)
def test_a_faulty_kernel_is_an_error(shared_kiln, arch, body, error, message):
    with pytest.raises(error, match=message):
        run(build(shared_kiln, arch, body), np.zeros(64, np.int32), step_limit=1000)


@pytest.mark.parametrize("storage", ["__shared__ volatile", "volatile"])
def test_unset_memory_is_not_zero(shared_kiln, arch, storage):
    code = build(shared_kiln, arch, f"{storage} T unset[64]; x[i] = unset[i];")
    assert run(code, np.zeros(64, np.int32)).all()


def test_an_inactive_lane_gives_zero_to_a_shuffle(shared_kiln, arch):
    body = "int own = x[i]; if (i % 4) x[i] = __builtin_amdgcn_ds_bpermute(4 * (i ^ 1), own);"
    words = run(build(shared_kiln, arch, body), np.arange(10, 74, dtype=np.int32))
    assert words[:4].tolist() == [10, 0, 13, 12]


@pytest.mark.core
def test_a_launch_has_its_shape_arguments_variables_and_calls(shared_kiln, arch):
    source = """
        __device__ __noinline__ int twice(int n) { return 2 * n; }
        __device__ __noinline__ int negate(int n) { return -n; }
        __device__ int (*functions[])(int) = {twice, negate};
        extern "C" __global__ void k(char step, int *x, double first) {
            extern __shared__ int values[];
            int count = blockDim.x * blockDim.y * blockDim.z;
            int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
            int start = (blockIdx.y * gridDim.x + blockIdx.x) * count;
            values[own] = functions[own % 2](first + step * (start + own));
            __syncthreads();
            x[start + own] = values[count - 1 - own];
        }"""
    code = emulator.build(shared_kiln, {"source": source, "name": "k.hip"}, arch)
    x = np.zeros((6, 70), np.int32)
    arguments = [np.int8(3), x, np.float64(100)]
    emulator.launch(code, "k", arguments, block=(5, 7, 2), grid=(3, 2), dynamic_lds=280)
    values = (100 + 3 * np.arange(420)) * np.tile([2, -1], 210)
    assert np.array_equal(x, values.reshape(6, 70)[:, ::-1])


def test_the_device_librarys_scan_and_sum_agree_with_serial_sums(shared_kiln, arch):
    """AMD wrote these with DPP and swizzles, so they check which lane the emulator reads."""
    source = """
        extern "C" __device__ int __ockl_wfscan_add_i32(int, bool), __ockl_wfred_add_i32(int);
        extern "C" __global__ void k(int *x) {
            int i = threadIdx.x;
            x[i + 64] = __ockl_wfscan_add_i32(x[i], false);
            x[i + 128] = __ockl_wfred_add_i32(x[i]);
        }"""
    code = emulator.build(shared_kiln, {"source": source, "name": "k.hip"}, arch)
    assert any("_dpp" in line["text"] for line in code.program.functions["k"]["instructions"])
    words = run(code, np.arange(192, dtype=np.int32) ** 3)
    values, scans, sums = words.reshape(3, -1, code.lanes)
    assert np.array_equal(scans, values.cumsum(axis=1) - values)
    assert (sums == values.sum(axis=1, keepdims=True)).all()


INTEGER_EXPRESSIONS = {
    "a * b + c": lambda a, b, c: a * b + c,
    "a / (b | 2)": lambda a, b, c: int(Fraction(a, b | 2)),
    "a >> (b & 15)": lambda a, b, c: a >> (b & 15),
    "a << (b & 15)": lambda a, b, c: a << (b & 15),
    "(a < b ? a : b) - ~c": lambda a, b, c: min(a, b) - ~c,
    "(a >> 3 & 31) ^ ~(b | c)": lambda a, b, c: (a >> 3 & 31) ^ ~(b | c),
}


@pytest.mark.parametrize(
    ("element", "dtype"), [("short", "i2"), ("unsigned", "u4"), ("long", "i8")]
)
def test_scalar_and_vector_integers_agree_with_pythons(shared_kiln, arch, element, dtype):
    """With one thread in each thread block, the compiler chooses scalar instructions."""
    random = np.random.default_rng(1)
    operands = np.frombuffer(random.bytes(3 * 64 * np.dtype(dtype).itemsize), dtype).reshape(64, 3)
    operands = operands >> random.integers(0, 8 * operands.itemsize, (64, 3)).astype(dtype)
    exact = [[f(*row) % 2**64 for f in INTEGER_EXPRESSIONS.values()] for row in operands.tolist()]
    count = len(INTEGER_EXPRESSIONS)
    stores = "".join(f"row[{n}] = {text};" for n, text in enumerate(INTEGER_EXPRESSIONS))
    for index, threads in [("blockIdx.x", 1), ("i", 64)]:
        body = f"T *row = x + {count} * {index}, a = row[0], b = row[1], c = row[2]; {stores}"
        rows = np.pad(operands, [(0, 0), (0, count - 3)])
        run(build(shared_kiln, arch, body, element), rows, threads, grid=64 // threads)
        assert np.array_equal(rows, np.array(exact, np.uint64).astype(dtype))


def test_compare_and_swap_in_lds_has_one_winner(shared_kiln, arch):
    """CDNA and RDNA give this instruction's operands in opposite orders."""
    body = "__shared__ T s; s = 5; __syncthreads(); x[i] = atomicCAS(&s, 5, 100 + i);"
    words = run(build(shared_kiln, arch, body), np.zeros(64, np.int32))
    assert words.tolist() == [5] + [100] * 63


def test_a_register_array_takes_a_varying_index(shared_kiln, arch):
    body = """
        int r __attribute__((ext_vector_type(32)));
        for (int n = 0; n < 32; n++) r[n] = x[n];
        __syncthreads();
        r[i % 32] = -1;
        x[i] = r[i * 3 % 32];"""
    words = run(build(shared_kiln, arch, body), np.arange(100, 164, dtype=np.int32))
    assert words.tolist() == [100 + i * 3 % 32 if i % 16 else -1 for i in range(64)]


def hard_operands(dtype, rows, count):
    """Returns random floats, of which half are near zero, one or infinity."""
    random, limits = np.random.default_rng(1), np.finfo(dtype)
    unsigned, top = np.dtype(f"u{limits.bits // 8}"), 2**limits.nexp - 1
    edges = [0, 0, 1, 2, top // 2 - 1, top // 2, top // 2 + 1, top - 3, top - 2, top - 1, top]
    shape = (rows, count)
    exponents = random.choice([*edges, *[-1] * len(edges)], shape)
    exponents = np.where(exponents < 0, random.integers(0, top, shape), exponents)
    mantissas = random.integers(0, 2**limits.nmant, shape) >> random.choice([0, 0, 9, 63], shape)
    bits = (random.integers(0, 2, shape) << limits.nexp | exponents) << limits.nmant | mantissas
    return bits.astype(unsigned).view(dtype)


def assert_same_numbers(actual, expected):
    """Zeros must have the same sign, and any NaN will do for another."""
    assert list(map(repr, actual.tolist())) == list(map(repr, expected.tolist()))


@pytest.mark.parametrize("element", ["float", "double"])
def test_division_is_ieees(shared_kiln, arch, element):
    a, b = rows = hard_operands(FLOAT_TYPES[element], 2, 8192)
    with np.errstate(all="ignore"):
        assert_same_numbers(run_on_rows(shared_kiln, arch, "a / b", element, rows), a / b)


@pytest.mark.parametrize(
    ("element", "suffix"), [("_Float16", "f16"), ("float", "f"), ("double", "")]
)
def test_fma_rounds_once(shared_kiln, arch, element, suffix):
    """Each product lies halfway between two numbers, so that the tiny addend decides."""
    dtype = FLOAT_TYPES[element]
    ulp, tiny = np.finfo(dtype).eps, np.finfo(dtype).smallest_subnormal
    a = (1 + np.arange(1, 65, 2).repeat(2) * ulp).astype(dtype)
    rows = np.array([a, [1.5] * 64, [tiny, -tiny] * 32], dtype)
    results = run_on_rows(shared_kiln, arch, f"__builtin_fma{suffix}(a, b, c)", element, rows)
    for result, column in zip(results.tolist(), rows.T.tolist(), strict=True):
        a, b, c = map(Fraction, column)
        assert abs(Fraction(result) - (a * b + c)) < Fraction(float(ulp)) / 2


def test_the_descriptor_says_whether_denormals_are_flushed(shared_kiln, arch):
    rows = np.array([[1e-40, 1e-30] * 32, [1e10, 1e-10] * 32], np.float32)
    assert run_on_rows(shared_kiln, arch, "a * b", "float", rows).all()
    flushing = ["-fgpu-flush-denormals-to-zero"]
    assert not run_on_rows(shared_kiln, arch, "a * b", "float", rows, flushing).any()


@pytest.mark.parametrize("element", ["float", "double"])
def test_the_device_librarys_sine_is_near_the_hosts(shared_kiln, arch, element):
    """Large angles need the library's tables or v_trig_preop_f64."""
    rows = np.nan_to_num(hard_operands(FLOAT_TYPES[element], 1, 256), nan=1, posinf=2, neginf=3)
    results = run_on_rows(shared_kiln, arch, "sin(a)", element, rows)
    expected = np.array(list(map(math.sin, rows[0].tolist())), rows.dtype)
    np.testing.assert_array_max_ulp(results, expected, maxulp=2)
