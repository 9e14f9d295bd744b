"""A stale object is never served, and what has not changed is a hit. One daemon runs throughout.

Each source names its kernel by a macro from a header, so a result shows which text was compiled.
"""

import os
import shutil
import subprocess

import pytest

from rig import wire
from rig.kiln import BUILD, ROOT, wait_until
from rig.sources import kernel, names, write
from rig.toolchain import copy_toolchain

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "tree"
    write(root / "src" / "main.hip", '#include "outer.h"\n' + kernel("NAME"))
    write(root / "second" / "outer.h", '#include "../nested/inner.h"\n')
    write(root / "nested" / "inner.h", "#define NAME old\n")
    (root / "first").mkdir()
    return root


def ask(kiln, tree, *more):
    arguments = ["src/main.hip", "-I", "first", "-I", "second", "--arch", "gfx942", *more]
    result = kiln.compile(*arguments, cwd=tree)
    return result["cache"], *names(result)


def test_an_edit_to_a_nested_header_that_keeps_its_size_and_time(kiln, tree):
    assert [ask(kiln, tree), ask(kiln, tree)] == [("miss", "old"), ("hit", "old")]
    inner = tree / "nested" / "inner.h"
    before = inner.stat()
    inner.write_text("#define NAME now\n")
    os.utime(inner, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ask(kiln, tree) == ("miss", "now")
    inner.write_text("#define NAME old\n")
    assert ask(kiln, tree) == ("hit", "old")


@pytest.mark.parametrize("folder", ["src", "first"])
def test_a_new_header_that_shadows_an_old_one(kiln, tree, folder):
    assert ask(kiln, tree) == ("miss", "old")
    write(tree / folder / "outer.h", "#define NAME shadow\n")
    assert ask(kiln, tree) == ("miss", "shadow")


def test_an_include_folder_that_comes_to_exist(kiln, tree):
    (tree / "first").rmdir()
    assert ask(kiln, tree) == ("miss", "old")
    write(tree / "first" / "outer.h", "#define NAME shadow\n")
    assert ask(kiln, tree) == ("miss", "shadow")


@pytest.mark.parametrize("probe", ['"maybe.h"', "<sub/maybe.h>", "COMPUTED"])
def test_a_header_that_has_include_did_not_find_and_now_would(kiln, tree, probe):
    write(
        tree / "nested" / "inner.h",
        f"#define COMPUTED <maybe.h>\n#if __has_include({probe})\n#define NAME with\n"
        "#else\n#define NAME without\n#endif\n",
    )
    assert [ask(kiln, tree), ask(kiln, tree)] == [("miss", "without"), ("hit", "without")]
    write(tree / "first" / "maybe.h", "")
    write(tree / "first" / "sub" / "maybe.h", "")
    assert ask(kiln, tree) == ("miss", "with")


def test_a_link_that_is_pointed_elsewhere(kiln, tree):
    write(tree / "other" / "inner.h", "#define NAME other\n")
    (tree / "nested").rename(tree / "real")
    (tree / "nested").symlink_to("real")
    assert ask(kiln, tree) == ("miss", "old")
    (tree / "nested").unlink()
    (tree / "nested").symlink_to("other")
    assert ask(kiln, tree) == ("miss", "other")


def test_an_include_folder_that_gave_nothing_may_go(kiln, tree):
    assert ask(kiln, tree) == ("miss", "old")
    (tree / "first").rmdir()
    assert ask(kiln, tree) == ("hit", "old")


def test_a_pre_included_header_moves_with_its_tree(kiln, tree, tmp_path):
    write(tree / "forced" / "pre.h", "#define old forced\n")
    options = ["--", "-include", "forced/pre.h"]
    assert ask(kiln, tree, *options) == ("miss", "forced")
    moved = shutil.move(tree, tmp_path / "moved")
    assert ask(kiln, moved, *options) == ("hit", "forced")
    write(moved / "forced" / "pre.h", "#define old edited\n")
    assert ask(kiln, moved, *options) == ("miss", "edited")


@pytest.mark.parametrize("folder", ["nested", "kiln-1.0/scratch-work"])
def test_an_absolute_include_from_inline_source(kiln, tree, folder):
    inner = write(tree / folder / "inner.h", "#define NAME old\n")
    spec = {"source": f'#include "{inner}"\n' + kernel("NAME")}
    assert [kiln.spec(spec)["cache"] for _ in range(3)] == ["miss", "hit", "hit"]
    inner.write_text("#define NAME now\n")
    assert names(kiln.spec(spec)) == ["now"]


def test_moving_or_touching_the_tree_is_a_hit(kiln, tree, tmp_path):
    write(tree / "nested" / "inner.h", "#define NAME old\n__device__ char file[] = __FILE__;\n")
    assert ask(kiln, tree) == ("miss", "old")
    for path in tree.rglob("*"):
        path.touch()
    assert ask(kiln, tree) == ("hit", "old")
    moved = shutil.copytree(tree, tmp_path / "else where")
    shutil.rmtree(tree)
    assert ask(kiln, moved, "-o", tmp_path / "moved.co") == ("hit", "old")
    assert bytes(tmp_path) not in (tmp_path / "moved.co").read_bytes()


@pytest.mark.seeded("toolchain")
def test_each_part_of_a_request_is_in_its_key(kiln):
    base = {"source": kernel() + "template <int> __global__ void t() {}", "headers": {"a.h": ""}}
    changes = [
        {},
        {"options": ["-O1"]},
        {"defines": {"A": 1}},
        {"defines": {"A": 2}},
        {"headers": {"a.h": "//"}},
        {"names": ["t<1>"]},
        {"dialect": "cuda"},
        {"arch": "gfx90a"},
    ]
    results = [kiln.spec({**base, **change}) for change in changes]
    assert {result["cache"] for result in results} == {"miss"}
    assert len({result["key"] for result in results}) == len(changes)


def test_other_spellings_of_a_request_are_hits(kiln):
    kiln.spec({"source": kernel(), "defines": {"A": 1, "B": "2"}})
    assert kiln.spec({"defines": {"B": 2}, "source": kernel()}, "--", "-DA")["cache"] == "hit"


def test_an_edited_template(kiln, tmp_path):
    folder = shutil.copytree(
        ROOT / "templates/kernels/scaled_residual_add", tmp_path / "own/scaled"
    )
    shutil.copytree(ROOT / "templates/kernels/common", tmp_path / "own/common")

    def ask_template():
        arguments = ["scaled", "dtype=f32", "--arch", "gfx942"]
        return kiln.compile(*arguments, KILN_TEMPLATE_PATH=folder.parent)

    assert [ask_template()["cache"] for _ in range(3)] == ["miss", "hit", "hit"]
    with (folder / "tuned.hip").open("a") as source:
        source.write("KILN_KERNEL(64) void added() {}\n")
    assert "added" in names(ask_template())


def test_a_time_macro_that_is_never_expanded_is_a_hit(kiln, tree):
    write(tree / "nested" / "inner.h", "#define NAME old // not __TIME__\n#define BUILT __DATE__\n")
    assert [ask(kiln, tree), ask(kiln, tree)] == [("miss", "old"), ("hit", "old")]


@pytest.mark.parametrize("macro", ["__TIME__", "__DATE__", "__TIMESTAMP__", "JOIN(__TI, ME__)"])
def test_what_tells_the_time_is_not_cached(kiln, tree, macro):
    macros = "#define NAME timed\n#define JOIN(a, b) a##b\n"
    write(tree / "nested" / "inner.h", f"{macros}__device__ char when[] = {macro};\n")
    assert [ask(kiln, tree), ask(kiln, tree)] == [("miss", "timed")] * 2
    assert kiln.stats()["entries"] == 0


@pytest.mark.seeded("toolchain")
def test_another_toolchain(kiln, tmp_path):
    hiprtc = copy_toolchain(kiln, tmp_path / "rocm")

    def ask_copy():
        return kiln.spec({"source": kernel()}, KILN_ROCM=hiprtc.parent)

    first = ask_copy()
    assert [ask_copy()["cache"] for _ in range(2)] == ["hit", "hit"]
    upgraded = tmp_path / "upgraded"
    upgraded.write_bytes(hiprtc.read_bytes() + b"\0")
    upgraded.replace(hiprtc)
    later = wait_until(lambda: (r := ask_copy())["key"] != first["key"] and r, "it is noticed")
    assert (later["status"], later["cache"]) == ("ok", "miss")


@pytest.mark.seeded("toolchain")
def test_another_shim(kiln, tmp_path):
    """The shims are inside the daemon, so this runs a copy in which one byte of them differs."""
    assert kiln.spec({"source": kernel()})["cache"] == "miss"
    kiln.stop()
    (tmp_path / "other" / "bin").mkdir(parents=True)
    (tmp_path / "other" / "libexec").symlink_to(BUILD / "libexec")
    daemon = shutil.copy(BUILD / "bin" / "kilnd", tmp_path / "other" / "bin" / "kilnd")
    program = daemon.read_bytes()
    assert b"#ifndef KILN_PRELUDE_H" in program
    daemon.write_bytes(program.replace(b" KILN_PRELUDE_H", b" KILN_PRELUDE_X"))
    subprocess.run(
        [daemon, "--background"], env=kiln.environment(), check=True, capture_output=True
    )
    assert kiln.spec({"source": kernel()}, KILN_AUTOSTART="0")["cache"] == "miss"


def test_inline_source_rests_on_no_file_of_the_machine(kiln):
    """Otherwise neither a client in another container nor a bundle elsewhere could use it."""
    with wire.connect(kiln, file_view="another container") as connection:
        assert connection.ask({"source": kernel(), "arch": "gfx942"}).fields["status"] == "ok"
