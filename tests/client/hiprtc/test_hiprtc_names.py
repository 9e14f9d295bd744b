"""Programs that are named by a temporary path, as CuPy names them."""

import json

import pytest

from rig.hiprtc import Callers

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

NAMES = "/tmp/tmpk2v_x9/3f9a.hsaco.cu", "/scratch/job 7/tmp0b/another.cu"
MACROS = "#define S(x) #x\n#define XS(x) S(x)\n#define CAT(a, b) a##b\n"
# A lambda's type ends with its file's name, a line and a column.
LETTER_OF_TYPE = """template <class T> __device__ int letter(T) {
    return __PRETTY_FUNCTION__[sizeof(__PRETTY_FUNCTION__) - 12];
}"""
PASTED_LETTER = MACROS + LETTER_OF_TYPE.replace("__PRETTY_FUNCTION__", "CAT(__PRETTY_, FUNCTION__)")
FIRST_LETTER = "__device__ int first(const char *name = __builtin_FILE_NAME()) { return *name; }"


def kernel(body):
    return f'extern "C" __global__ void k(const char **x, long *n) {{ {body}; }}\n'


def if_found(header):
    return f"#if __has_include({header})\n{kernel('')}#endif\n"


def under_each_name(program):
    return [{**program, "name": name} for name in NAMES]


def outputs(outcomes):
    return [(outcome["status"], outcome["log"], outcome["code"]) for outcome in outcomes]


@pytest.mark.parametrize(
    "source",
    [
        "#warning look\n#define WHERE __FILE__\nstatic __device__ int v;\n" + kernel("*n = v++"),
        kernel("nonsense"),
        pytest.param(
            "#warning look\n"
            + if_found('"cupy/absent.cuh"')
            + MACROS
            + kernel("CAT(lo, ng) v = 1; *n = v"),
            marks=pytest.mark.matrix,
        ),
        '#warning look\n#include "checked.h"\n' + kernel("*n = 1"),
    ],
    ids=["success", "error", "macros", "assert in a header"],
)
def test_two_names_are_one_compile_and_each_log_has_its_own(kiln, source):
    (kiln.cwd / "checked.h").write_text(
        "#include <assert.h> // It expands __PRETTY_FUNCTION__.\n"
        "template <int N> __device__ void check() { assert(N); }\n"
    )
    callers = Callers(kiln)
    programs = under_each_name({"source": source, "attempts": [["-I."]]})
    before = kiln.stats()["compiles"]
    served = callers.build(*programs)
    assert kiln.stats()["compiles"] - before == 1
    assert outputs(served) == outputs(callers.build(*programs, drop_in=False))
    assert served[1]["log"].startswith(NAMES[1][1:] + ":1:")


@pytest.mark.parametrize(
    "program",
    [
        {"source": '#include "size.h"\n' + kernel("*n = SIZE"), "attempts": [["-I."]]},
        {"source": MACROS + kernel("*n = sizeof(XS(CAT(__FILE, _NAME__)))")},
        {
            "source": '#include "h.h"\n' + kernel("*n = letter([] {})"),
            "headers": [["h.h", PASTED_LETTER]],
        },
        {"source": if_found('"../../job 7/tmp0b/another.cu"')},
        *(
            pytest.param(program, marks=pytest.mark.matrix)
            for program in [
                {"source": kernel("*x = __FILE_NAME__")},
                {
                    "source": '#include "h.h"\n' + kernel("*n = letter([] {})"),
                    "headers": [["h.h", LETTER_OF_TYPE]],
                },
                {
                    "source": '#include "h.h"\n' + kernel("*n = first()"),
                    "headers": [["h.h", FIRST_LETTER]],
                },
                {"source": MACROS + kernel("*n = sizeof(CAT(__FILE, _NAME__))")},
                {"source": kernel("*n = sizeof(__FILE_\\\nNAME__)")},
                {"source": MACROS + 'static_assert(sizeof(CAT(__FILE, _NAME__)) == 11, "");'},
                {"source": MACROS + if_found("XS(CAT(ano, ther).cu)")},
                {"source": if_found('"../tmp0b/another.cu"')},
                {"source": if_found("<../input/scratch/job 7/tmp0b/another.cu>")},
                {"source": if_found('"another.cu"')},
                {"source": kernel("*n = __builtin_FILE_NAME()[0]")},
                {"source": kernel("*n = N"), "attempts": [["-DN=sizeof(__FILE_NAME__)"]]},
                {"source": 'static_assert(sizeof(__FILE_NAME__) == 11, "");'},
                {"source": "__device__ void f();\n" + kernel("f()")},
            ]
        ),
    ],
)
def test_what_depends_on_the_name_is_as_with_the_real_library(kiln, program):
    (kiln.cwd / "size.h").write_text("#define SIZE sizeof(__FILE_NAME__)\n")
    callers = Callers(kiln)
    served = callers.build(*under_each_name(program))
    assert outputs(served) == outputs(callers.build(*under_each_name(program), drop_in=False))
    assert served[0] != served[1]
    assert not served[1]["compiled_here"]


