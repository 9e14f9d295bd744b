"""What the files of inference engines need beyond CUDA's own API."""

import numpy as np
import pytest

import emulator
from rig.sources import kernel

pytestmark = [pytest.mark.core, pytest.mark.once]

# A library may declare this itself, as <assert.h> does not under NDEBUG. Only nvcc takes one
# declaration for both sides, so it asks which compiler it has.
OWN_ASSERT = """
#if defined(__CUDA_ARCH__) && !(defined(__clang__) && defined(__CUDA__))
#define SIDES __host__ __device__
#else
#define SIDES
#endif
extern "C" SIDES void __assert_fail(const char *, const char *, unsigned, const char *) noexcept
    __attribute__((noreturn));
"""


@pytest.mark.parametrize("first_line", ["", "#include <hip/hip_runtime.h>\n"])
@pytest.mark.parametrize("options", [["-DNDEBUG"], ["-DNDEBUG", "-arch=sm_80"]])
def test_a_library_may_declare_assert_fail(plain_kiln, first_line, options):
    body = 'if (*x) __assert_fail("*x == 0", __FILE__, __LINE__, __func__);'
    source = first_line + OWN_ASSERT + kernel(body=body)
    assert plain_kiln.spec({"source": source, "name": "a.cu", "options": options})["log"] == ""


@pytest.mark.parametrize("name", ["a.cu", "a.hip"])
@pytest.mark.parametrize("own", ["", "#define FLT_MAX 3.402823466e38f\n#include <vector>\n"])
def test_flt_max_needs_no_header(shared_kiln, name, own):
    source = own + kernel(body="static_assert(FLT_MAX > 3e38f);")
    assert shared_kiln.spec({"source": source, "name": name})["log"] == ""


@pytest.mark.parametrize("name", ["a.cu", "a.hip"])
def test_cuda_align(plain_kiln, name):
    source = "#include <cuda_fp8.h>\nstruct __CUDA_ALIGN__(32) Vector { __nv_fp8_e4m3 x[4]; };\n"
    source += kernel(body="static_assert(alignof(Vector) == 32);")
    assert plain_kiln.spec({"source": source, "name": name})["log"] == ""


