"""The types of kernels' parameters, as hipRTC gives them. with_nvrtc.py has NVRTC's."""

import pytest

from rig import kernel_types
from rig.kernel_types import signatures
from rig.sources import write

SCALE = 'extern "C" __global__ void scale(float *x, float a) { *x *= a; }\n'
# The scan takes a class for a kernel, so the question about it is an error.
MISLEADING = "struct k;\n#if 0\n__global__ void k();\n#endif\n"


def test_parameters_have_the_types_that_the_compiler_gives_them(shared_kiln):
    assert signatures(shared_kiln.spec(kernel_types.SPEC)) == kernel_types.EXPECTED


@pytest.mark.core
def test_a_kernel_never_has_the_types_of_another_function(shared_kiln):
    kernel_types.check_hidden_kernels(shared_kiln)


def test_a_kernel_may_have_the_name_of_a_library_function(shared_kiln):
    source = SCALE.replace("scale", "max") + SCALE.replace("scale", "exp")
    assert signatures(shared_kiln.spec({"source": source})) == ["exp: f32*, f32", "max: f32*, f32"]


def test_the_questions_silence_no_warning(shared_kiln):
    source = 'extern "C" __global__ void k(float *x, int n) { x[n] = 1; }'
    result = shared_kiln.spec({"source": source, "options": ["-Wunsafe-buffer-usage"]})
    assert "unsafe buffer access" in result["log"]
    assert signatures(result) == ["k: f32*, i32"]


@pytest.mark.core
def test_the_usual_kernels_types_take_no_second_compile(shared_kiln):
    log = kernel_types.check_that_one_compile_is_enough(shared_kiln)["log"]
    assert log.count("warning: ") == 1
    assert "\n1 warning generated" in log


@pytest.mark.core
def test_the_types_of_hip_and_clang(shared_kiln):
    source = """
    typedef float quad __attribute__((ext_vector_type(4)));
    typedef int pair __attribute__((vector_size(8)));
    #define PARAMETERS float4 *, char2, _Float16, __bf16 *, const quad *, pair, \\
        const float &, __attribute__((address_space(1))) float *
    extern "C" __global__ void plain(PARAMETERS) {}
    __global__ void mangled(PARAMETERS) {}
    """
    types = "f32x4*, i8x2, f16, bf16*, const f32x4*, i32x2, const f32*, f32*"
    assert signatures(shared_kiln.spec({"source": source})) == [
        f"mangled: {types}",
        f"plain: {types}",
    ]


def test_a_question_that_fails_changes_neither_the_object_nor_the_log(shared_kiln, tmp_path):
    outcomes = []
    for rest in "", MISLEADING:
        source = write(tmp_path / "unasked.hip", SCALE + rest)
        result = shared_kiln.compile(source, "--arch", "gfx942", "-o", tmp_path / "k")
        assert signatures(result) == ["scale: f32*, f32"]
        outcomes.append((result["log"], (tmp_path / "k").read_bytes()))
    assert shared_kiln.log().count("unasked.hip is compiled again") == 1
    assert outcomes[0] == outcomes[1]


def test_a_source_that_ends_early_is_not_blamed_on_the_questions(shared_kiln):
    result = shared_kiln.spec({"source": SCALE + "namespace open {"}, code=1)
    assert "expected '}'" in result["reason"]["message"]
    assert "question" not in result["log"]


def test_an_edit_to_a_headers_typedef_changes_the_type(shared_kiln, tmp_path):
    source = write(tmp_path / "including.hip", '#include "k.h"\n')
    for name, short in ("int", "i32"), ("float", "f32"):
        text = f'typedef {name} T;\nnamespace a::b {{ extern "C" __global__ void k(T) {{}} }}\n'
        write(tmp_path / "k.h", text)
        assert signatures(shared_kiln.compile(source, "--arch", "gfx942")) == [f"k: {short}"]
    assert "including.hip is parsed again" not in shared_kiln.log()


@pytest.mark.matrix
@pytest.mark.parametrize("option", ["-w", "-Werror", "-g", "-O0"])
def test_no_option_hides_the_types(shared_kiln, option):
    result = shared_kiln.spec({"source": SCALE, "options": [option]})
    assert signatures(result) == ["scale: f32*, f32"]
