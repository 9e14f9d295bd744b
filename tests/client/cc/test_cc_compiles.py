"""A build through the stand-in gets what hipcc would have given it."""

import re
import subprocess

import pytest

from rig.cc import BARE, HIPCC, SAME_CUID, TARGET, diagnostics, hipcc, plain_hipcc
from rig.kiln import BUILD, CASES, KILN

MISS = {"served": 1, "compiles": 2}
HIT = {"served": 1, "hits": 1}
WITH_PROGRAM = """
#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
int main() { float *x; hipMalloc(&x, 4); twice<<<1, 1>>>(x); std::puts("ran"); }
"""


def test_a_real_source_gives_hipccs_object_and_warnings_and_is_then_a_hit(project):
    project.write("a.hip", WITH_PROGRAM)
    first = project.compare("a.hip", bare=False)
    assert "nodiscard" in first.stderr
    assert project.counts() == MISS
    again = project.hipcc("-c", "a.hip", TARGET)
    assert (again.stderr, project.counts()) == (first.stderr, HIT)

    project.hipcc("a.o", TARGET, "-o", "program")
    assert project.counts() == {"link": 1}
    assert subprocess.run([project.folder / "program"], capture_output=True).stdout == b"ran\n"


@pytest.mark.parametrize(
    "options",
    [
        ["-g", "-gz"],
        ["-O0", "-fPIC", "-ffunction-sections"],
        ["--offload-arch=gfx90a:xnack-", "--offload-arch=gfx1100", "--offload-arch=gfx90a:xnack+"],
        ["--offload-compress", SAME_CUID],
        ["-L/unused", "--param", "ssp-buffer-size=4", "-DTEXT=a$b"],
    ],
)
def test_options_are_followed(project, options):
    project.write_kernel(head="const char *file = __FILE__; int a, b, c, d, e, f;")
    project.compare("a.hip", *options)
    assert project.counts()["served"] == 1


def test_a_source_without_kernels_and_odd_names_are_served(project):
    project.write("é x/no kernel.cu", "int answer() { return 42; }\n")
    project.compare("é x/no kernel.cu")
    assert project.counts() == MISS


def test_an_added_target_costs_one_pass(project):
    project.write_kernel()
    project.compare("a.hip", TARGET)
    project.counts()
    project.compare("a.hip", TARGET, "--offload-arch=gfx950")
    assert project.counts() == {"served": 1, "compiles": 1}


def test_eight_ranks_compile_once_and_their_objects_link_together(project):
    project.write(
        "a.hip", f'#include "bare.h"\nstatic __global__ void k() {{}} // {project.folder}'
    )
    ranks = [
        project.kiln.start(
            "cc", HIPCC, *BARE, TARGET, "-fPIC", "-c", "a.hip", "-o", f"{rank}.o",
            cwd=project.folder, HIP_VISIBLE_DEVICES=rank,
        )
        for rank in range(8)
    ]  # fmt: skip
    assert [(rank.communicate()[1], rank.returncode) for rank in ranks] == [("", 0)] * 8
    counts = project.counts()
    assert (counts["served"], counts["compiles"]) == (8, 2)
    objects = [f"{rank}.o" for rank in range(8)]
    subprocess.run(["cc", "-shared", *objects], cwd=project.folder, check=True)


@pytest.mark.parametrize(
    "options",
    [["-MD"], ["-MMD", "-MP", "-MT", "a$b", "-MQ", "c $d", "-MFkiln.d"]],
)
def test_the_dependency_file_is_clangs(project, options):
    project.write("odd $#name.h", "")
    project.write("system/deep.h", "")
    project.write_kernel(head='#include "odd $#name.h"\n#include <deep.h>\n#include <stddef.h>')
    arguments = (*BARE, TARGET, "-isystem", "system", *options, "-c", "a.hip", "-o", "kiln.o")
    depfile = project.folder / "kiln.d"
    project.hipcc(*arguments)
    ours = depfile.read_text()
    plain_hipcc(*arguments, cwd=project.folder)
    assert ours == depfile.read_text()
    assert project.counts() == MISS


def test_the_dependency_file_has_the_device_headers_too(project):
    project.write("device.h", "")
    project.write_kernel(head='#ifdef __HIP_DEVICE_COMPILE__\n#include "device.h"\n#endif')
    project.hipcc(*BARE, TARGET, "-MD", "-c", "a.hip")
    assert (project.folder / "a.d").read_text() == "a.o: a.hip bare.h device.h\n"


