"""Which paths were one file belongs in the key, since `#pragma once` can tell."""

import os
import re
import shutil

import pytest

from rig.kiln import wait_until
from rig.sources import kernel, names, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

# The kernel is named for how many times this header was read.
COUNTED = (
    "#pragma once\n#ifdef NAME\n#undef NAME\n#define NAME twice\n#else\n#define NAME once\n#endif\n"
)


def ask(kiln, tree, *arguments, **options):
    result = kiln.compile("main.hip", "--arch=gfx942", *arguments, cwd=tree, **options)
    return result["cache"], *names(result)


def why(kiln, tree):
    return kiln.run("why", "main.hip", "--arch=gfx942", cwd=tree).stdout


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "tree"
    write(root / "main.hip", '#include "a/t.h"\n#include "b/t.h"\n' + kernel("NAME"))
    write(root / "a/t.h", COUNTED)
    write(root / "b/t.h", COUNTED)
    return root


def link(tree, kind):
    shutil.rmtree(tree / "b")
    if kind == "folder":
        (tree / "b").symlink_to("a")
        return
    (tree / "b").mkdir()
    if kind == "hard":
        os.link(tree / "a/t.h", tree / "b/t.h")
    else:
        (tree / "b/t.h").symlink_to("../a/t.h")


def test_copies_that_become_one_file(kiln, tree):
    assert ask(kiln, tree) == ("miss", "twice")
    link(tree, "symbolic")
    assert f"{tree}/a/t.h and {tree}/b/t.h are one file now, and were not" in why(kiln, tree)
    assert ask(kiln, tree) == ("miss", "once")
    for kind in "hard", "folder":
        link(tree, kind)
        assert ask(kiln, tree) == ("hit", "once")
    assert len({entry["key"] for entry in kiln.json("ls")}) == 2


def test_a_link_moves_with_its_tree_and_its_bundle_and_a_copy_misses(kiln, make_kiln, tree):
    link(tree, "symbolic")
    assert ask(kiln, tree) == ("miss", "once")
    linked = shutil.copytree(tree, tree.with_name("linked"), symlinks=True)
    copied = shutil.copytree(tree, tree.with_name("copied"))
    kiln.run("export", "links.db")
    server = make_kiln(KILN_BUNDLES=kiln.cwd / "links.db", KILN_FROZEN=1)
    assert ask(server, linked) == ("bundle", "once")
    server.compile("main.hip", "--arch=gfx942", cwd=copied, code=1)

    assert ask(kiln, linked) == ("hit", "once")
    assert "b/t.h were one file, and are not now" in why(kiln, copied)
    assert ask(kiln, copied) == ("miss", "twice")


def test_a_redefinition_is_forgotten_when_a_link_mends_it(kiln, tree):
    for folder in "ab":
        write(tree / folder / "t.h", "#pragma once\n#define NAME mended\nint defined;\n")
    arguments = ["main.hip", "--arch=gfx942"]
    assert "redefinition" in kiln.compile(*arguments, cwd=tree, code=1)["reason"]["message"]
    link(tree, "hard")
    assert ask(kiln, tree) == ("miss", "mended")


def test_a_link_to_the_main_file(kiln, tree):
    text = "#pragma once\n#ifdef MAIN\n#define probe again\n#else\n#define MAIN\n"
    main = write(tree / "main.hip", text + '#include "twin.h"\n' + kernel() + "#endif\n")
    (tree / "twin.h").symlink_to("main.hip")
    assert ask(kiln, tree) == ("miss", "probe")
    (tree / "twin.h").unlink()
    shutil.copy(main, tree / "twin.h")
    assert ask(kiln, tree) == ("miss", "again")


def test_a_header_whose_name_is_not_utf8(kiln, tmp_path):
    header = write(tmp_path / os.fsdecode(b"caf\xe9%41.h"), "#define NAME old\n")
    (tmp_path / "main.hip").write_bytes(b'#include "caf\xe9%41.h"\n' + kernel("NAME").encode())
    assert [ask(kiln, tmp_path) for _ in range(2)] == [("miss", "old"), ("hit", "old")]
    header.write_text("#define NAME now\n")
    assert "%41.h has changed" in why(kiln, tmp_path)
    assert ask(kiln, tmp_path) == ("miss", "now")


def test_embed_looks_beside_the_file_that_a_link_leads_to_in_this_tree(kiln, tmp_path):
    def embedded(root):
        cache, _ = ask(kiln, root, "-o", tmp_path / "out.co")
        return cache, re.search(rb"table of (\w+)", (tmp_path / "out.co").read_bytes())[1]

    first = tmp_path / "first"
    write(first / "main.hip", '#include "table.h"\n' + kernel())
    for folder in "ab":
        write(first / folder / "table.h", '__device__ char t[] = {\n#embed "t.bin"\n};\n')
        write(first / folder / "t.bin", f"table of {folder}.")
    (first / "table.h").symlink_to("a/table.h")
    assert embedded(first) == ("miss", b"a")
    second = shutil.copytree(first, tmp_path / "second", symlinks=True)
    assert embedded(second) == ("hit", b"a")
    write(second / "a/t.bin", "table of edited.")
    assert embedded(second) == ("miss", b"edited")
    (first / "table.h").unlink()
    (first / "table.h").symlink_to("b/table.h")
    assert embedded(first) == ("miss", b"b")


@pytest.mark.parametrize("other", ["system", "user"])
def test_a_link_to_a_system_header(kiln, tmp_path, other):
    """Kiln takes all that is below a lib/gcc for the system's."""
    header = write(tmp_path / "lib/gcc/t.h", COUNTED)
    twin = header.with_name("twin.h") if other == "system" else tmp_path / "twin.h"
    twin.symlink_to(header)
    write(tmp_path / "main.hip", f'#include "{header}"\n#include "{twin}"\n' + kernel("NAME"))
    assert [ask(kiln, tmp_path) for _ in range(2)] == [("miss", "once"), ("hit", "once")]
    twin.unlink()
    shutil.copy(header, twin)
    wait_until(lambda: ask(kiln, tmp_path) == ("miss", "twice"), "the copy is noticed")
