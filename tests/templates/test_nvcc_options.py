"""nvcc's lists, host options, architectures and options files. The values are those of nvcc 13."""

import os
import shlex

import pytest

from rig import wire
from rig.sources import write

# The names of this source's kernels say what the preprocessor saw.
REPORTER = """
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#ifndef SCALE
#define SCALE 1
#endif
extern "C" __global__ void NAMED(scale_, SCALE)() {}
extern "C" __global__ void NAMED(arch_, __CUDA_ARCH__)() {}
"""
UNDEFINED = "__CUDA_ARCH__"


def request(options, source=REPORTER, **fields):
    return {"name": "a.cu", "source": source, "options": shlex.split(options), **fields}


def seen(result):
    return dict(kernel["name"].split("_", 1) for kernel in result["kernels"])


@pytest.fixture
def shown(shared_kiln, tmp_path):
    """Gives a function that returns the spec which the daemon made of a request."""

    def show(options, **fields):
        key = shared_kiln.spec(request(options, **fields), cwd=tmp_path)["key"]
        return shared_kiln.json("show", key)["spec"]

    return show


@pytest.mark.parametrize(
    "options",
    [
        "-DBIAS=1,SCALE=3",
        "--define-macro ',BIAS, SCALE=3,'",
        "-DSCALE=3,BIAS,OTHER -U BIAS,OTHER",
        """-Xcompiler ',"-Wall","-DSCALE=3"'""",
        "-Xcompiler '-Wall -D SCALE=3'",
        "--compiler-options=-fPIC,-DSCALE=3",
        """-Xcompiler '"-Wp,-DBIAS,-DSCALE=3"'""",
        "-Xcompiler -Wp,-DSCALE=3",
        "-DSCALE=3 -Xcompiler -DSCALE=2",
        "-Xcompiler -m64,-DSCALE=3",
        "-Xcompiler -fdiagnostics-color,-DSCALE=3",
        "-Xcompiler -mtune,-DSCALE=3",
        "-Xcompiler -Werror,-DSCALE=3",
    ],
)
def test_a_macro_in_a_list_reaches_the_source(shared_kiln, options):
    assert seen(shared_kiln.spec(request(options)))["scale"] == "3"


def test_where_commas_part_macros(shown):
    options = r"""-DA=x,B '-DC=1\,2' '-DD="1,2",E=\"e\"' '-DF(a,b)=a+b' '-DG=Shape<1,2>' -DH=1,2,3
        '-DI=f(x,y=2)' "-DJ=','" '-DK="k\n"' -DL=float,int '-DM=1,N(x)=x' -Xcompiler '-DO=1\,P'"""
    assert shown(options, defines={"Q": "1,R=2"})["defines"] == {
        "A": "x",
        "B": "1",
        "C": "1,2",
        "D": '"1,2"',
        "E": '"e"',
        "F(a,b)": "a+b",
        "G": "Shape<1,2>",
        "H": "1,2,3",
        "I": "f(x,y=2)",
        "J": "','",
        "K": r'"k\n"',
        "L": "float,int",
        "M": "1",
        "N(x)": "x",
        "O": "1,P",
        "Q": "1,R=2",
    }


@pytest.mark.parametrize(
    ("value", "defines", "is_told"),
    [
        ("A=1<2,B=2>1", {"A": "1<2", "B": "2>1"}, False),
        (r"A=(1\,3),B=2", {"A": "(1,3)", "B": "2"}, False),
        (r"A=float\,int", {"A": "float,int"}, False),
        ("A=Shape<1,2>", {"A": "Shape<1,2>"}, False),
        ("A=(1,3),B=2", {"A": "(1,3),B=2"}, True),  # nvcc fails on the macro "3)".
        ("A=float,int", {"A": "float,int"}, True),
    ],
)
def test_a_macro_that_is_not_split_off_is_told_of(shared_kiln, value, defines, is_told):
    result = shared_kiln.spec(request(f"'-D{value}'"))
    assert shared_kiln.json("show", result["key"])["spec"]["defines"] == defines
    assert (f"'-D{value}' defines one macro" in result.get("notice", "")) == is_told


