"""KILN_RECORD, and the prebuild of what it wrote."""

import json
import shutil

import pytest

from rig.manifests import outcomes, tiny
from rig.sources import kernel, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


def test_a_run_is_replayed_in_another_place_for_other_targets(kiln, make_kiln, tmp_path):
    tree = tmp_path / "tree"
    write(tree / "app" / "k.hip", '#include "a.h"\n#include "b.h"\n' + kernel(body="*x = A + B;"))
    write(tree / "app" / "inc" / "a.h", "#define A 1\n")
    write(tree / "common" / "b.h", "#define B 2\n")
    (tree / "ci").mkdir()

    def serve(server, root, arch, **variables):
        lines = [["tiny", "n=1"], ["k.hip", "-I", "inc", "--wait", "99999", "--", "-I../common"]]
        return [
            server.compile("--arch", arch, *line, cwd=root / "app", **variables)["cache"]
            for line in lines * 2
        ]

    serve(kiln, tree, "GFX942:xnack-", KILN_RECORD="../ci/run.json")
    assert json.loads((tree / "ci" / "run.json").read_text()) == {
        "arch": ["gfx942:xnack-"],
        "kernels": [
            {"template": "tiny", "params": {"n": "1"}},
            {
                "folder": "../app",
                "file": "k.hip",
                "include_dirs": ["inc"],
                "options": ["-I../common"],
            },
        ],
    }
    moved = shutil.move(tree, tmp_path / "moved")
    report = kiln.json("prebuild", moved / "ci" / "run.json", "--arch", "gfx1100", "-o", "b.db")
    assert outcomes(report) == ["built", "built"]
    server = make_kiln(KILN_BUNDLES=tmp_path / "b.db", KILN_FROZEN=1)
    assert serve(server, moved, "gfx1100") == ["bundle"] * 4


def test_paths_in_options_are_made_relative(kiln, tmp_path):
    write(tmp_path / "inc" / "pre.h", "")

    def options(start):
        folders = [f"-I{start}inc", "-I", f"{start}a", f"-isystem={start}b", "-I/opt/elsewhere"]
        folders += [f"-I{start}c,/opt/elsewhere,{start}d", f"-Xcompiler=-Wall,-I{start}e"]
        folders += ["--options-file", f"{start}inc/pre.h"]
        return [*folders, "-include", f"{start}inc/pre.h", f"-DWHERE={tmp_path}/c"]

    spec = {"source": kernel(), "options": options(f"{tmp_path}/")}
    kiln.spec(spec, KILN_RECORD="run.json", KILN_ROCM="none", code=1)
    assert json.loads((tmp_path / "run.json").read_text())["kernels"][0]["options"] == options("")


def test_runs_add_up(make_kiln, tmp_path):
    path = tmp_path / "run.json"
    servers = [make_kiln(KILN_RECORD=path, KILN_ROCM="none") for _ in range(2)]
    clients = [
        servers[n % 2].start(
            "compile", "tiny", f"n={n // 2}", "--arch", ["gfx942", "gfx90a"][n % 2]
        )
        for n in range(16)
    ]
    for client in clients:
        client.communicate()
    servers[0].compile("tiny", "m=1", "--arch", "gfx1100", code=2)
    manifest = json.loads(path.read_text())
    assert sorted(manifest["arch"]) == ["gfx90a", "gfx942"]
    assert sorted(spec["params"]["n"] for spec in manifest["kernels"]) == list("01234567")

    manifest["kernels"][0]["allow_fallback"] = True
    path.write_text(json.dumps(manifest))
    servers[0].spec({"template": "tiny", "params": manifest["kernels"][0]["params"]}, code=1)
    assert json.loads(path.read_text()) == manifest


def test_a_hit_is_recorded_again_in_a_new_file(kiln, tmp_path):
    kiln.spec({"source": kernel()})
    for _ in range(2):
        assert kiln.spec({"source": kernel()}, KILN_RECORD="run.json")["cache"] == "hit"
        assert json.loads((tmp_path / "run.json").read_text())["kernels"] == [{"source": kernel()}]
        (tmp_path / "run.json").unlink()


@pytest.mark.parametrize("path", ["notes.txt", "other.json", "absent/run.json", "."])
def test_a_file_that_cannot_be_used_costs_a_warning_and_no_more(kiln, tmp_path, path):
    notes = write(tmp_path / "notes.txt", "notes")
    other = write(tmp_path / "other.json", "{}")
    result = kiln.spec(tiny(), KILN_RECORD=path)
    assert result["status"] == "ok"
    assert "KILN_RECORD is not in force" in result["notice"]
    assert (notes.read_text(), other.read_text()) == ("notes", "{}")