@pytest.mark.parametrize(
    "program",
    [
        {"source": "#define JOIN(a, b) a##b\n" + kernel("*x = JOIN(__FI, LE__)")},
        *(
            pytest.param(program, marks=pytest.mark.matrix)
            for program in [
                {"source": "#include <assert.h>\n" + kernel("assert(*n)"), "attempts": [["-w"]]},
                {"source": kernel("*x = __builtin_FILE()")},
                {"source": kernel(""), "attempts": [["-g"]]},
                {"source": kernel(""), "attempts": [["-fgpu-rdc"]]},
            ]
        ),
    ],
)
def test_an_object_that_holds_its_path_has_its_own(kiln, program):
    """hipRTC puts a random folder before the path, so no two such objects are equal."""
    outcomes = Callers(kiln).build(*under_each_name(program))
    for name, outcome in zip(NAMES, outcomes, strict=True):
        assert f"/input{name}".encode() in bytes.fromhex(outcome["code"])
        assert not outcome["compiled_here"]


@pytest.mark.matrix
def test_a_precompiled_header_hides_no_use_of_the_name(make_kiln):
    kiln = make_kiln(KILN_PCH="1")
    callers = Callers(kiln)
    callers.build({"source": kernel("")})
    kiln.settle()
    before = kiln.stats()["compiles"]
    callers.build(*under_each_name({"source": kernel("*n = 5")}))
    assert kiln.stats()["compiles"] - before == 1
    programs = under_each_name({"source": kernel("*n = sizeof(__FILE_NAME__)")})
    assert outputs(callers.build(*programs)) == outputs(callers.build(*programs, drop_in=False))


def test_they_are_recorded_once_and_served_from_a_bundle_under_any_name(make_kiln, kiln):
    program = {"source": "#warning look\n" + kernel("*n = 1")}
    first, _ = Callers(kiln).build(*under_each_name(program), KILN_RECORD="kernels.json")
    assert len(json.loads((kiln.cwd / "kernels.json").read_text())["kernels"]) == 1
    kiln.run("prebuild", "kernels.json", "-o", "kernels.db")
    elsewhere = Callers(make_kiln(KILN_BUNDLES="kernels.db", KILN_FROZEN=1))
    (outcome,) = elsewhere.build({**program, "name": "/tmp/new/name.cu"})
    assert (outcome["code"], outcome["compiled_here"]) == (first["code"], False)
    assert outcome["log"].startswith("tmp/new/name.cu:1:")


@pytest.mark.parametrize("body", ["*n = 1", "*x = __FILE__"])
def test_a_block_covers_the_program_under_any_name(kiln, body):
    callers = Callers(kiln)
    first, second = under_each_name({"source": kernel(body)})
    callers.build(first)
    rows = {row["name"]: row["key"] for row in kiln.json("ls")}
    kiln.run("block", rows.get(NAMES[0]) or rows["/temporary/any-program.hip"])
    (outcome,) = callers.build(second)
    assert (outcome["status"], outcome["code"], outcome["compiled_here"]) == (6, "", False)
    assert "kiln unblock" in outcome["log"]