def test_a_hip_source_keeps_the_commas_that_clang_has_a_use_for(shown):
    defines = shown("-DA=x,y -DB=x=1,y=2 -DC=1,D=2 -DE,F", name="a.hip")["defines"]
    assert defines == {"A": "x,y", "B": "x=1,y=2", "C": "1", "D": "2", "E": "1", "F": "1"}


@pytest.fixture
def folders(tmp_path):
    write(tmp_path / "a" / "a.h", "#define FIRST 1\n")
    write(tmp_path / "b" / "b.h", "#define SCALE 3\n")
    write(tmp_path / "c,d" / "b.h", "#define SCALE 4\n")
    return write(tmp_path / "k.cu", "#include <a.h>\n#include <b.h>\n" + REPORTER)


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ("-- -Ia,b", "3"),
        ("-- -isystem a,b", "3"),
        ("-- -Ia -Ic,d", "4"),
        ("""-- --include-path 'a,"c,d"'""", "4"),
        ("-- -Ic,d -Xcompiler -Ia,-I,b", "3"),
        ("-Ia,b", "3"),
        ("-Ia -Ic,d", "4"),
    ],
)
def test_lists_of_folders(shared_kiln, folders, options, scale):
    words = shlex.split(options)
    result = shared_kiln.compile(folders, "--arch", "gfx942", *words, cwd=folders.parent)
    assert seen(result)["scale"] == scale


@pytest.mark.parametrize("options", ["-include a/a.h,b/b.h", "-Xcompiler -include,b/b.h"])
def test_lists_of_headers(shared_kiln, folders, options):
    assert seen(shared_kiln.spec(request(options), cwd=folders.parent))["scale"] == "3"


@pytest.mark.parametrize(
    "options",
    ["-DBIAS=1,SCALE=3", "-DBIAS=1,SCALE=2 -DSCALE=3", "-DSCALE=3 -- -Xcompiler -DSCALE=2"],
)
def test_the_commands_own_flag_takes_lists_too(shared_kiln, tmp_path, options):
    source = write(tmp_path / "k.cu", REPORTER)
    assert seen(shared_kiln.compile(source, "--arch", "gfx942", *options.split()))["scale"] == "3"


@pytest.mark.core
@pytest.mark.parametrize(
    ("options", "value"),
    [
        ("-arch=sm_90", "900"),
        ("-arch sm_80 --gpu-architecture=compute_90 -code=sm_90,compute_90", "900"),
        ("-gencode arch=compute_90,code=sm_90 -gencode arch=compute_75,code=sm_75", "900"),
        ("-gencode code=sm_100,arch=compute_100 -gencode=arch=compute_90a,code=sm_90a", "900"),
        ("-gencode arch=compute_70,code=sm_70 -arch=sm_61", "700"),
        ("-gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=sm_80", "800"),
        ("-arch=native", "800"),
        ("-arch=all", "800"),
    ],
)
def test_the_builds_architecture_sets_cuda_arch(plain_kiln, options, value):
    result = plain_kiln.spec(request(options))
    assert (seen(result)["arch"], result.get("notice")) == (value, None)


@pytest.mark.parametrize("fields", [{"cuda_arch": 700}, {"defines": {"__CUDA_ARCH__": 700}}])
def test_the_spec_overrules_the_architecture_and_says_so(plain_kiln, fields):
    result = plain_kiln.spec(request("-arch=sm_90", **fields))
    assert seen(result)["arch"] == "700"
    assert "is 700, as the spec sets it, and not the 900" in result["notice"]


def test_every_notice_is_reported_once(plain_kiln):
    spec = request("-Xcompiler -mavx2,-fopenmp,-mavx2 -arch=sm_90", cuda_arch=700)
    notice = plain_kiln.spec(spec, KILN_FORCE_REFERENCE="misspelt")["notice"]
    for words in ("'misspelt'", "'-mavx2'", "'-fopenmp'", "not the 900"):
        assert notice.count(words) == 1


