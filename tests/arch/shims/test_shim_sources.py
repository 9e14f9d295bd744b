"""CUDA's files, headers and host code compile for AMD as they are."""

import itertools
import re

import pytest

import emulator
from rig.kiln import BUILD, CASES, ROOT

pytestmark = pytest.mark.once

TARGETS = ["gfx942", "gfx90a", "gfx950", "gfx1201", "gfx1100"]
# test_shim_values.py runs the value cases on two targets. These few stand for them on the others.
VALUE_CASES = ["mixed_min", "two_roundings", "votes", "warp_scan"]
KERNEL = 'extern "C" __global__ void kernel(float *x) { *x = 1; }\n'
LAUNCHER = "void launch(float *x) { kernel<<<1, 1>>>(x); }\n"


def public_headers():
    """Returns the shims that a source includes by CUDA's or a library's name."""
    folders = [ROOT / "arch/shims", BUILD / "gen/shims"]
    names = {
        str(path.relative_to(top)) for top in folders for path in top.rglob("*") if path.is_file()
    }
    return sorted(name for name in names if not name.startswith("kiln/") and name != "names.txt")


def including(headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def kernel_names(result):
    return sorted(kernel["name"] for kernel in result["kernels"])


def unchanged_cases():
    """Each CUDA file is compiled for the first and the last target, and by test-all for all."""
    for path, arch in itertools.product(sorted(CASES.glob("cuda/*.cu")), TARGETS):
        marks = [] if arch in (TARGETS[0], TARGETS[-1]) else [pytest.mark.matrix]
        yield pytest.param(path, arch, id=f"{path.name}-{arch}", marks=marks)
    for name, arch in itertools.product(VALUE_CASES, TARGETS):
        if arch not in emulator.ARCHES:
            yield pytest.param(CASES / f"values/{name}.cu", arch, id=f"{name}.cu-{arch}")


@pytest.mark.parametrize(("path", "arch"), list(unchanged_cases()))
def test_the_cases_compile_unchanged(plain_kiln, path, arch):
    result = plain_kiln.compile(path, "--arch", arch)
    assert (result["status"], result["dialect"], result["log"]) == ("ok", "cuda", "")
    assert len(result["kernels"]) == 1


@pytest.mark.core
@pytest.mark.parametrize("name", ["bf16_groups", "std_headers"])
def test_device_code_needs_no_headers_of_hips(plain_kiln, name):
    assert plain_kiln.compile(CASES / f"cuda/{name}.cu", "--arch", "gfx942")["status"] == "ok"


@pytest.mark.core
@pytest.mark.parametrize("case", ["cuda/func_attribute.cu", "bench/with_host_code.hip"])
def test_host_code_compiles_or_the_missing_headers_are_named(plain_kiln, case):
    has_headers = plain_kiln.json("doctor", code=None)["toolchain"]["include_dir"]
    result = plain_kiln.compile(CASES / case, "--arch", "gfx942", code=0 if has_headers else 1)
    if not has_headers:
        assert result["reason"]["class"] == "missing_header"
        assert "hip/hip_runtime.h" in result["reason"]["message"]


def test_kernels_that_only_host_code_names_are_listed_readably(plain_kiln):
    source = """
        #include <vector>
        namespace { template <class T, int N> __global__ void hidden(T *x) { *x = N; } }
        namespace outer { static __global__ void inner(int *) {} }
        int main() {
            std::vector<float *> buffers(1);
            cudaMalloc(&buffers[0], 4);
            hidden<float, 3><<<1, 1>>>(buffers[0]);
            cudaLaunchConfig_t config = {};
            cudaLaunchKernelEx(&config, hidden<int, 4>, nullptr);
            outer::inner<<<1, 1>>>(nullptr);
        }"""
    result = plain_kiln.spec({"source": source, "name": "a.cu"})
    assert kernel_names(result) == ["hidden<float, 3>", "hidden<int, 4>", "outer::inner"]


@pytest.mark.parametrize("dialect", ["cuda", "hip"])
def test_all_headers_go_together(plain_kiln, dialect):
    source = including(public_headers()) + KERNEL + LAUNCHER
    options = ["-std=c++20", "-Wall", "-Wextra"]
    result = plain_kiln.spec({"source": source, "dialect": dialect, "options": options})
    assert result["log"] == ""


def test_every_alias_leads_to_a_name_that_hip_has(plain_kiln):
    text = "".join(path.read_text() for path in BUILD.glob("gen/shims/kiln/names/*.h"))
    aliases = re.findall(r"^#define (\w+) (?:hip|HIP|make_hip)\w+$", text, re.MULTILINE)
    assert len(aliases) > 500
    # A name of HIP's is a macro, or something that a using-declaration finds.
    targets = dict(re.findall(r"^#define (\w+) (\w+)$", text, re.MULTILINE))
    checks = [f"#ifndef {targets[name]}\nusing ::{name};\n#endif\n" for name in aliases]
    source = including(["cuda.h", "math_constants.h"]) + f"namespace all {{\n{''.join(checks)}}}\n"
    assert plain_kiln.spec({"source": source + KERNEL + LAUNCHER, "name": "a.cu"})["status"] == "ok"


@pytest.mark.core
@pytest.mark.parametrize("name", ["a.cu", "a.hip"])
def test_the_usual_headers_work_in_device_code(plain_kiln, name):
    headers = ["algorithm", "array", "cassert", "cfloat", "climits", "cmath", "cstdint", "cstdio"]
    headers += [
        "limits",
        "type_traits",
        "utility",
        "cuda_fp16.h",
        "cuda_bf16.h",
        "math_constants.h",
    ]
    source = (
        including(headers)
        + """
        extern "C" __global__ void kernel(float *x, __half *h, __nv_bfloat16 *b, uint64_t n) {
            std::array<float, 2> ends = {FLT_MIN, std::numeric_limits<float>::max()};
            assert(n < INT_MAX);
            *x = std::min(std::sqrt(*x), ends[1]) + __tanhf(*x) + CUDART_PI_F + (*x == INFINITY);
            *h = __hadd(*h, __float2half(__bfloat162float(*b)));
            printf("%f", *x);
        }"""
    )
    assert kernel_names(plain_kiln.spec({"source": source, "name": name})) == ["kernel"]


@pytest.mark.core
def test_hips_headers_need_no_include_folder(plain_kiln):
    headers = [
        "hip/hip_runtime.h",
        "hip/hip_fp16.h",
        "hip/hip_bf16.h",
        "hip/hip_cooperative_groups.h",
    ]
    kernel = "__global__ void kernel(__half *h, __hip_bfloat16 *b) { *h = __bfloat162float(*b); }"
    assert kernel_names(plain_kiln.spec({"source": including(headers) + kernel})) == ["kernel"]


def test_host_code_may_use_the_driver_api_graphs_and_libraries(plain_kiln):
    source = (
        including(["cuda.h", "cublas_v2.h", "curand.h", "cufft.h"])
        + KERNEL
        + """
        const char *describe(CUresult) { return "driver"; }
        const char *describe(cudaError_t error) { return cudaGetErrorString(error); }
        void host(cublasHandle_t blas, curandGenerator_t generator, cufftHandle plan, float *x) {
            cudaDeviceProp properties;
            cudaFuncAttributes attributes;
            cudaFuncGetAttributes(&attributes, kernel);
            cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferL1);
            cudaKernelNodeParams node = {};
            node.gridDim = node.blockDim = dim3(properties.warpSize);
            describe(cuInit(0)), describe(cudaGetDeviceProperties(&properties, 0));
            if (cublasSscal(blas, 1, x, x, 1) == CUBLAS_STATUS_SUCCESS)
                curandGenerateUniform(generator, x, 1), cufftExecR2C(plan, x, (cufftComplex *)x);
        }"""
    )
    assert kernel_names(plain_kiln.spec({"source": source, "name": "a.cu"})) == ["kernel"]


def test_textures_and_surfaces_take_cudas_vectors(plain_kiln):
    source = """
        __global__ void kernel(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
            float4 texel = tex2D<float4>(texture, 0.5f, tex1Dfetch<float>(texture, 1));
            surf2Dwrite(make_uchar4(texel.x, 0, 0, 0), surface, 0, 0);
        }"""
    assert plain_kiln.spec({"source": source, "name": "a.cu", "arch": "gfx1100"})["status"] == "ok"


def test_what_nvcc_lets_pass_compiles(plain_kiln):
    source = """
        __global__ void kernel(float4 *x, size_t n) {
            register int narrowed[] = {n};
            *x = {narrowed[0]};
        }"""
    assert plain_kiln.spec({"source": source, "name": "a.cu"})["log"] == ""


@pytest.mark.core
def test_the_toolkits_include_folder_does_not_hide_the_shims(plain_kiln, tmp_path):
    for header in ["cuda_fp16.h", "cuda_occupancy.h"]:
        (tmp_path / header).write_text("#error NVIDIA's own header\n")
    spec = {"source": including(["cuda_fp16.h"]) + KERNEL, "name": "a.cu"}
    assert plain_kiln.spec({**spec, "include_dirs": [str(tmp_path)]})["status"] == "ok"
