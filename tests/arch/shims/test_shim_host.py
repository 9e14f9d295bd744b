"""The host half of a shimmed source really runs: the real hipcc builds it, and the CPU runs it."""

import math
import re
import subprocess
from pathlib import Path

import pytest

from rig.cc import HIPCC, hipcc
from rig.kiln import TIMEOUT_SECONDS

pytestmark = [pytest.mark.once, pytest.mark.slow]

HERE = Path(__file__).parent / "host"

over_dialects = pytest.mark.parametrize("dialect", ["cuda", "hip"])


@pytest.fixture
def build(plain_kiln, tmp_path):
    """Compiles a text to main.o. hipcc alone rejects every text here, so each gets the shims."""

    def build(text, dialect, *options, code=0):
        source = tmp_path / {"cuda": "main.cu", "hip": "main.hip"}[dialect]
        source.write_text(text)
        arguments = ["--offload-arch=gfx950", *options, "-c", source]
        return hipcc(plain_kiln, *arguments, cwd=tmp_path, code=code)

    return build


def run(folder, *command):
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def link_and_run(folder, *objects):
    run(folder, HIPCC, "--offload-arch=gfx950", "main.o", *objects, "-o", "main")
    return run(folder, "./main")


def results_in(text):
    """Reads the lines of values.cu: hashes stay text, and other results become numbers."""
    lines = re.findall(r"^(.*) ([=~]) (.*)$", text, re.MULTILINE)
    return {
        name: value if kind == "=" else [float(word) for word in value.split()]
        for name, kind, value in lines
    }


def is_close(ours, nvidias):
    if math.isnan(nvidias):
        return math.isnan(ours)
    same_sign = math.copysign(1, ours) == math.copysign(1, nvidias)
    return same_sign and math.isclose(ours, nvidias, rel_tol=1e-15)


@pytest.mark.parametrize(
    ("dialect", "level"),
    [("cuda", "-O0"), ("hip", "-O2"), pytest.param("cuda", "-O3", marks=pytest.mark.matrix)],
)
def test_host_functions_give_nvccs_values(build, tmp_path, dialect, level):
    expected = results_in((HERE / "values.expected").read_text())
    build((HERE / "values.cu").read_text(), dialect, level)
    ours = results_in(link_and_run(tmp_path))
    left_to_hips_types = 0 if dialect == "cuda" else 10
    assert len(ours) == len(expected) - left_to_hips_types > 90
    for name, value in ours.items():
        if isinstance(value, str):
            assert value == expected[name], name
        else:
            assert all(map(is_close, value, expected[name])), (name, value)
    # An engine may link with a GCC whose library lacks these routines.
    assert not re.findall(r"__(?:trunc|extend)\w+", run(tmp_path, "nm", "-u", "main.o"))