@pytest.mark.parametrize(
    ("head", "diagnosis"),
    [
        pytest.param(
            "int broken = ;",
            "kiln: compile_error: a.hip:2: expected expression",
            marks=pytest.mark.matrix,
        ),
        (
            '__global__ void k(int *x) { asm("mov.u32 %0, %%smid;" : "=r"(*x)); }',
            "kiln: ptx_on_amd: a.hip:2: this is PTX",
        ),
    ],
)
def test_a_failure_has_the_compilers_words_and_then_kilns(project, head, diagnosis):
    project.write("a.hip", f"#include <hip/hip_runtime.h>\n{head}\n")
    stale = project.write("kiln.o", "")
    first = project.compare("a.hip", bare=False, code=1)
    assert diagnostics(first).splitlines()[-1].startswith(diagnosis)
    assert not stale.exists()
    project.counts()
    assert diagnostics(project.hipcc("-c", "a.hip", TARGET, code=1)) == diagnostics(first)
    assert project.counts() == HIT


def test_the_shims_do_not_hide_a_warning_that_is_an_error(project):
    project.write("a.cu", "[[nodiscard]] int f(); void g() { f(); }\n")
    project.compare("a.cu", "-Werror", code=1)
    assert project.counts() == MISS


def test_cudas_names_get_the_shims_and_the_host_half_runs(project):
    project.hipcc("-c", CASES / "build/launcher.cu", TARGET, "-MD")
    assert "kiln" not in (project.folder / "launcher.d").read_text().replace(str(CASES), "")
    project.hipcc("launcher.o", TARGET, "-o", "launcher")
    run = subprocess.run([project.folder / "launcher"], capture_output=True, text=True)
    assert run.stdout in ("host\nno ROCm-capable device is detected\n", "host\nno error\n")
    project.counts()
    project.hipcc("-c", CASES / "build/launcher.cu", TARGET)
    assert project.counts() == HIT


@pytest.mark.once
def test_with_shims_the_host_knows_the_wave_size_and_an_sdk_is_searched_last(project):
    project.write("cuda/cuda_occupancy.h", "")
    project.write("cuda/cuda_runtime.h", "#error NVIDIA's own\n")
    project.write(
        "a.hip", "#include <cuda_runtime.h>\nstatic_assert(__AMDGCN_WAVEFRONT_SIZE == 32);\n"
    )
    project.hipcc("-c", "a.hip", "-Icuda/", "--offload-arch=gfx1100")


@pytest.mark.once
def test_all_passes_get_one_dialect(project):
    source = """
        #include <cuda_fp16.h>
        #ifdef __CUDA_ARCH__
        #include <hip/hip_fp16.h>
        #endif
        #ifdef __NVCC__
        #warning in the cuda dialect
        #endif
    """
    project.write("a.cu", source)
    assert project.hipcc("-c", "a.cu", TARGET).stderr == ""


@pytest.mark.once
def test_a_struct_is_laid_out_alike_with_and_without_shims(project):
    elements = ["char", "short", "int", "long", "longlong", "float", "double"]
    members = "".join(f"char {e}_{n}; {e}{n} {e}{n}_;" for e in elements for n in (1, 2, 3, 4))
    sizes = set()
    for name, header in [("a.cu", "cuda_runtime.h"), ("b.hip", "hip/hip_runtime.h")]:
        project.write(name, f"#include <{header}>\nstruct S {{ {members} }} all;\n")
        project.hipcc("-c", name, TARGET, "-o", "a.o")
        symbols = subprocess.run(["nm", "-S", project.folder / "a.o"], capture_output=True).stdout
        sizes.add(re.search(rb"(\w+) B all\n", symbols)[1])
    assert len(sizes) == 1


def test_probes_are_cached_whether_they_fail_or_not(project):
    for option, code in [("-fno-offload-uniform-block", 0), ("-fno-such-option", 1)]:
        probe = (option, TARGET, *BARE, "-x", "hip", "-E", "-P", "/dev/null")
        plain = plain_hipcc(*probe, cwd=project.folder, code=code)
        for _ in range(2):
            ours = project.hipcc(*probe, code=code)
            assert (ours.stdout, diagnostics(ours)) == (plain.stdout, diagnostics(plain))
        assert project.counts() == {"served": 2, "hits": 1}


@pytest.mark.parametrize(
    ("options", "reason", "written"),
    [
        (["-fgpu-rdc"], "jobs", "a.o"),
        (["-save-temps"], "option", "a-hip-amdgcn-amd-amdhsa-gfx942.s"),
        (["-fstack-usage"], "option", "a.su"),
        (["-Xclang", "-stats-file=stats.json"], "forbidden", "stats.json"),
        (["-Xclang", "-fdump-record-layouts"], "forbidden", "a.o"),
        (["b.hip"], "inputs", "b.o"),
    ],
)
def test_anything_else_goes_to_the_real_compiler(project, options, reason, written):
    project.write_kernel()
    project.write_kernel("b.hip")
    project.hipcc(*BARE, TARGET, "-c", "a.hip", *options)
    assert (project.folder / written).exists()
    assert project.counts().keys() - {"compiles"} == {reason}


