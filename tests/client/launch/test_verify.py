"""kiln verify and kiln run --verify, on the stand-in runtime."""

import json
import shutil

import numpy as np
import pytest

from rig.stand_in import ON_STAND_IN

pytestmark = pytest.mark.seeded("toolchain")


@pytest.fixture
def hip(make_kiln, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([1, 2, 3]))
    return make_kiln(**ON_STAND_IN)


def outcomes(kiln, *arguments, **options):
    rows = kiln.json("verify", *arguments, "--device", "hip:1", **options)
    return [(row["variant"], row["passed"] or row["reason"]["class"]) for row in rows]


def test_every_variant_is_compared_for_each_value_of_a_required_parameter(hip):
    rows = hip.json("verify", "scaled_residual_add", "--device", "hip:0")
    assert [(row["params"]["dtype"], row["variant"], row["passed"]) for row in rows] == [
        (dtype, variant, True)
        for dtype in ("f32", "f16", "bf16")
        for variant in ("tuned", "portable")
    ]


def test_a_notice_is_given_once_for_all_variants(hip, tmp_path):
    done = hip.run("verify", "shift", "--device", "hip:1", KILN_BUNDLES=tmp_path / "absent.db")
    (warning,) = done.stderr.splitlines()
    assert warning.startswith("kiln: warning: ")
    assert "absent.db" in warning


def test_a_mismatch_outlives_the_daemon_until_it_is_lifted(hip):
    key = hip.compile("shift", "--arch", "gfx1100")["key"]
    failed = [("fast", "mismatch"), ("plain", True)]
    assert outcomes(hip, "shift", code=1, STAND_IN_shift_fast=1) == failed
    hip.stop()
    assert outcomes(hip, "shift", code=1) == failed
    result = hip.compile("shift", "--device", "hip:1")
    assert (result["status"], result["variant"]) == ("fallback", "plain")
    hip.run("unblock", key)
    assert outcomes(hip, "shift") == [("fast", True), ("plain", True)]


def test_the_callers_own_inputs_are_used(hip):
    arguments = "shift", "amount=10", "--in", "x=x.npy", "--device", "hip:0"
    report = hip.run("verify", *arguments, code=1, STAND_IN_shift_plain=1).stdout
    assert "element 2 is 14, not 13" in report
    assert "1 of 2 agree" in report


def test_inputs_that_leave_nothing_to_compare_do_not_pass(hip, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([]))
    arguments = "shift", "--in", "x=x.npy", "--device", "hip:0"
    for command in (["verify"], ["run", "--verify", "--out", "y=y.npy"]):
        assert "these inputs give only empty" in hip.run(*command, *arguments, code=2).stderr
    assert hip.json("block", "--list") == []


@pytest.mark.parametrize(("counts", "code"), [([0], 2), ([0, 3], 0), ([3, 0], 0)])
def test_one_sample_at_least_must_have_elements(hip, tmp_path, counts, code):
    shutil.copytree(ON_STAND_IN["KILN_TEMPLATE_PATH"], tmp_path / "families")
    manifest = tmp_path / "families/shift/manifest.json"
    samples = [{"sizes": {"count": count}} for count in counts]
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"samples": samples}))
    done = hip.run("verify", "shift", "--device", "hip:0", code=code, KILN_TEMPLATE_PATH="families")
    assert ("samples give only empty outputs" in done.stderr) == (code == 2)


def test_a_drivers_error_is_no_mismatch(hip):
    failure = hip.run("verify", "shift", "--device", "hip:1", code=3, STAND_IN_hipMalloc=2)
    assert "out_of_memory" in failure.stderr
    assert outcomes(hip, "shift") == [("fast", True), ("plain", True)]


def test_run_gives_the_next_rungs_result_and_warns(hip, tmp_path):
    arguments = "shift", "--verify", "--device", "hip:1", "--in", "x=x.npy", "--out", "y=y.npy"
    assert "fell back: mismatch" in hip.run("run", *arguments, STAND_IN_shift_fast=1).stderr
    assert np.load(tmp_path / "y.npy").tolist() == [2, 3, 4]


def test_the_cpu_has_nothing_to_compare(hip):
    assert "nothing to compare" in hip.run("verify", "attention", "--device", "cpu").stdout
