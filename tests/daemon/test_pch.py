"""Precompiled headers change nothing but the time."""

import pytest

from rig.kiln import CASES
from rig.sources import kernel, names, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


@pytest.fixture
def fast(make_kiln):
    return make_kiln(KILN_PCH=None)


def warm_up(kiln, *arguments):
    """Compiles the request with one more macro, and waits for its precompiled headers."""
    result = kiln.compile("--arch", "gfx942", "-DTWIN", *arguments)
    kiln.settle()
    return result


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["bench/saxpy.hip", "bench/row_norm.hip", "bench/with_host_code.hip", "values/votes.cu"]
)
def test_objects_and_keys_are_identical_with_and_without(kiln, fast, tmp_path, name):
    (tmp_path / "include").mkdir()
    arguments = [CASES / name, "-I", "include"]
    plain = kiln.compile(*arguments, "--arch", "gfx942", "-o", "plain.co", code=None)
    if plain["status"] != "ok":
        assert name == "bench/with_host_code.hip"
        assert not kiln.json("doctor")["toolchain"]["include_dir"]
        pytest.skip("host code needs HIP's headers, which this toolchain lacks")
    first = warm_up(fast, *arguments)
    quick = fast.compile(*arguments, "--arch", "gfx942", "-o", "quick.co")
    assert (first.get("pch"), plain.get("pch"), quick.get("pch")) == (None, None, True)
    assert (tmp_path / "quick.co").read_bytes() == (tmp_path / "plain.co").read_bytes()
    assert quick["key"] == plain["key"]


def test_it_outlasts_the_daemon_counts_as_size_and_is_no_compile(fast, tmp_path):
    source = write(tmp_path / "a.hip", kernel())
    warm_up(fast, source)
    stats = fast.stats()
    (header,) = (fast.cache / "pch").iterdir()
    assert (stats["compiles"], stats["entries"], stats["pchs"]) == (1, 1, 1)
    assert stats["bytes"] > header.stat().st_size > 1_000_000
    fast.stop()
    assert fast.compile(source, "--arch", "gfx942")["pch"]


def test_one_for_another_target_option_or_macro_is_not_used(fast, tmp_path):
    source = write(tmp_path / "a.hip", kernel(body="x[0] = __LINE__;"))
    warm_up(fast, source)
    for other in (["--arch=gfx942:xnack+", "-DA"], ["--arch=gfx942", "-DNDEBUG"]):
        assert "pch" not in fast.compile(source, *other)
    assert "pch" not in fast.compile(source, "--arch=gfx942", "--", "-ffast-math")


def test_the_macros_of_the_request_that_made_it_do_not_leak(fast, tmp_path):
    source = write(tmp_path / "a.hip", "#ifdef TWIN\n#define probe twin\n#endif\n" + kernel())
    assert names(warm_up(fast, source)) == ["twin"]
    result = fast.compile(source, "--arch", "gfx942")
    assert (result["pch"], names(result)) == (True, ["probe"])


def test_a_macro_that_a_header_sets_anew_keeps_the_headers_value(kiln, fast, tmp_path):
    source = write(tmp_path / "a.hip", "#include <cstdio>\n" + kernel(body="*x = _POSIX_C_SOURCE;"))
    arguments = [source, "-D_POSIX_C_SOURCE=1", "--arch=gfx942"]
    warm_up(fast, *arguments[:2])
    kiln.compile(*arguments, "-o", "plain.co")
    assert fast.compile(*arguments, "-o", "quick.co")["pch"]
    assert (tmp_path / "quick.co").read_bytes() == (tmp_path / "plain.co").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("option", ["-O0", "-O3"])
def test_functions_that_are_not_inlined_keep_their_order(kiln, fast, tmp_path, option):
    body = "assert(*x); auto f = (void (**)())x; f[0] = __cxa_pure_virtual; f[1] = __assertfail;"
    source = write(tmp_path / "a.hip", "#include <cassert>\n" + kernel(body=body))
    warm_up(fast, source, "--", option)
    kiln.compile(source, "--arch=gfx942", "-o", "plain.co", "--", option)
    fast.compile(source, "--arch=gfx942", "-o", "quick.co", "--", option)
    assert (tmp_path / "quick.co").read_bytes() == (tmp_path / "plain.co").read_bytes()


def test_the_log_is_the_same_with_and_without(kiln, fast, tmp_path):
    """A bundle holds logs, so different logs would make a bundle depend on when it was built."""
    macros = "#define JOIN(a, b) a##b\n[[deprecated]] __device__ int old_one;\n"
    source = write(tmp_path / "a.hip", macros + kernel(body="*x = JOIN(old_, one);"))
    warm_up(fast, source)
    plain, quick = (each.compile(source, "--arch=gfx942") for each in (kiln, fast))
    assert quick["pch"]
    assert "'old_one' is deprecated" in plain["log"]
    assert quick["log"] == plain["log"]


