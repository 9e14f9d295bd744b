"""kiln why."""

import json

import pytest

from rig import store
from rig.kiln import CASES
from rig.manifests import add_tiny_family, tiny
from rig.sources import kernel, write
from rig.toolchain import copy_toolchain

pytestmark = pytest.mark.seeded("toolchain")

SOURCE = '#include "tile.h"\ntemplate <class T> __global__ void fill(T *x) { *x = TILE + K; }\n'
LINE = "fill.hip --arch gfx942 -I early -I late -D K=1 --name fill<int> -- -O2 -ffast-math"


@pytest.fixture
def key(kiln, tmp_path):
    write(tmp_path / "fill.hip", SOURCE)
    write(tmp_path / "late" / "tile.h", "#define TILE 1\n")
    (tmp_path / "early").mkdir()
    return kiln.compile(*LINE.split())["key"]


def why(kiln, line=LINE, **options):
    """Returns what `kiln why` says of the first rung."""
    return kiln.json("why", *line.split(), **options)["rungs"][0]


def found(rung):
    return [(difference["kind"], difference["name"]) for difference in rung["differences"]]


def test_each_change_of_the_request_is_named_and_nothing_is_compiled(kiln, key, tmp_path):
    write(tmp_path / "renamed.hip", SOURCE)
    changes = {
        ("K=1", "K=2"): [("define", "K")],
        ("K=1", "K=1 -D J"): [("define", "J")],
        ("-D K=1", ""): [("define", "K")],
        ("-O2", "-O3"): [("option", "-O3"), ("option", "-O2")],
        ("-O2 -ffast-math", "-ffast-math -O2"): [("option", None)],
        ("fill<int>", "fill<int> --name fill<char>"): [("name_expression", "fill<char>")],
        ("gfx942", "gfx90a"): [("target", None)],
        ("gfx942", "gfx942 --dialect cuda"): [("dialect", None)],
        ("-I late", "-I late -I ."): [("include_dirs", None)],
        ("fill.hip", "renamed.hip"): [("name", None)],
    }
    for (old, new), expected in changes.items():
        rung = why(kiln, LINE.replace(old, new))
        assert (rung["cache"], rung["nearest"]["key"], found(rung)) == ("miss", key, expected)
    text = kiln.run("why", *LINE.replace("K=1", "K=2").split()).stdout
    assert f"nearest: {key[:12]}" in text
    assert "the define K is '2'; it was '1'" in text

    hit = why(kiln, LINE.replace("gfx942", "gfx942:xnack-"), KILN_RECORD="asked.json")
    assert (hit["cache"], hit["key"]) == ("hit", key)
    stats = kiln.stats()
    assert (stats["compiles"], stats["requests"], kiln.json("show", key)["hits"]) == (1, 1, 0)
    assert not (tmp_path / "asked.json").exists()


@pytest.mark.usefixtures("key")
def test_each_change_of_a_file_is_named(kiln, tmp_path):
    def said():
        return [difference["message"] for difference in why(kiln)["differences"]]

    shadow = write(tmp_path / "early" / "tile.h", "")
    assert said() == [f"the header {shadow} is there now, and was not"]
    shadow.unlink()
    header = write(tmp_path / "late" / "tile.h", "#define TILE 2\n")
    assert said() == [f"the header {header} has changed"]
    header.unlink()
    write(tmp_path / "fill.hip", SOURCE + "\n")
    assert said() == ["the source fill.hip has changed", f"the header {header} is gone"]


def test_the_nearest_of_several_is_chosen(kiln):
    def spec(a, b, text):
        return {"source": kernel(), "defines": {"A": a, "B": b}, "headers": {"h.h": text}}

    near = kiln.spec(spec(1, 1, "old"))["key"]
    kiln.spec(spec(2, 2, "new"))
    kiln.spec({**spec(1, 1, "new"), "source": kernel("other")})
    write(kiln.cwd / "spec.json", json.dumps(spec(1, 1, "new")))
    rung = why(kiln, "--spec spec.json --arch gfx942")
    assert (rung["nearest"]["key"], found(rung)) == (near, [("header", "h.h")])