def test_the_default_architecture_reaches_a_source_that_a_header_makes_hip(plain_kiln):
    result = plain_kiln.spec(request("-arch=sm_80 -include hip/hip_runtime.h"))
    assert (result["dialect"], seen(result)["arch"]) == ("hip", "800")


@pytest.mark.parametrize("options", ["-arch=sm_90a", "-rdc=true -G", "-x hip"])
def test_a_block_covers_the_options_that_choose_a_branch(kiln, options):
    source = REPORTER + 'extern "C" __global__ void NAMED(rdc_, __CUDACC_RDC__)() {}\n'
    kiln.run("block", kiln.spec(request("", source))["key"], "--force")
    assert kiln.spec(request(options, source), code=1)["reason"]["class"] == "blocked"


def test_an_nvidia_target_overrules_the_architecture_and_says_so(shared_kiln):
    def notice(options):
        spec = request(options, arch="sm_80")
        return shared_kiln.spec(spec, KILN_CUDA="none", code=1).get("notice")

    assert "is 800, as the target has it, and not the 900" in notice("-arch=sm_90")
    assert notice("-arch=sm_90 -gencode arch=compute_80,code=sm_80") is None


MACROS = {
    "__CUDA_ARCH_FEAT_SM90_ALL": 1,
    "__CUDA_ARCH_SPECIFIC__": 900,
    "__CUDA_ARCH_FAMILY_SPECIFIC__": 900,
    "__CUDACC_RDC__": 1,
    "__CUDACC_DEBUG__": 1,
    "CUDA_API_PER_THREAD_DEFAULT_STREAM": 1,
    "__FAST_MATH__": 1,
}
DEFINING_OPTIONS = "-arch=sm_90a -dc -G --default-stream per-thread -Xcompiler -ffast-math"


@pytest.mark.core
def test_options_define_the_macros_that_they_do_in_nvcc(plain_kiln):
    checks = "".join(f"static_assert({name} == {value});\n" for name, value in MACROS.items())
    source = "#include <cuda_fp16.h>\n" + checks + REPORTER
    result = plain_kiln.spec(request(DEFINING_OPTIONS + " -Werror", source))
    assert (result["status"], result["log"]) == ("ok", "")


@pytest.mark.parametrize(
    ("name", "first_line", "arch"),
    [("a.hip", "", UNDEFINED), ("a.cu", "#include <hip/hip_runtime.h>\n", "900")],
)
def test_a_hip_source_gets_none_of_nvccs_other_macros(plain_kiln, name, first_line, arch):
    checks = "".join(f"#ifdef {macro}\n#error {macro}\n#endif\n" for macro in MACROS)
    result = plain_kiln.spec(request(DEFINING_OPTIONS, first_line + checks + REPORTER, name=name))
    assert (result["dialect"], seen(result)["arch"]) == ("hip", arch)


@pytest.mark.parametrize(
    ("options", "fields", "value"),
    [
        ("-arch=sm_90 -x cu", {"name": "a.cpp"}, "900"),
        ("-x hip", {}, UNDEFINED),
        ("-x hip", {"dialect": "cuda"}, "800"),
    ],
)
def test_the_language_option_chooses_the_dialect(plain_kiln, options, fields, value):
    assert seen(plain_kiln.spec(request(options, **fields)))["arch"] == value


def test_the_host_compilers_standard_is_followed(shown):
    assert shown("-Xcompiler -std=c++14")["options"] == ["-std=c++14"]


@pytest.mark.parametrize(
    ("option", "macro"), [("-march=native", "__AVX2__"), ("-fopenmp", "_OPENMP")]
)
def test_a_host_feature_is_refused_if_the_source_tests_it(shared_kiln, tmp_path, option, macro):
    assert f"'{option}' is left out" in shared_kiln.spec(request(f"-Xcompiler {option}"))["notice"]
    source = write(tmp_path / "k.cu", f"#ifdef {macro}\n#define SCALE 3\n#endif\n" + REPORTER)
    result = shared_kiln.compile(source, "--arch", "gfx942", "--", "-Xcompiler", option, code=2)
    assert f"'{option}'; remove that option" in result["reason"]["message"]