@pytest.mark.parametrize(
    ("integer", "dtype"),
    [("int", np.int32), ("unsigned", np.uint32), ("long", np.int64), ("size_t", np.uint64)],
)
def test_fast_mod_div_is_exact(shared_kiln, integer, dtype):
    source = f"""
        #include <cuda/cmath>
        using Integer = {integer};
        extern "C" __global__ void divide(Integer *numbers, Integer *quotients, Integer *rests) {{
            cuda::fast_mod_div<Integer> divisor(numbers[threadIdx.y]);
            int place = threadIdx.y * blockDim.x + threadIdx.x;
            quotients[place] = numbers[threadIdx.x] / divisor;
            rests[place] = cuda::div(numbers[threadIdx.x], divisor).second;
        }}"""
    most = int(np.iinfo(dtype).max)
    edges = [
        1,
        2,
        3,
        7,
        14,
        641,
        4096,
        most // 7,
        most // 3,
        most // 2,
        most // 2 + 1,
        most // 2 + 2,
    ]
    numbers = np.array([*edges, most // 7 * 7 - 1, most - 1, most], dtype)
    quotients, rests = np.zeros((2, len(numbers), len(numbers)), dtype)
    code = emulator.build(shared_kiln, {"source": source, "name": "a.cu"}, "gfx942")
    emulator.launch(code, "divide", [numbers, quotients, rests], block=quotients.shape)
    assert (quotients == numbers // numbers[:, None]).all()
    assert (rests == numbers % numbers[:, None]).all()


def test_cub_takes_the_number_of_items_and_gives_ordered_bits(shared_kiln):
    source = """
        #include <cub/cub.cuh>
        extern "C" __global__ void scan(float *values, unsigned *ordered) {
            float items[] = {values[threadIdx.x]};
            cub::BlockScan<float, 6>().InclusiveSum<1>(items, items);
            using Traits = cub::Traits<float>;
            ordered[threadIdx.x] = Traits::TwiddleIn(__float_as_uint(items[0]));
            values[threadIdx.x] = __uint_as_float(Traits::TwiddleOut(ordered[threadIdx.x]));
        }"""
    values, ordered = np.array([-4, 1, 2, 1, 1, 2], np.float32), np.zeros(6, np.uint32)
    code = emulator.build(shared_kiln, {"source": source, "name": "a.cu"}, "gfx942")
    emulator.launch(code, "scan", [values, ordered], block=6)
    assert list(values) == [-4, -3, -1, 0, 1, 3]
    assert list(ordered) == sorted(set(ordered))


def run_words(kiln, source, count, options=(), name="a.cu"):
    words = np.zeros(count, np.int32)
    spec = {"source": source, "name": name, "options": list(options)}
    emulator.launch(emulator.build(kiln, spec, "gfx942"), "k", [words], block=1)
    return list(words)


@pytest.mark.parametrize(
    ("name", "options", "chosen"),
    [
        ("a.cu", [], [1, 80, 0, 1]),
        ("a.cu", ["-arch=sm_90a"], [1, 90, 1, 0]),
        ("a.hip", [], [1, -1, 0, 0]),
    ],
)
def test_nv_target_chooses_code(plain_kiln, name, options, chosen):
    source = """
        #include <nv/target>
        extern "C" __global__ void k(int *out) {
            NV_IF_TARGET(NV_IS_DEVICE, (int a = 1, b = 0; out[b] = a;), (this is not parsed))
            NV_IF_TARGET(NV_IS_HOST, (nor is this));
            NV_DISPATCH_TARGET(NV_PROVIDES_SM_100, (nor this),
                               NV_PROVIDES_SM_90, (out[1] = 90;),
                               NV_PROVIDES_SM_70, (int a = 80, b = 1; out[b] = a;),
                               NV_ANY_TARGET, out[1] = -1;)
            NV_DISPATCH_TARGET(NV_NO_TARGET, (nor this), NV_HAS_FEATURE_SM_90a, (out[2] = 1;))
            NV_IF_ELSE_TARGET(NV_IS_EXACTLY_SM_80, out[3] = 1;, ())
        }"""
    assert run_words(plain_kiln, source, 4, options, name) == chosen


def test_an_operator_that_nvcc_finds_ambiguous_stays_an_error(plain_kiln):
    source = """
        struct Real { __device__ Real(float); __device__ operator float() const; };
        __device__ Real operator+(Real, Real);
        __global__ void k(float *x, Real real) { *x = real + *x; }"""
    reason = plain_kiln.spec({"source": source, "name": "a.cu"}, code=1)["reason"]
    assert (reason["class"], reason["line"]) == ("compile_error", 4)
    assert "use of overloaded operator '+' is ambiguous" in reason["message"]


def test_a_choice_between_a_member_and_a_function_is_not_guessed(plain_kiln):
    source = """
        struct Fixed { __device__ operator int() const; __device__ int operator*(double) const; };
        __device__ int operator*(const Fixed &, long);
        __global__ void k(float *x, Fixed fixed) { *x = fixed * *x; }"""
    reason = plain_kiln.spec({"source": source, "name": "a.cu"}, code=1)["reason"]
    assert "use of overloaded operator '*' is ambiguous" in reason["message"]


def test_cub_decodes_runs(shared_kiln):
    source = """
        #include <cub/block/block_run_length_decode.cuh>
        extern "C" __global__ void decode(int *values, short *lengths, int *items, int *places) {
            int own[2], decoded[3], place[3], total;
            short length[2];
            cub::LoadDirectBlocked(threadIdx.x, values, own);
            cub::LoadDirectBlocked(threadIdx.x, lengths, length);
            cub::BlockRunLengthDecode<int, 40, 2, 3> runs(own, length, total);
            for (int first = 0; first < total; first += 120) {
                runs.RunLengthDecode(decoded, place, first);
                cub::StoreDirectBlocked(threadIdx.x, items + first, decoded, total - first);
                cub::StoreDirectBlocked(threadIdx.x, places + first, place, total - first);
            }
        }"""
    random = np.random.default_rng(1)
    values, lengths = random.integers(0, 999, 80, np.int32), random.integers(0, 9, 80, np.int16)
    items, places = np.zeros((2, lengths.sum()), np.int32)
    code = emulator.build(shared_kiln, {"source": source, "name": "a.cu"}, "gfx942")
    emulator.launch(code, "decode", [values, lengths, items, places], block=40)
    assert list(items) == list(np.repeat(values, lengths))
    assert list(places) == [place for length in lengths for place in range(length)]


def test_an_atomic_ref_needs_no_scratch_memory(shared_kiln):
    source = "#include <cuda/atomic>\n" + kernel(body="cuda::atomic_ref<int>(*x).fetch_add(1);")
    (compiled,) = shared_kiln.spec({"source": source, "name": "a.cu"})["kernels"]
    assert compiled["scratch_bytes"] == 0


def test_either_side_may_call_the_others_constexpr_function(plain_kiln):
    source = """
        template <class T> __device__ constexpr auto twice(T x) { return 2 * x; }
        struct Three { __host__ constexpr int times(int x) const { return 3 * x; } };
        int on_host(int x) { return twice(x); }
        extern "C" __global__ void k(int *out) { *out = Three().times(twice(*out + 1)); }"""
    assert run_words(plain_kiln, source, 1) == [6]


def test_a_kernel_may_not_call_another_host_function(plain_kiln):
    source = "// Not constexpr.\nint one() { return 1; }\n" + kernel(body="*x = one();")
    reason = plain_kiln.spec({"source": source, "name": "a.cu"}, code=1)["reason"]
    assert "reference to __host__ function 'one'" in reason["message"]
