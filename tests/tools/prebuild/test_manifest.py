"""Manifests, as people write them."""

import json

import pytest

from rig.manifests import keys, tiny, write_manifest
from rig.sources import kernel, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


def pairs(report):
    return [(build["kernel"], build["arch"]) for build in report["builds"]]


def test_lists_multiply(prebuild):
    source = {"name": "k.hip", "source": "", "defines": {"Z": 0, "A": [1, 2], "B": ["x", 0.5]}}
    report = prebuild(source, flags=["--check"], code=1)
    assert [build["kernel"] for build in report["builds"]] == [
        "k.hip A=1 B=x Z=0",
        "k.hip A=1 B=0.5 Z=0",
        "k.hip A=2 B=x Z=0",
        "k.hip A=2 B=0.5 Z=0",
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--arch", "gfx90a;gfx1100"],
        ["--arch", " GFX90A, gfx1100 gfx90a;"],
        ["--arch", "gfx90a", "--arch=gfx1100,gfx90a"],
    ],
)
def test_targets_on_the_command_line_stand_in_for_the_manifests(prebuild, flags):
    kernels = tiny(1), tiny(2, arch=["gfx1100", "gfx1201"])
    report = prebuild(*kernels, flags=["--check", *flags], code=1)
    assert [(name[5:8], arch) for name, arch in pairs(report)] == [
        ("n=1", "gfx90a"),
        ("n=1", "gfx1100"),
        ("n=2", "gfx1100"),
    ]


def test_every_way_of_saving_gives_the_same_keys(kiln, tmp_path):
    def manifest(numbers, flag, arch):
        defined = {"source": kernel(body="x[0] = K;"), "defines": {"K": numbers[0]}}
        return json.dumps({"arch": arch, "kernels": [tiny(numbers, flag), defined]}, indent=1)

    clean = manifest([1, 2], False, ["gfx942"])
    expected = keys(kiln.json("prebuild", write(tmp_path / "m.json", clean)))
    for text in [
        "\ufeff" + clean,
        clean.replace("\n", "\r\n"),
        manifest(["1", "2"], "false", "GFX942;"),
    ]:
        (tmp_path / "m.json").write_bytes(text.encode())
        assert keys(kiln.json("prebuild", "m.json", "--check")) == expected
    assert keys(kiln.json("prebuild", "-", "--check", stdin=clean)) == expected


def test_paths_start_from_the_manifest(kiln, tmp_path):
    write(tmp_path / "tree" / "src" / "k.hip", '#include "k.h"\n' + kernel("NAME"))
    write(tmp_path / "tree" / "include" / "k.h", "#define NAME found\n")
    write_manifest(
        tmp_path / "tree" / "ci" / "m.json",
        {"file": "../src/k.hip", "include_dirs": ["../include"]},
        {"folder": "..", "file": "src/k.hip", "options": ["-Iinclude"]},
    )
    first, second = keys(kiln.json("prebuild", "tree/ci/m.json"))
    assert first == second


WIDE = {"source": "", "defines": {f"D{i}": list(range(10)) for i in range(40)}}


@pytest.mark.parametrize(
    ("kernel_spec", "kind", "words"),
    [
        ({"templat": "tiny"}, "bad_spec", "unknown field 'templat'; did you mean 'template'?"),
        (tiny(allow_falback=True), "bad_spec", "did you mean 'allow_fallback'?"),
        ({"template": "tiny", "params": {"brokn": True}}, "bad_spec", "did you mean 'broken'?"),
        ({"template": "tinny"}, "bad_spec", "'tiny'"),
        ({"file": "absent.hip"}, "bad_spec", "there is no source file"),
        (tiny([]), "bad_spec", "params: 'n' lists no value"),
        (tiny([1, "two"]), "bad_spec", "n=two"),
        (tiny(arch="gfx924"), "unknown_arch", "gfx942"),
        (tiny(allow_fallback=["gfx11000"]), "unknown_arch", "allow_fallback: "),
        ("tiny", "bad_spec", "expected an object"),
        (WIDE, "too_large", "more than 100000 builds"),
    ],
)
def test_a_mistake_is_placed_before_anything_is_compiled(kiln, prebuild, kernel_spec, kind, words):
    refusal = prebuild(tiny(), kernel_spec, code=2)
    assert reason(refusal) == kind
    assert "kernels.json: kernels[1]" in refusal["reason"]["message"]
    assert words in refusal["reason"]["message"]
    assert kiln.stats()["compiles"] == 0


@pytest.mark.parametrize(
    ("manifest", "flags", "words"),
    [
        ({"arch": "gfx942", "kernals": []}, [], "did you mean 'kernels'?"),
        ({"arch": "gfx942", "kernels": []}, [], "nothing to build"),
        ({"kernels": [tiny()]}, [], "no target is given"),
        ({"kernels": [tiny(arch="gfx942")]}, ["--arch", "gfx1100"], "nothing to build"),
        ({"kernels": [tiny()]}, ["--arch", "gfx942", "gfx1100"], "in quotes"),
        ({"arch": "gfx942", "kernels": [tiny()]}, ["--arch", ""], "target"),
        ({"arch": "gfx942", "kernels": [tiny()]}, ["-o", "m.json"], "over the manifest"),
        ({"arch": "gfx942", "kernels": [tiny()]}, ["-o", "."], "cannot replace"),
        ({"arch": "gfx942", "kernels": [tiny()]}, ["-o", "a", "--junit", "a"], "the same file"),
        ({"arch": "gfx942", "kernels": [{"file": "k.hip"}]}, ["-o", "k.hip"], "over the source"),
        ({"arch": "gfx942", "kernels": [{"file": "k.hip"}]}, ["--junit=k.hip"], "over the source"),
    ],
)
def test_a_mistake_in_the_whole(kiln, tmp_path, manifest, flags, words):
    write(tmp_path / "m.json", json.dumps(manifest))
    write(tmp_path / "k.hip", "")
    assert words in kiln.run("prebuild", "m.json", *flags, code=2).stderr