@pytest.fixture(scope="module")
def fake_runtime(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fake_runtime")
    options = ["-x", "c++", "-O0", "-D__HIP_PLATFORM_AMD__", f"-I{HIPCC.parents[1]}/include"]
    run(folder, HIPCC, *options, "-c", HERE / "fake_runtime.cpp")
    return folder / "fake_runtime.o"


DEVICES = {
    "cuda": ["warp 32 32", "capability 8.0 8.0 80"],
    "hip": ["warp 64 64", "capability 9.5 9.5 95"],
}


@over_dialects
def test_runtime_calls_reach_hip_with_cudas_meaning(build, tmp_path, fake_runtime, dialect):
    build((HERE / "runtime.cu").read_text(), dialect)
    output = link_and_run(tmp_path, fake_runtime)
    [kernel] = set(re.findall(r"_Z5probe\w+", output))
    assert f"{kernel}.kd".encode() in (tmp_path / "main").read_bytes()
    assert output.replace(kernel, "probe").splitlines() == [
        "architecture 0",
        "set probe 8 65536",
        "launch probe <<<1, 32, 16>>> 1",
        "launch probe <<<2, 64, 0>>> 2",
        "cooperative probe <<<2, 64, 0>>> 2",
        "launch probe <<<3, 96, 512>>> 3",
        "cooperative probe <<<3, 96, 512>>> 4",
        "launch probe <<<3, 96, 512>>> 5",
        "record 0x20",
        "launch probe <<<3, 96, 512>>> 6",
        "refused hipErrorInvalidConfiguration hipErrorInvalidConfiguration",
        *DEVICES[dialect],
        "kernel found 1 1",
        "shared 163840, clusters 0, version 12060",
        "driver hipErrorOutOfMemory 1 1",
        "fill 0x7f0000001008 deadbeef 4",
        "channels 16 16 0, fill 7 64",
    ]


CALLS_A_LIBRARY = """
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <cufft.h>

inline void never_called(cufftHandle plan) { cufftDestroy(plan); }
template <bool uses_blas> void start(cublasHandle_t *handle)
{
    if constexpr (uses_blas)
        cublasCreate(handle);
}
void reduce(float *x, size_t bytes)
{
    start<false>(nullptr);
    cub::DeviceReduce::Reduce(nullptr, bytes, x, x, 1, [](float a, float b) { return a + b; }, 0);
}
"""


def test_only_a_call_that_would_be_made_is_refused(build, tmp_path):
    log = build(CALLS_A_LIBRARY, "cuda", "-O0", code=1).stderr
    assert "calls cub_DeviceReduce_Reduce, for which" in log
    assert not (tmp_path / "main.o").exists()


def write_headers(folder, texts):
    """Makes small stand-ins for ROCm's libraries, which the fetched hipcc lacks."""
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


PORTED = """
#include <hip/hip_runtime.h>

using cudaLaunchConfig_t = hipLaunchConfig_t;

#include <cuda/std/type_traits>
#include <cuda_runtime.h>
#include <omp.h>
#include <thrust/complex.h>

using cudaLaunchAttribute = hipLaunchAttribute;
%s
static_assert(cudaSuccess == hipSuccess && ::cudaSuccess == 0);
static_assert(real_openmp && real_thrust && real_libhipcxx);
"""

ROCM_HEADERS = {
    "omp.h": "constexpr bool real_openmp = true;",
    "thrust/complex.h": "constexpr bool real_thrust = true;",
    "thrust/rocthrust_version.hpp": "",
    "cuda/std/type_traits": "constexpr bool real_libhipcxx = true;",
    "hip/std/type_traits": "",
}


@pytest.mark.parametrize(
    "definition",
    [
        "inline constexpr auto cudaSuccess = hipSuccess;",
        pytest.param("#define cudaSuccess hipSuccess", marks=pytest.mark.matrix),
    ],
)
def test_a_ported_project_keeps_its_own_names_and_rocms_headers(build, tmp_path, definition):
    write_headers(tmp_path / "rocm", ROCM_HEADERS)
    assert build(PORTED % definition, "hip", "-idirafter", "rocm").stderr == ""


def test_rocthrust_keeps_the_hardwares_wave_in_the_cuda_dialect(build, tmp_path):
    files = {
        "thrust/rocthrust_version.hpp": "",
        "thrust/execution_policy.h": "#pragma once\nnamespace thrust::hip { inline int par; }\n"
        "#define THRUST_NAMESPACE_BEGIN namespace thrust {\n#define THRUST_NAMESPACE_END }\n",
        "thrust/sort.h": "#include <hip/hip_runtime.h>\n#include <thrust/execution_policy.h>\n"
        "#if defined(__CUDACC__) || !defined(__HIP__)\n#error\n#endif\n"
        "static_assert(sizeof __ballot(1) == 8);\n",
    }
    write_headers(tmp_path / "rocm", files)
    source = (
        "#include <thrust/sort.h>\n#if !defined(__CUDACC__) || defined(__HIP__)\n#error\n#endif\n"
        "static_assert(sizeof __ballot(1) == 4 && sizeof thrust::cuda::par);\n"
    )
    assert build(source, "cuda", "-idirafter", "rocm").stderr == ""
