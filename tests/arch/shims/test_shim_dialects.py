"""Which dialect a source gets, and what each one means."""

import numpy as np
import pytest

import emulator
from rig.kiln import CASES

KERNEL = 'extern "C" __global__ void kernel(int *x) { %s }\n'
EMPTY = KERNEL % ""
HIP = "#include <hip/hip_runtime.h>\n"
CUDA = "#include <cuda_runtime.h>\n"

pytestmark = pytest.mark.core


def either(condition):
    return f"#if {condition}\n{HIP}#else\n{CUDA}#endif\n"


def holds(condition):
    """A kernel that compiles only if the optimiser finds the condition true."""
    declaration = '__device__ void untrue() __attribute__((error("untrue")));\n'
    return declaration + KERNEL % f"if (!({condition})) untrue();"


@pytest.mark.parametrize(
    ("spec", "dialect"),
    [
        ({"name": "a.cu", "source": ""}, "cuda"),
        ({"name": "a.cuh", "source": CUDA}, "cuda"),
        ({"name": "A.CU", "source": ""}, "cuda"),
        ({"name": "a_gpu.cu.cc", "source": ""}, "cuda"),
        ({"name": "a.cu.hip", "source": ""}, "hip"),
        ({"name": "a.hip", "source": CUDA}, "hip"),
        ({"name": "a.cu", "source": HIP}, "hip"),
        ({"name": "a.cu", "source": '#include "port.h"\n', "headers": {"port.h": HIP}}, "hip"),
        ({"name": "a.cu", "source": "// " + HIP}, "cuda"),
        ({"name": "a.cu", "source": either("defined(USE_ROCM)")}, "cuda"),
        (
            {"name": "a.cu", "source": either("defined(USE_ROCM)"), "defines": {"USE_ROCM": 1}},
            "hip",
        ),
        ({"name": "a.cu", "source": either("defined(__HIP_PLATFORM_AMD__)")}, "hip"),
        ({"name": "a.cu", "source": either("defined(__HIPCC__)")}, "hip"),
        ({"name": "a.cu", "source": HIP, "dialect": "cuda"}, "cuda"),
        ({"name": "a.cu", "source": "", "dialect": "hip"}, "hip"),
    ],
)
def test_the_dialect_follows_the_name_and_the_includes(shared_kiln, spec, dialect):
    assert shared_kiln.spec({**spec, "source": spec["source"] + EMPTY})["dialect"] == dialect


def test_a_library_that_serves_both_compilers_ports_nobodys_file(shared_kiln):
    headers = {"library.h": either("defined(__HIPCC__)")}
    spec = {"name": "a.cu", "source": '#include "library.h"\n' + EMPTY, "headers": headers}
    assert shared_kiln.spec(spec)["dialect"] == "cuda"


@pytest.mark.parametrize(
    ("condition", "defines", "dialect"),
    [
        ("defined(USE_ROCM)", {}, "cuda"),
        ("defined(USE_ROCM)", {"USE_ROCM": 1}, "hip"),
        ("defined(__HIPCC__)", {}, "hip"),
    ],
)
def test_beside_such_a_library_the_files_own_guard_decides(
    shared_kiln, condition, defines, dialect
):
    headers = {"library.h": "#ifdef __HIPCC__\n#endif\n" * 30 + either("defined(__HIPCC__)")}
    source = '#include "library.h"\n' + either(condition) + EMPTY
    spec = {"name": "a.cu", "source": source, "headers": headers, "defines": defines}
    assert shared_kiln.spec(spec)["dialect"] == dialect


def test_two_guards_leave_a_warp_32_lanes(plain_kiln):
    width = np.zeros(1, np.uint32)
    code = emulator.build(plain_kiln, CASES / "quiet/two_guards.cu", "gfx942")
    emulator.launch(code, "width", [width], block=1)
    assert width == 32


@pytest.mark.parametrize(
    "choice", [["--cuda-arch", "800"], ["--", "-arch=sm_80"], ["--", "-arch=sm_75"]]
)
def test_cuda_arch_holds_in_a_ported_file(plain_kiln, choice):
    options = ["-D", "USE_ROCM", *choice]
    code = emulator.build(plain_kiln, CASES / "quiet/arch_guard.cu", "gfx942", *options)
    values = np.array([1, 2], np.float32)
    emulator.launch(code, "twice", [values], block=2)
    assert (code.result["dialect"], list(values)) == ("hip", [2, 4])


@pytest.mark.parametrize("macro", ["__HIP_PLATFORM_AMD__", "__HIPCC__", "__HIP_DEVICE_COMPILE__"])
@pytest.mark.parametrize("fields", [{}, {"dialect": "cuda"}, {"options": ["-w"]}])
def test_the_cuda_dialect_takes_a_sources_cuda_branch(shared_kiln, macro, fields):
    source = f"#ifdef {macro}\n#define WARP 64\n#else\n#define WARP 32\n#endif\n"
    spec = {"name": "a.cu", "source": source + holds("WARP == warpSize"), **fields}
    assert shared_kiln.spec(spec)["dialect"] == "cuda"


@pytest.mark.parametrize(
    ("dialect", "arch", "lanes"),
    [
        ("cuda", "gfx942", 32),
        ("cuda", "gfx1100", 32),
        ("hip", "gfx942", 64),
        ("hip", "gfx1100", 32),
    ],
)
def test_the_size_of_a_warp(shared_kiln, dialect, arch, lanes):
    source = "#include <kiln/device.h>\n" + holds(
        f"warpSize == {lanes} && KILN_WAVE_SIZE == {lanes}"
    )
    assert shared_kiln.spec({"source": source, "dialect": dialect, "arch": arch})["status"] == "ok"


@pytest.mark.parametrize(
    ("fields", "value"),
    [({}, 800), ({"cuda_arch": 700}, 700), ({"defines": {"__CUDA_ARCH__": 900}}, 900)],
)
def test_a_spec_can_set_cuda_arch(plain_kiln, fields, value):
    source = holds(f"__CUDA_ARCH__ == {value} && __CUDA_ARCH_LIST__ == {value}")
    assert plain_kiln.spec({"name": "a.cu", "source": source, **fields})["log"] == ""


def test_the_hip_dialect_has_cudas_names_and_no_cuda_arch(shared_kiln):
    body = "*x = __dp4a(*x, __ldcs(x), (int)__vadd4(*x, 1)) + __any_sync(~0ull, *x); __syncwarp();"
    source = "#ifdef __CUDA_ARCH__\n#error\n#endif\n" + KERNEL % body
    assert shared_kiln.spec({"source": source})["dialect"] == "hip"


def test_fp8_has_nvidias_bits_on_gfx942(shared_kiln):
    source = "#include <cuda_fp8.h>\n" + holds("__nv_fp8_e4m3(1.0f).__x == 0x38")
    assert shared_kiln.spec({"name": "a.cu", "source": source})["status"] == "ok"


@pytest.mark.parametrize(
    "condition",
    ["__sad(-2147483647, 9, 0) == 2147483656u", "__double2float_rz(1e300) < 1 / 0.0f"],
)
def test_intrinsics_that_hip_gets_wrong_are_replaced(shared_kiln, condition):
    assert shared_kiln.spec({"name": "a.cu", "source": holds(condition)})["status"] == "ok"
