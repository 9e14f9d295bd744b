"""A failure gives the user's place, and says what to do or where it would work."""

import re

import pytest

from rig.kiln import CASES, ROOT

KERNEL = 'extern "C" __global__ void kernel(float *x, int n) {\n%s\n}\n'
PREFETCH = """inline __device__ void prefetch(float *x) {
    asm volatile("prefetch.global.L2 [%0];" :: "l"(x));
}
"""


def failure(kiln, body, before="", **fields):
    return kiln.spec({"name": "a.cu", "source": before + KERNEL % body, **fields}, code=1)["reason"]


def targets(reason):
    return set(reason["message"].partition("targets that have it: ")[2].split(", "))


@pytest.mark.core
@pytest.mark.parametrize(
    ("case", "instruction", "portable"),
    [("ptx_float", "rcp.approx.f32", "kiln_rcp_approx"), ("ptx_integer", "mov.u32", "kiln_lane")],
)
def test_ptx_is_placed_and_quoted_with_its_substitute(shared_kiln, case, instruction, portable):
    path = CASES / f"fail/{case}.cu"
    reason = shared_kiln.compile(path, "--arch", "gfx942", "--ptx", "refuse", code=1)["reason"]
    assert (reason["class"], reason["file"], reason["line"]) == ("ptx_on_amd", str(path), 5)
    assert instruction in reason["message"]
    assert f"use {portable} from <kiln/device.h>" in reason["message"]


@pytest.mark.core
@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (
            r'asm volatile("{\n\t.reg .pred p;\n\tsetp.ne.b32 p, %0, 0;\n}" :: "r"(n));',
            "setp.ne.b32",
        ),
        ('asm("mov.u32 %0, %laneid;" : "=r"(n)); *x = n;', "kiln_lane"),
        ('asm volatile("bar.sync 1, 64;");', "kiln_barrier"),
        (r'asm("cvt.rni.sat.s8.f32 %0, %1;\n" : "=r"(n) : "f"(*x));', "%1;'; use __float2int_rn"),
        ('asm volatile("exit;");', "'exit;'"),
        (
            '__asm__ __volatile__("cp.async.cg.shared.global " "[0], [%0], 16;" :: "l"(x));',
            "kiln_copy",
        ),
        ('__asm__("ex2.approx.f32 %0, %0;" : "+f"(*x));', "PTX"),
    ],
)
def test_refused_ptx_in_its_many_forms(shared_kiln, statement, words):
    reason = failure(shared_kiln, statement, ptx="refuse")
    assert (reason["class"], reason["line"]) == ("ptx_on_amd", 2)
    assert words in reason["message"]


def test_every_substitute_exists():
    advice = (ROOT / "arch/ptx/advice.c").read_text()
    headers = "".join(path.read_text() for path in ROOT.glob("arch/shims/kiln/**/*.h"))
    names = set(re.findall(r"\bkiln_\w+", advice))
    assert len(names) > 10
    assert names <= set(re.findall(r"\bkiln_\w+", headers))


@pytest.mark.core
def test_ptx_in_a_header_fails_only_the_kernel_that_reaches_it(shared_kiln):
    barriers = 'asm volatile("" ::: "memory"); asm("" : "+r"(n));'
    fields = {"headers": {"tools.h": PREFETCH}, "ptx": "refuse"}
    source = '#include "tools.h"\n' + KERNEL % barriers
    assert shared_kiln.spec({"name": "a.cu", "source": source, **fields})["status"] == "ok"
    reason = failure(shared_kiln, "prefetch(x);", '#include "tools.h"\n', **fields)
    assert (reason["class"], reason["file"], reason["line"]) == ("ptx_on_amd", "tools.h", 2)
    assert "prefetch.global.L2" in reason["message"]


@pytest.mark.core
@pytest.mark.parametrize(
    ("case", "kind", "words"),
    [("exec_mask", "unsupported_asm", "v_cmpx_le_u32"), ("mfma", "missing_feature", "mfma_f32")],
)
def test_another_gpus_instruction_names_the_targets_that_have_it(shared_kiln, case, kind, words):
    reason = shared_kiln.compile(CASES / f"fail/{case}.hip", "--arch", "gfx1100", code=1)["reason"]
    assert reason["class"] == kind
    assert words in reason["message"]
    assert {"gfx908", "gfx90a", "gfx942"} <= targets(reason)
    assert not {"gfx1030", "gfx1100", "gfx1201"} & targets(reason)


def test_too_much_lds_gives_both_sizes_and_the_targets_with_enough(shared_kiln):
    reason = shared_kiln.compile(CASES / "fail/big_lds.hip", "--arch", "gfx942", code=1)["reason"]
    assert reason["class"] == "resource_limit"
    assert re.findall(r"\b\d+\b", reason["message"]) == ["80000", "65536"]
    assert "gfx950" in targets(reason)
    assert "gfx90a" not in targets(reason)


