"""The options of nvcc, NVRTC and hipcc are translated, dropped or refused by name."""

import shlex

import pytest

KERNEL = 'extern "C" __global__ void kernel(float *x) { %s }\n'
SUM = "x[0] = x[1] * x[2] + x[3];"
UNFUSED_SUM = "x[0] = __fadd_rn(__fmul_rn(x[1], x[2]), x[3]);"

pytestmark = pytest.mark.core


def spec(body, options, before=""):
    return {"name": "a.cu", "source": before + KERNEL % body, "options": shlex.split(options)}


@pytest.fixture
def code(plain_kiln, tmp_path):
    def compile_object(body, options=""):
        plain_kiln.spec(spec(body, options), "-o", tmp_path / "object")
        return (tmp_path / "object").read_bytes()

    return compile_object


@pytest.fixture
def text(plain_kiln):
    """Gives a function that returns a kernel's instructions, for comparing two sources."""

    def instructions(body, options=""):
        key = plain_kiln.spec(spec(body, options))["key"]
        return plain_kiln.json("disasm", key)["functions"]

    return instructions


@pytest.mark.parametrize(
    "off", ["--fmad=false", "-fmad false", "--fmad true --fmad=false", "-Xptxas -v,--fmad=false"]
)
def test_fmad_false_keeps_two_roundings(text, off):
    assert text(SUM, off) == text(UNFUSED_SUM) != text(SUM)


@pytest.mark.parametrize("options", ["--fmad=true", "--use_fast_math"])
def test_no_option_of_nvccs_fuses_the_rn_functions(text, options):
    assert text(UNFUSED_SUM, options) == text(SUM, options + " --fmad=false") != text(SUM, options)


def test_fast_math_changes_the_arithmetic_and_keeps_infinities(code):
    assert code("x[0] /= x[1];", "--use_fast_math") != code("x[0] /= x[1];", "--ftz=true")
    test = "x[0] = x[1] == -__builtin_inff();"
    assert code(test, "--use_fast_math") == code(test, "--ftz=true") != code(test)


@pytest.mark.parametrize("exact", ["--ftz=false", "--prec-div=true"])
def test_an_exact_option_wins_over_fast_math_in_either_order(code, exact):
    body = "x[0] /= x[1];"
    before, after = code(body, f"{exact} --use_fast_math"), code(body, f"--use_fast_math {exact}")
    assert before == after != code(body, "--use_fast_math")


def test_options_that_mean_nothing_here_leave_the_key_alone(plain_kiln):
    idle = """--expt-relaxed-constexpr --expt-extended-lambda --extended-lambda -lineinfo -G -g -c
        -arch=sm_90a --gpu-architecture compute_80 -gencode arch=compute_80,code=sm_80 -rdc=true
        -Xcompiler -fPIC -Xcompiler=-Wall,-O2 -Xptxas -v --ptxas-options=-v -maxrregcount=64
        --threads 4 -x cu -lcublas -L/opt/lib -Werror all-warnings -diag-suppress=177,550 --restrict
        -Wno-deprecated-gpu-targets --extra-device-vectorization --prec-div=false -ccbin g++
        --keep -v -m 64 --optimize 3 --Wreorder -Xcicc -O3 --library cublas -Ofc=0 --no-compress
        -t0 -t 8 -O 3 -fvisibility=hidden -fvisibility-inlines-hidden -Xfatbin -compress-all
        --compiler-options "'-fPIC'" -Xcompiler=-fvisibility=hidden,-Wno-psabi,-fno-strict-aliasing
        -forward-unknown-to-host-compiler --generate-code=arch=compute_80,code=[compute_80,sm_80]
        -static-global-template-stub=false -device-entity-has-hidden-visibility=false -g3 -fPIE
        --compress-mode=size -Xcudafe --diag_suppress=20012 --default-stream per-thread"""
    result = plain_kiln.spec(spec(SUM, idle))
    assert result["key"] == plain_kiln.spec(spec(SUM, ""))["key"]
    assert "notice" not in result


@pytest.mark.parametrize(
    ("option", "year"),
    [("", 2017), ("-std=c++11", 2014), ("--std c++20", 2020), ("--std=c++14", 2014)],
)
def test_the_language_standard(plain_kiln, option, year):
    body = f'static_assert(__cplusplus / 100 == {year}, "");'
    before = "#include <cooperative_groups.h>\n#include <cuda_fp8.h>\n"
    assert plain_kiln.spec(spec(body, option, before))["status"] == "ok"