def test_an_options_file_is_read_as_nvcc_reads_it(shown, tmp_path):
    text = r"""-DA="a b" "-DB=1,C=2" -DD=a\ b -DE=\\"e\\" -DF=1\\,2 -D
        G --options-file inner.rsp -Xcompiler "-DH -DI"
    """
    write(tmp_path / "build" / "outer.rsp", text)
    write(tmp_path / "inner.rsp", "-DJ=inner -DK=inner")
    write(tmp_path / "last.rsp", "-DK=last")
    assert shown("-DJ=first -optf build/outer.rsp,last.rsp")["defines"] == {
        "A": "a b",
        "B": "1",
        "C": "2",
        "D": "a b",
        "E": '"e"',
        "F": "1,2",
        "G": "1",
        "H": "1",
        "I": "1",
        "J": "inner",
        "K": "last",
    }


@pytest.mark.parametrize("text", ["-t0\n-DSCALE=3\n", "\ufeff-t0\r\n-DSCALE=3\r\n"])
def test_an_options_file_gives_the_key_of_its_options(shared_kiln, tmp_path, text):
    (tmp_path / "flags").write_bytes(text.encode())
    result = shared_kiln.spec(request("--options-file=flags"), cwd=tmp_path)
    assert result["key"] == shared_kiln.spec(request("-DSCALE=3"))["key"]


def test_a_changed_options_file_is_read_again(shared_kiln, tmp_path):
    spec = request("-optf flags", arch="gfx942")
    with wire.connect(shared_kiln) as connection:
        for scale in "33343":
            write(tmp_path / "flags", f"-DSCALE={scale}")
            assert seen(connection.ask(spec, tmp_path).fields)["scale"] == scale


@pytest.mark.parametrize(
    ("contents", "kind", "words"),
    [
        (b"-O3 -save-temps", "forbidden", "flags: the option '-save-temps' is not allowed"),
        (b"-optf flags,flags", "too_large", "does flags name itself?"),
        (b"-optf absent", "bad_spec", "there is no options file at"),
        (b"-optf pipe", "bad_spec", "there is no options file at"),
        (b'-DA="a', "bad_spec", "a quote that is not closed"),
        (b"-DA=\xff", "bad_spec", "is not UTF-8 text"),
        ("-DA".encode("utf-16-le"), "bad_spec", "is not UTF-8 text"),
        (b"-D", "bad_spec", "'-D' needs a value"),
    ],
)
def test_a_bad_options_file_is_an_error(shared_kiln, tmp_path, contents, kind, words):
    (tmp_path / "flags").write_bytes(contents)
    os.mkfifo(tmp_path / "pipe")
    reason = shared_kiln.spec(request("-optf flags"), cwd=tmp_path, code=2)["reason"]
    assert reason["class"] == kind
    assert words in reason["message"]


def test_no_options_file_is_read_for_a_client_in_another_container(shared_kiln, tmp_path):
    path = write(tmp_path / "flags", "words-of-the-daemons-file")
    with wire.connect(shared_kiln, file_view="another container") as connection:
        reason = connection.ask(request(f"-optf {path}", arch="gfx942")).fields["reason"]
    assert reason["class"] == "forbidden"
    assert "does not share this client's files" in reason["message"]


def test_no_fallback_is_read_for_a_client_in_another_container(shared_kiln, tmp_path):
    path = write(tmp_path / "k.cu", "#ifdef _OPENMP\n#endif\n")
    spec = request("-Xcompiler -fopenmp", arch="gfx942", fallback={"file": str(path)})
    with wire.connect(shared_kiln, file_view="another container") as connection:
        reason = connection.ask(spec).fields["reason"]
    assert "does not share this client's files" in reason["message"]
