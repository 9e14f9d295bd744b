"""What CUDA sources commonly write, where HIP alone would refuse it or mean something else."""

import pytest

pytestmark = pytest.mark.once

KERNEL = 'extern "C" __global__ void kernel(float *x, long long *n) { %s }\n'
LAUNCHER = "void launch(float *x) { %s kernel<<<1, 1>>>(x, nullptr); }\n"
OF_A_FLOAT = [
    "rsqrt",
    "rcbrt",
    "exp10",
    "sinpi",
    "cospi",
    "erfinv",
    "erfcinv",
    "erfcx",
    "normcdf",
    "normcdfinv",
    "j0",
    "j1",
    "y0",
    "y1",
    "cyl_bessel_i0",
    "cyl_bessel_i1",
]


@pytest.fixture
def code(shared_kiln):
    """Gives a function that compiles a kernel's body and returns its instructions."""

    def instructions(body, before="", after=""):
        result = shared_kiln.spec({"name": "a.cu", "source": before + KERNEL % body + after})
        assert result["log"] == ""
        return shared_kiln.json("disasm", result["key"])["functions"]

    return instructions


@pytest.mark.core
def test_a_float_stays_a_float_in_cudas_own_functions(code):
    def calls(suffix):
        body = "".join(f"x[0] = {name}{suffix}(x[0]) * x[1];" for name in OF_A_FLOAT)
        body += f"x[2] = jn{suffix}(2, x[2]) * yn{suffix}(3, x[3]);"
        return body + f"sincos{suffix}(x[4], x + 5, x + 6); sincospi{suffix}(x[7], x + 8, x + 9);"

    assert code(calls("")) == code(calls("f"))


@pytest.mark.core
@pytest.mark.parametrize("name", ["pow", "std::pow"])
def test_a_floats_whole_power_is_a_double(code, name):
    header = "#include <cmath>\n"
    power = code(f"*x = {name}(*x, int(*n)) + 1;", header)
    assert power == code("*x = pow(double(*x), double(int(*n))) + 1;", header)


@pytest.mark.core
def test_other_numbers_still_become_doubles(code):
    assert code("*x = rsqrt(*n);") == code("*x = rsqrt(double(*n));") != code("*x = rsqrtf(*n);")


@pytest.mark.core
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("atomicMax", "float"),
        ("atomicMin", "double"),
        ("atomicSub", "float"),
        ("atomicExch", "double"),
        ("atomicAdd", "double"),
        ("atomicAdd", "size_t"),
    ],
)
def test_a_source_brings_the_atomics_that_cuda_lacks(code, name, kind):
    own = f"static __device__ void {name}({kind} *address, {kind} value) {{ *address = value; }}\n"
    assert code(f"{name}(({kind} *)x, 1);", own) == code(f"*({kind} *)x = 1;")


@pytest.mark.core
@pytest.mark.parametrize(
    ("idiom", "plain"),
    [
        ("atomicXor(n, -2);", "atomicXor((unsigned long long *)n, ~1ull);"),
        ("*n = __ffsll((unsigned long)*n);", "*n = __builtin_ffsll(*n);"),
        ("__assume(*n == 3); *x = *n;", "*x = 3;"),
    ],
)
def test_intrinsics_take_cudas_types(code, idiom, plain):
    assert code(idiom) == code(plain)


def test_device_idioms(code):
    before = "#include <cuda/atomic>\n#include <cooperative_groups.h>\n#include <cinttypes>\n"
    before += "__device__ __inline_hint__ unsigned __smid() { return 0; }\n"
    body = """
        ((volatile cuda::atomic<int> *)x)->store(__smid());
        atomicAdd_system((float4 *)x, make_float4(1, 2, 3, 4));
        cooperative_groups::synchronize(cooperative_groups::this_thread_block());
        auto grid = cooperative_groups::this_grid();
        grid.barrier_wait(grid.barrier_arrive());
        std::free(std::malloc(*n));
        std::printf("%"PRIu32, 1u);"""
    assert code(body, before, LAUNCHER % "")


def test_host_idioms(code):
    before = "#include <cub/cub.cuh>\n#include <cublas_v2.h>\n#include <nvtx3/nvToolsExt.h>\n"
    host = """
        *x = rsqrtf(*x) + normcdf(1.0) + erfinv(*x);
        static_assert(__is_same(decltype(max(*x, 1.0f)), float));
        static_assert(__is_same(decltype(min(*x, 1.0)), double));
        struct CUstream_st *stream = cudaStreamPerThread;
        cudaLaunchCooperativeKernel(kernel, 1, 1, nullptr);
        cudaThreadSetLimit(cudaLimitStackSize, 1);
        cublasDataType_t type = CUDA_R_32F;
        nvtxEventAttributes_t range = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
        range.message.ascii = "sort";
        nvtxRangePushEx(&range);
        cub::DoubleBuffer<float> keys(x, x + 1);
        cub::DeviceMergeSort::SortKeys(keys.Current(), type, stream);"""
    assert code("", before, LAUNCHER % host)