def test_macros_folders_and_pre_included_headers(plain_kiln, tmp_path):
    (tmp_path / "first.h").write_text("constexpr int first = A + B + C;\n")
    (tmp_path / "system").mkdir()
    (tmp_path / "system/second.h").write_text("constexpr int second = first + 1;\n")
    options = "-DA=1 -D B=2 --define-macro=C=3 -DD --undefine-macro D -isystem system "
    options += "-include first.h --pre-include=second.h"
    request = spec("int D; static_assert(second == 7);", options)
    assert plain_kiln.spec(request, cwd=tmp_path)["status"] == "ok"
    (tmp_path / "first.h").write_text("constexpr int first = 0;\n")
    assert plain_kiln.spec(request, cwd=tmp_path, code=1)["reason"]["class"] == "compile_error"


@pytest.mark.parametrize(
    "options", ["-isystem far -I near", "-isystem{}/far -I near", "-include far/first.h -I near"]
)
def test_headers_are_sought_in_a_compilers_order(plain_kiln, tmp_path, options):
    for folder in ("near", "far"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "which.h").write_text(f"constexpr bool {folder} = true;\n")
    (tmp_path / "far/first.h").write_text("")
    request = spec("static_assert(near);", options.format(tmp_path), "#include <which.h>\n")
    assert plain_kiln.spec(request, cwd=tmp_path)["status"] == "ok"


def test_a_pre_included_header_comes_before_the_sources_first(plain_kiln, tmp_path):
    (tmp_path / "first.h").write_text("#ifdef _GLIBCXX_SET\n#error too late\n#endif\n")
    request = spec("", "-include first.h", "#include <set>\n")
    assert plain_kiln.spec(request, cwd=tmp_path)["status"] == "ok"


def test_kilns_own_folders_and_macros_give_no_warning(plain_kiln):
    unused = '__device__ inline void unused(float x) { asm("ex2.approx.f32 %0, %0;" : "+f"(x)); }\n'
    result = plain_kiln.spec(spec("", "-Werror -Wmissing-include-dirs", unused))
    assert (result["status"], result["log"]) == ("ok", "")


def test_functions_can_be_for_the_device_by_default(plain_kiln):
    before = "float twice(float x) { return 2 * x; }\n"
    plain_kiln.spec(spec("*x = twice(*x);", "", before), code=1)
    assert plain_kiln.spec(spec("*x = twice(*x);", "-default-device", before))["status"] == "ok"


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ("--use_slow_math", "forbidden", "'--use_slow_math'"),
        ("--fmad=maybe", "forbidden", "'--fmad=maybe'"),
        ("-O3 -fplugin=a.so", "forbidden", "'-fplugin=a.so'"),
        ("-Xclang -load", "forbidden", "'-Xclang'"),
        ("-Wl,-Map,a.map", "forbidden", "'-Wl,-Map,a.map'"),
        ("-save-temps", "forbidden", "'-save-temps'"),
        ("--offload-arch=gfx90a", "forbidden", "'--offload-arch=gfx90a'"),
        ("-I", "bad_spec", "'-I' needs a value"),
        ("-Xcompiler -fPIC,-funsigned-char", "forbidden", "'-funsigned-char'"),
        ("-Xcompiler -m64,-funsigned-char", "forbidden", "'-funsigned-char'"),
        ("-Xcompiler -m64,@more", "forbidden", "'@more'"),
        ("-Xcompiler '-Wall -fshort-enums'", "forbidden", "'-fshort-enums'"),
        ("-Xcompiler -fpack-struct=2", "forbidden", "'-fpack-struct=2'"),
        ("-Xcompiler -imacros,a.h", "forbidden", "'-imacros'"),
        ("-Xcompiler -Wall,@more", "forbidden", "'@more'"),
        ("-Xcompiler '\"-Wall'", "bad_spec", "a quote is not closed"),
        ("-Xcicc -ftz=1", "forbidden", "'-Xcicc=-ftz=1'"),
        ("-arch=sm_9", "bad_spec", "'sm_9' is not one of nvcc's architectures"),
        ("-gencode arch=gfx942", "bad_spec", "'gfx942' is not one of nvcc's architectures"),
    ],
)
def test_the_rest_are_refused_by_name(plain_kiln, options, kind, words):
    reason = plain_kiln.spec(spec(SUM, options), code=2)["reason"]
    assert reason["class"] == kind
    assert words in reason["message"]