def test_a_gpu_without_textures(shared_kiln):
    reason = failure(shared_kiln, "*x = tex2D<float4>((cudaTextureObject_t)x, 0, 0).y;")
    assert (reason["class"], reason["line"]) == ("missing_feature", 2)
    assert {"gfx90a", "gfx1100"} <= targets(reason)


@pytest.mark.parametrize(
    ("before", "body", "kind", "words"),
    [
        ("", "volatile float big[100000]; big[n] = 1;", "resource_limit", "scratch"),
        ("__global__ void child() {}", "child<<<1, 1>>>();", "missing_feature", "launch another"),
        ("", "__cluster_barrier_wait();", "missing_feature", "only NVIDIA's"),
        ("", "__threadfence_cluster();", "missing_feature", "only NVIDIA's"),
        ("__global__ void __cluster_dims__(2) pair() {}", "", "missing_feature", "no clusters"),
        ("", "cudaGraphSetConditional(0, 1);", "missing_feature", "only NVIDIA's"),
        ("void bind() { cudaBindTexture(0); }", "", "compile_error", "cudaTextureObject_t"),
        ("#include <hipblas/hipblas.h>\n", "", "missing_header", "--dialect cuda"),
        ("void outside();", "outside();", "compile_error", "__host__ function 'outside'"),
        ("void free_it() { cudaFree(1.5); }", "", "compile_error", "call to 'cudaFree'"),
        (
            "#include <cub/cub.cuh>\n",
            "cub::AgentReduce<int, 32> s;",
            "compile_error",
            "only a part",
        ),
        (
            "__device__ float elsewhere();",
            "*x = elsewhere();",
            "compile_error",
            "'elsewhere()' is declared",
        ),
        ("#include <cutlass/half.h>\n", "", "missing_header", "cutlass/half.h"),
        ("#error Input/output error\n", "", "compile_error", "Input/output"),
        ("", 'static_assert(0, "Cannot allocate memory");', "compile_error", "allocate"),
        ("", 'asm(".incbin \\"absent.bin\\"");', "missing_header", "absent.bin"),
        (
            "",
            '// error: not this\nconst char *text = "error: nor this" oops;',
            "compile_error",
            "expected",
        ),
    ],
)
def test_other_failures_have_their_classes(shared_kiln, before, body, kind, words):
    reason = failure(shared_kiln, body, before)
    assert reason["class"] == kind
    assert words in reason["message"]


def test_an_error_in_a_shim_is_placed_at_the_users_call(shared_kiln):
    reason = failure(shared_kiln, "*x = __ballot_sync(0xffffffff, n);", dialect="hip")
    assert (reason["file"], reason["line"]) == ("a.cu", 2)


@pytest.mark.parametrize(
    ("before", "call", "name"),
    [
        ("", "cudaMemcpyAsync(x, x, n, cudaMemcpyDeviceToDevice);", "cudaMemcpyAsync"),
        ("", "cudaMalloc(&x, n);", "cudaMalloc"),
        ("", "cudaStreamWaitEvent(0, 0);", "cudaStreamWaitEvent"),
        (
            "inline __host__ __device__ void wait() { cudaDeviceSynchronize(); }",
            "wait();",
            "cudaDeviceSynchronize",
        ),
        ("#include <hip/hip_runtime.h>\n", "hipFree(x);", "hipFree"),
    ],
)
def test_a_kernel_that_calls_the_runtime_is_told_so_by_its_own_name(
    shared_kiln, before, call, name
):
    reason = failure(shared_kiln, call, before)
    assert reason["class"] == "missing_feature"
    assert reason["message"].startswith(f"a kernel calls {name},")


def test_a_source_file_without_an_extension_is_not_just_an_unknown_template(shared_kiln, tmp_path):
    (tmp_path / "scale").write_text(KERNEL % "")
    reason = shared_kiln.compile("scale", "--arch", "gfx942", cwd=tmp_path, code=2)["reason"]
    assert reason["message"].endswith("for the source file, write ./scale")
    assert shared_kiln.compile("./scale", "--arch", "gfx942", cwd=tmp_path)["status"] == "ok"


def test_a_file_in_utf16_is_named_with_the_remedy(shared_kiln, tmp_path):
    (tmp_path / "wide.cu").write_text(KERNEL % "", encoding="utf-16")
    reason = shared_kiln.compile(tmp_path / "wide.cu", "--arch", "gfx942", code=1)["reason"]
    assert reason["message"] == f"'{tmp_path}/wide.cu' is saved as UTF-16; save it as UTF-8"
