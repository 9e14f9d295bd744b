"""A spec goes in, and a code object with its kernels comes back."""

import struct

import pytest

from rig.kiln import CASES
from rig.sources import kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SAXPY = CASES / "bench" / "saxpy.hip"
ELF_MACHINE_AMDGPU = 224


@pytest.mark.seeded(None)
def test_a_miss_then_a_hit_give_the_same_object(kiln, tmp_path):
    first = kiln.compile(SAXPY, "--arch", "gfx942", "-o", "first.co")
    second = kiln.compile(SAXPY, "--arch", "gfx942", "-o", "second.co")
    assert (first["status"], first["cache"], second["cache"]) == ("ok", "miss", "hit")
    assert first["key"] == second["key"]
    code = (tmp_path / "first.co").read_bytes()
    assert code == (tmp_path / "second.co").read_bytes()
    assert struct.unpack_from("<4s14xH", code) == (b"\x7fELF", ELF_MACHINE_AMDGPU)
    stats = kiln.stats()
    assert [stats[name] for name in ("requests", "hits", "compiles", "entries")] == [2, 1, 1, 1]


@pytest.mark.parametrize(("arch", "wave_size"), [("gfx942", 64), ("gfx1100", 32)])
def test_kernels_are_described(shared_kiln, arch, wave_size):
    (saxpy,) = shared_kiln.compile(SAXPY, "--arch", arch)["kernels"]
    assert (saxpy["name"], saxpy["symbol"], saxpy["wave_size"]) == ("saxpy", "saxpy", wave_size)
    assert saxpy["vgprs"] > 0
    assert saxpy["sgprs"] > 0
    assert [tuple(arg.values()) for arg in saxpy["args"]] == [
        (0, 4, "value", "f32"),
        (8, 8, "pointer", "f32", True),
        (16, 8, "pointer", "f32"),
        (24, 4, "value", "i32"),
    ]


def test_name_expressions_are_instantiated_and_lowered(shared_kiln):
    source = "namespace n { template <class T, int N> __global__ void fill(T *x) { *x = N; } }"
    result = shared_kiln.spec({"source": source, "names": ["n::fill<int, 2>", "n::fill<float,3>"]})
    assert sorted(names(result)) == ["n::fill<float, 3>", "n::fill<int, 2>"]
    assert result["names"]["n::fill<float,3>"] == "_ZN1n4fillIfLi3EEEvPT_"


def test_headers_come_from_memory_and_from_folders(shared_kiln, tmp_path):
    write(tmp_path / "include" / "disk.h", "#define FROM_DISK disk\n")
    spec = {
        "source": '#include "deep/tile.h"\n#include <disk.h>\n'
        + kernel("FROM_MEMORY")
        + kernel("FROM_DISK"),
        "headers": {
            "deep/tile.h": '#include "../empty.h"\n#define FROM_MEMORY memory',
            "empty.h": "",
        },
        "include_dirs": ["include"],
    }
    assert names(shared_kiln.spec(spec, cwd=tmp_path)) == ["memory", "disk"]


def test_a_macro_may_have_a_name_that_the_built_in_header_uses(shared_kiln):
    spec = {"source": kernel(body="T t = N; x[0] = t;"), "defines": {"T": "float", "N": 3}}
    assert shared_kiln.spec(spec)["status"] == "ok"


def test_the_log_has_the_users_paths_and_no_others(shared_kiln, tmp_path):
    header = write(tmp_path / "a b" / "warn.h", "\n#warning careful\n")
    source = write(tmp_path / "main.hip", '#include "warn.h"\n' + kernel())
    log = shared_kiln.compile(source, "-I", header.parent, "--arch", "gfx942")["log"]
    assert log.startswith(f"In file included from {source}:1:\n{header}:2:2: warning: careful")
    assert "/kiln/" not in log
    assert "comgr" not in log


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_source_as_people_save_it_gives_the_same_object(shared_kiln, tmp_path, start, newline):
    saved = tmp_path / "saxpy.hip"
    saved.write_bytes(start + SAXPY.read_bytes().replace(b"\n", newline) + b"// caf\xe9")
    shared_kiln.compile(saved, "--arch", "gfx942", "-o", tmp_path / "saved.co")
    shared_kiln.compile(SAXPY, "--arch", "gfx942", "-o", tmp_path / "clean.co")
    assert (tmp_path / "saved.co").read_bytes() == (tmp_path / "clean.co").read_bytes()


def test_a_nul_does_not_cut_a_source_short(shared_kiln, tmp_path):
    source = write(tmp_path / "nul.hip", kernel("before") + "\0\n" + kernel("after"))
    assert names(shared_kiln.compile(source, "--arch", "gfx942")) == ["before", "after"]


def test_the_environment_does_not_reach_the_compiler(make_kiln):
    kiln = make_kiln(HIPRTC_COMPILE_OPTIONS_APPEND="-Dprobe=leaked", CPATH="/nowhere")
    assert names(kiln.spec({"source": kernel()})) == ["probe"]


def test_the_code_object_suits_an_older_runtime(shared_kiln):
    shared_kiln.spec({"source": kernel("versioned")})
    older = shared_kiln.spec({"source": kernel("versioned"), "code_object_version": 4})
    assert (older["cache"], older["code_object_version"]) == ("miss", 4)


def test_a_full_target_id_is_canonical_and_hits_the_bare_processor(kiln):
    bare = kiln.compile(SAXPY, "--arch", "gfx942")
    full = kiln.compile(SAXPY, "--arch", "GFX942:xnack-:sramecc+")
    assert (full["cache"], full["key"]) == ("hit", bare["key"])
    assert full["arch"] == "gfx942:sramecc+:xnack-"


def test_an_object_for_one_feature_does_not_serve_the_other(kiln):
    targets = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx90a"]
    assert [kiln.compile(SAXPY, "--arch", arch)["cache"] for arch in targets] == ["miss"] * 3


def test_an_unknown_target_gets_the_nearest_names(kiln):
    result = kiln.compile(SAXPY, "--arch", "gfx492", code=2)
    assert reason(result) == "unknown_arch"
    assert "gfx942" in result["reason"]["message"]


def test_a_target_is_never_guessed(kiln):
    assert "--arch" in kiln.run("compile", SAXPY, code=2).stderr


def test_group_norm_has_three_rungs(shared_kiln):
    for variant in ("tuned", "portable", "reference"):
        result = shared_kiln.compile(
            "group_norm", "dtype=f16", "--variant", variant, "--arch=gfx942"
        )
        assert (result["status"], result["variant"]) == ("ok", variant)
        assert set(result["plan"]["kernels"]) <= set(names(result))


def test_mixed_types_are_an_error_and_never_a_fallback(kiln):
    mixed = ["group_norm", "dtype=f16", "param_dtype=bf16", "--arch", "gfx942"]
    result = kiln.compile(*mixed, code=2)
    assert (result["status"], reason(result)) == ("error", "dtype_mismatch")
    assert kiln.stats()["compiles"] == 0