def test_a_new_toolchain_is_named_unless_it_cannot_matter(kiln, key, tmp_path):
    with open(copy_toolchain(kiln, tmp_path / "rocm"), "ab") as library:
        library.write(b"a later build")
    assert found(why(kiln, KILN_ROCM=tmp_path / "rocm")) == [("toolchain", None)]
    assert why(kiln, KILN_ROCM=tmp_path / "rocm", KILN_FROZEN=1)["key"] == key


def test_a_changed_header_of_the_toolchain_is_named(kiln, tmp_path):
    copy_toolchain(kiln, tmp_path / "rocm")
    write(tmp_path / "rocm" / "include" / "hip" / "hip_runtime.h", "")
    header = write(tmp_path / "rocm" / "include" / "extra.h", "")
    family = add_tiny_family(tmp_path) / "tiny" / "fast.hip"
    write(family, "#include <extra.h>\n" + family.read_text())
    kiln.env.update(KILN_ROCM=tmp_path / "rocm", KILN_TEMPLATE_PATH=family.parents[1])
    assert kiln.spec(tiny())["status"] == "ok"
    kiln.stop()
    header.write_text("// edited")
    assert found(why(kiln, "tiny --arch gfx942")) == [("system_header", str(header))]


def test_it_tells_how_an_entry_left(make_kiln, tmp_path):
    kiln = make_kiln(KILN_TEMPLATE_PATH=add_tiny_family(tmp_path))
    keys = [kiln.spec(tiny(n))["key"] for n in range(3)]
    kiln.env["KILN_MAX_SIZE"] = kiln.stats()["bytes"] + 500
    kiln.stop()
    kiln.spec(tiny(3))
    kiln.run("rm", keys[1])
    kiln.run("gc", "--max-size", kiln.stats()["bytes"] - 1)
    for n, kind in enumerate(["evicted", "removed", "collected"]):
        rung = why(kiln, f"tiny n={n} --arch gfx942")
        assert (rung["nearest"]["key"], found(rung)) == (keys[n], [(kind, None)])
    assert "it was evicted" in kiln.run("why", "tiny", "--arch", "gfx942").stdout
    assert found(why(kiln, "tiny n=9 --arch gfx942")) == [("param", "n")]


def test_it_follows_the_ladder_past_failures_and_blocks(kiln):
    line = (CASES / "fail" / "ptx_float.cu", "--fallback", CASES / "fail" / "plain.cu")
    kiln.run("block", kiln.compile(*line, "--arch", "gfx942")["key"])
    answer = kiln.json("why", *line, "--arch", "gfx942")
    assert [rung["reason"]["class"] for rung in answer["rungs"]] == ["ptx_on_amd", "blocked"]
    assert (answer["misses"], answer["compiles"]) == (False, False)


def test_a_frozen_server_is_told_what_its_bundle_has_instead(kiln, key, make_kiln):
    kiln.run("export", "all.db")
    server = make_kiln(KILN_BUNDLES="all.db", KILN_FROZEN="1")
    assert why(server)["cache"] == "bundle"
    rung = why(server, LINE.replace("K=1", "K=2"))
    assert (rung["reason"]["class"], found(rung)) == ("frozen", [("define", "K")])
    assert (rung["nearest"]["key"], rung["nearest"]["bundle"]) == (key, f"{kiln.cwd}/all.db")


def test_the_damaged_the_uncacheable_the_unknown_and_the_mistaken(kiln, key, tmp_path):
    store.damage(kiln, key)
    assert found(why(kiln)) == [("damaged", None)]
    write(tmp_path / "clock.hip", kernel(body="x[0] = __TIME__[0];"))
    assert found(why(kiln, "clock.hip --arch gfx942")) == [("uncacheable", None)]
    assert (
        "nothing like it" in kiln.run("why", "group_norm", "dtype=f16", "--arch", "gfx942").stdout
    )
    assert "no source file" in kiln.run("why", "none.hip", "--arch", "gfx942", code=2).stderr