def test_other_compilers_and_languages_are_launched_as_they_are(project):
    project.write("a.c", "int one(void) { return 1; }\n")
    project.kiln.run("cc", "cc", "-c", "a.c", "-o", "gcc.o", cwd=project.folder)
    project.hipcc("-c", "a.c", TARGET, "-w")
    assert (project.folder / "gcc.o").exists()
    assert (project.folder / "a.o").exists()
    assert project.counts() == {"no_toolchain": 1, "not_hip": 1}
    assert "no-such-cc" in project.kiln.run("cc", "no-such-cc", "-c", code=127).stderr


def test_a_crash_is_left_to_the_real_compiler(project):
    project.write_kernel(head="#pragma clang __debug crash")
    arguments = (*BARE, TARGET, "-fno-crash-diagnostics", "-c", "a.hip")
    plain = plain_hipcc(*arguments, cwd=project.folder, code=None)
    assert "Stack dump" in project.hipcc(*arguments, code=plain.returncode).stderr
    assert project.counts() == {"compiler_crash": 1}


def test_a_build_works_without_a_daemon(make_kiln, project):
    kiln = make_kiln(KILN_AUTOSTART="0")
    project.write_kernel()
    hipcc(kiln, *BARE, TARGET, "-c", "a.hip")
    assert (project.folder / "a.o").exists()
    assert kiln.stats()["cc"]["passed_by_reason"] == {"no_daemon": 1}


def test_a_list_of_blocks_that_cannot_be_read_stops_the_build(project):
    blocks = project.write("blocks.json", "{ not JSON")
    project.write_kernel()
    result = project.hipcc(*BARE, TARGET, "-c", "a.hip", code=1, KILN_BLOCKS=blocks)
    assert "blocks.json" in result.stderr
    assert not (project.folder / "a.o").exists()


def test_a_pass_is_held_to_the_daemons_memory_limit(make_kiln, project):
    kiln = make_kiln(KILN_WORKER_MEMORY="120M")
    project.write("a.hip", WITH_PROGRAM)
    hipcc(kiln, TARGET, "-w", "-c", "a.hip")
    assert "KILN_WORKER_MEMORY" in kiln.stats()["cc"]["last_passed"]


@pytest.mark.once
def test_kiln_env_sends_an_unchanged_hipcc_through_kiln(project):
    project.write_kernel()
    script = f'set -a; eval "$("{KILN}" env)"; test "${{PYTHONPATH#*:}}" = "/my code" && "$@"'
    command = ["sh", "-c", script, "sh", HIPCC, *BARE, TARGET, "-c", "a.hip"]
    subprocess.run(
        command, cwd=project.folder, env=project.kiln.environment(PYTHONPATH="/my code"), check=True
    )
    assert project.counts() == MISS


def test_the_users_own_clang_folder_is_kept(project):
    folder = project.write("own/clang++", "#!/bin/sh\necho own compiler\n").parent
    (folder / "clang++").chmod(0o755)
    result = project.hipcc(TARGET, "-c", "a.hip", HIP_CLANG_PATH=folder)
    assert result.stdout == "own compiler\n"
    stand_in = [BUILD / "libexec/kiln/clang/clang++", "--version"]
    environment = project.kiln.environment(HIP_CLANG_PATH=folder)
    assert subprocess.check_output(stand_in, env=environment) == b"own compiler\n"


@pytest.mark.once
def test_a_cmake_project_builds(project):
    project.write("a.hip", WITH_PROGRAM)
    project.write("main.hip", "")
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p HIP)\n"
        "add_library(kernels STATIC a.hip)\nadd_executable(program main.hip)\n"
        "target_link_libraries(program kernels)\n",
    )
    path = f"{HIPCC.parent}:{project.kiln.env['PATH']}"
    for command in (["-B", "build", "-DCMAKE_HIP_ARCHITECTURES=gfx942"], ["--build", "build"]):
        project.counts()
        project.kiln.run("exec", "--", "cmake", *command, cwd=project.folder, PATH=path)
    assert project.counts() == {"served": 2, "compiles": 4, "link": 1}
    assert "kiln/clang/llvm-ranlib" in (project.folder / "build/CMakeCache.txt").read_text()
    program = project.folder / "build/program"
    assert subprocess.run([program], capture_output=True).stdout == b"ran\n"
