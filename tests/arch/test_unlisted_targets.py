"""Targets that the compiler knows and the table lacks.

The only such GPUs of ROCm 7.2 and 6.3 are older than the table, so gfx803 stands for a new one.
tests/daemon/with_nvrtc.py has NVIDIA's.
"""

import json

import pytest

from rig.sources import kernel, reason, write
from rig.stand_in import ON_STAND_IN

pytestmark = pytest.mark.seeded("toolchain")

UNLISTED = "gfx803"
SOURCE = {"source": kernel(), "arch": UNLISTED}
FAMILY = {"template": "scaled_residual_add", "params": {"dtype": "f32"}, "arch": UNLISTED}


def test_the_facts_come_from_the_compiler(plain_kiln):
    assert UNLISTED not in [row["name"] for row in plain_kiln.json("arches")]
    rows = plain_kiln.json("arches", UNLISTED, "gfx801:xnack+")
    facts = "id", "wave_size", "lds_bytes", "matrix", "fp8", "xnack", "sramecc"
    assert [[row[fact] for fact in facts] for row in rows] == [
        [UNLISTED, 64, 65536, "none", "none", False, False],
        ["gfx801:xnack+", 64, 65536, "none", "none", True, False],
    ]


@pytest.mark.once
@pytest.mark.core
def test_the_probe_finds_what_the_table_says(plain_kiln):
    """This is what vouches for the probe on a GPU of another wave size, LDS or matrix unit."""
    known = plain_kiln.json("doctor")["processors"]
    examples = "gfx908", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"
    for row in plain_kiln.json("arches", *(name for name in examples if name in known)):
        result = plain_kiln.spec({"probe": True, "arch": row["name"]})
        kernels = {kernel["name"]: kernel for kernel in result["kernels"]}
        limits = kernels.pop("limits")
        assert (limits["wave_size"], limits["lds_bytes"]) == (row["wave_size"], row["lds_bytes"])
        expected = {row["matrix"]} | {f for f in ("tile", "fp8") if row[f] not in (False, "none")}
        assert set(kernels) - {"xnack", "sramecc"} == expected - {"none"}, row


def test_a_family_is_shaped_by_those_facts(plain_kiln):
    spec = {"template": "attention", "params": {"dtype": "f16", "head_dim": 64}, "arch": UNLISTED}
    result = plain_kiln.spec(spec)
    assert (result["status"], result["variant"]) == ("ok", "portable")
    assert result["plan"]["target"]["wave_size"] == result["kernels"][0]["wave_size"] == 64


def test_its_kernels_are_stored_inspected_and_served_with_no_compiler(kiln, make_kiln):
    keys = [kiln.spec(spec)["key"] for spec in (SOURCE, FAMILY)]
    kiln.stop()
    assert [kiln.spec(spec)["cache"] for spec in (SOURCE, FAMILY)] == ["hit", "hit"]
    assert kiln.stats()["compiles"] == 0
    assert all(key[:12] in kiln.run("ls", "--arch", UNLISTED).stdout for key in keys)
    assert kiln.json("show", keys[0])["arch"] == UNLISTED
    assert "s_endpgm" in kiln.run("disasm", keys[0]).stdout
    why = kiln.json("why", "scaled_residual_add", "dtype=f32", "--arch", UNLISTED)
    assert [rung["key"] for rung in why["rungs"]] == keys[1:]

    kiln.run("export", "all.db")
    server = make_kiln(KILN_BUNDLES="all.db", KILN_FROZEN=1, KILN_ROCM="none")
    assert [server.spec(spec)["key"] for spec in (SOURCE, FAMILY)] == keys
    assert reason(server.spec(SOURCE | {"source": kernel("other")}, code=1)) == "frozen"
    kiln.run("export", "one.db", "--template", "scaled_residual_add")
    assert server.spec(FAMILY, KILN_BUNDLES="one.db")["key"] == keys[1]


def test_the_drop_ins_spec_is_compiled(plain_kiln):
    assert plain_kiln.spec(SOURCE | {"verbatim": True})["kernels"][0]["wave_size"] == 64


def test_it_is_launched_on(plain_kiln):
    device = {**ON_STAND_IN, "STAND_IN_UNLISTED": 1}
    rows = plain_kiln.json("verify", "shift", "--device", "hip:1", **device)
    assert {(row["arch"], row["passed"]) for row in rows} == {(UNLISTED, True)}


@pytest.mark.core
@pytest.mark.parametrize("spec", [SOURCE, FAMILY, SOURCE | {"verbatim": True}])
@pytest.mark.parametrize(
    ("arch", "words"),
    [("gfx924", "gfx942"), ("gfx803-strict", "gfx803"), ("gfx803:xnack+", "has no xnack")],
)
def test_a_mistake_is_explained_and_not_remembered(plain_kiln, spec, arch, words):
    result = plain_kiln.spec(spec | {"arch": arch}, code=2)
    assert (reason(result), result["key"]) == ("unknown_arch", None)
    assert words in result["reason"]["message"]


def test_a_mistake_is_explained_where_nothing_is_compiled(plain_kiln):
    for spec in SOURCE, FAMILY:
        result = plain_kiln.spec(spec | {"arch": "gfx924"}, code=2, KILN_FROZEN=1)
        assert reason(result) == "unknown_arch"
        assert "gfx942" in result["reason"]["message"]
    why = plain_kiln.json("why", "scaled_residual_add", "dtype=f32", "--arch=gfx924", code=None)
    assert "gfx942" in why["notice"]
    assert "gfx942" in plain_kiln.run("arches", "gfx924", code=2).stderr


def test_a_prebuilt_bundle_holds_the_facts(kiln, make_kiln, tmp_path):
    write(tmp_path / "m.json", json.dumps({"kernels": [FAMILY]}))
    kiln.run("prebuild", "m.json", "-o", "b.db")
    kiln.run("prebuild", "m.json", "-o", "b.db", "--check")
    result = make_kiln(KILN_BUNDLES="b.db", KILN_FROZEN=1).spec(FAMILY)
    assert (result["status"], result["variant"], result["cache"]) == ("ok", "tuned", "bundle")