@pytest.mark.slow
def test_a_call_to_the_host_inside_it_is_reported_as_without(kiln, fast, tmp_path):
    source = write(tmp_path / "a.hip", "#include <string>\n" + kernel(body="*x = CALL;"))
    warm_up(fast, source, "-DCALL=0")
    arguments = [source, "--arch=gfx942", '-DCALL=std::string_view("abc", 3).substr(*x).size()']
    plain, quick = (each.compile(*arguments, code=1)["reason"] for each in (kiln, fast))
    assert "reference to __host__ function" in plain["message"]
    assert quick == plain


@pytest.mark.slow
@pytest.mark.parametrize(
    "header", ["string", pytest.param("string_view", marks=pytest.mark.matrix)]
)
def test_a_call_to_the_host_that_the_optimiser_removes_compiles_either_way(fast, tmp_path, header):
    body = '*x = std::string_view("abcdef", 6).substr(2).size();'
    arguments = [write(tmp_path / "a.hip", f"#include <{header}>\n" + kernel(body=body))]
    cold = fast.compile(*arguments, "--arch=gfx942", "-o", "cold.co")
    fast.settle()
    fast.run("rm", cold["key"])
    warm = fast.compile(*arguments, "--arch=gfx942", "-o", "warm.co")
    assert (warm["cache"], warm["pch"], warm["key"]) == ("miss", True, cold["key"])
    assert (tmp_path / "warm.co").read_bytes() == (tmp_path / "cold.co").read_bytes()


def test_a_users_header_that_shadows_one_in_it_wins(fast, tmp_path):
    (tmp_path / "include").mkdir()
    source = write(tmp_path / "a.hip", "#include <cstdint>\n" + kernel())
    arguments = [source, "-I", "include", "--arch", "gfx942"]
    warm_up(fast, *arguments[:3])
    assert fast.compile(*arguments)["pch"]

    write(tmp_path / "include" / "stdint.h", "#include_next <stdint.h>\n#define probe nested\n")
    assert names(fast.compile(*arguments)) == ["nested"]
    write(tmp_path / "include" / "cstdint", "#ifdef ASKED\n#define probe direct\n#endif\n")
    assert names(fast.compile(*arguments, "-DASKED")) == ["direct"]


def test_one_that_would_crowd_out_the_objects_is_not_kept(make_kiln, tmp_path):
    small = make_kiln(KILN_PCH=None, KILN_MAX_SIZE="1M")
    warm_up(small, write(tmp_path / "a.hip", kernel()))
    stats = small.stats()
    assert (stats["entries"], stats["pchs"]) == (1, 0)


def test_a_wrong_call_through_a_header_is_still_an_error(fast, tmp_path):
    source = (
        "int host_only();\ntemplate <class F> __host__ __device__ int call(F f) { return f(); }\n"
    )
    source += "struct Both { __host__ __device__ int operator()() { return CALLED; } };\n"
    path = write(tmp_path / "a.hip", source + kernel(body="x[0] = call(Both{});"))
    warm_up(fast, path, "-DCALLED=1")
    assert fast.compile(path, "--arch=gfx942", "-DCALLED=2")["pch"]
    wrong = fast.compile(path, "--arch=gfx942", "-DCALLED=host_only()", code=1)
    assert "reference to __host__ function 'host_only'" in wrong["reason"]["message"]


SUPPLIED_BY_HIPRTC = {
    "version": kernel(body="*x = (HIP_VERSION_MAJOR*10 + HIP_VERSION_MINOR) * HIP_VERSION_PATCH;"),
    "options": kernel(body="x[0] = __HIPCC_RTC__ + __OPTIMIZE__ + __cplusplus;"),
    "libraries": kernel(body='printf("%f", sinf(*x));'),
    "header": "#if !__has_include(<hiprtc_runtime.h>)\n#error\n#endif\n" + kernel(),
}


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["gfx1100", "gfx90a:sramecc+:xnack-"])
def test_what_hiprtc_itself_supplies_is_the_same_with_and_without(kiln, fast, tmp_path, arch):
    fast.compile(write(tmp_path / "twin.hip", kernel()), "--arch", arch)
    fast.settle()
    for name, text in SUPPLIED_BY_HIPRTC.items():
        source = write(tmp_path / f"{name}.hip", text)
        plain = kiln.compile(source, "--arch", arch, "-o", "plain.co")
        quick = fast.compile(source, "--arch", arch, "-o", "quick.co")
        assert (quick["status"], quick["pch"], quick["log"]) == ("ok", True, plain["log"]), name
        assert (tmp_path / "quick.co").read_bytes() == (tmp_path / "plain.co").read_bytes(), name


def test_a_source_that_includes_hiprtcs_header_again_fares_the_same(kiln, fast, tmp_path):
    warm_up(fast, write(tmp_path / "a.hip", kernel()))
    source = write(tmp_path / "b.hip", "#include <hiprtc_runtime.h>\n" + kernel())
    plain, quick = (each.compile(source, "--arch", "gfx942") for each in (kiln, fast))
    assert (quick["status"], quick["kernels"]) == ("ok", plain["kernels"])
