"""Failures: their classes, which of them fall back, and for how long they are remembered."""

import json
import shutil

import pytest

from rig.kiln import CASES, ROOT, wait_until
from rig.sources import ENDLESS, kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

FAIL = CASES / "fail"
PLAIN = FAIL / "plain.cu"


@pytest.mark.parametrize(
    ("name", "arch", "expected", "line"),
    [
        ("ptx_float.cu", "gfx942", "ptx_on_amd", 5),
        ("exec_mask.hip", "gfx1100", "unsupported_asm", 4),
        ("mfma.hip", "gfx1100", "missing_feature", 5),
        ("big_lds.hip", "gfx942", "resource_limit", 2),
        ("crash.hip", "gfx942", "compiler_crash", None),
        ("no_kernel.hip", "gfx942", "no_kernel", None),
    ],
)
def test_each_failure_has_its_class_and_falls_back(shared_kiln, name, arch, expected, line):
    failed = shared_kiln.compile(FAIL / name, "--arch", arch, code=1)
    assert (failed["status"], reason(failed), failed["kernels"]) == ("error", expected, [])
    assert failed["reason"].get("line") == line
    assert failed["reason"].get("file") == (line and str(FAIL / name))

    served = shared_kiln.compile(FAIL / name, "--arch", arch, "--fallback", PLAIN)
    assert (served["status"], served["variant"]) == ("fallback", "reference")
    assert served["reason"] == failed["reason"]
    assert served["key"] == shared_kiln.compile(PLAIN, "--arch", arch)["key"]


@pytest.mark.parametrize(
    "arguments",
    [["exec_mask.hip"], ["mfma.hip"], ["no_kernel.hip", "--name", "fill<float>"]],
)
def test_the_same_sources_work_where_they_should(shared_kiln, arguments):
    assert shared_kiln.compile(*arguments, "--arch", "gfx942", cwd=FAIL)["status"] == "ok"


def test_big_lds_fits_gfx950_or_the_toolchain_is_said_to_be_too_old(plain_kiln):
    result = plain_kiln.compile(FAIL / "big_lds.hip", "--arch", "gfx950", code=None)
    if "gfx950" in plain_kiln.json("doctor")["processors"]:
        assert result["kernels"][0]["lds_bytes"] == 80000
    else:
        assert reason(result) == "unknown_arch"
        assert "too old" in result["reason"]["message"]


def test_a_fallback_is_never_quiet(shared_kiln):
    done = shared_kiln.run("compile", FAIL / "ptx_float.cu", "--arch=gfx942", "--fallback", PLAIN)
    assert done.stdout.startswith("fallback: ")
    assert done.stderr.count("\n") == 1
    assert f"ptx_on_amd: {FAIL}/ptx_float.cu:5: " in done.stderr


def test_a_failure_is_remembered_across_a_restart_until_an_input_changes(kiln, tmp_path):
    write(tmp_path / "body.h", "#error broken\n")
    source = write(tmp_path / "main.hip", '#include "body.h"\n')
    assert kiln.compile(source, "--arch", "gfx942", code=1)["cache"] == "miss"
    kiln.stop()
    again = kiln.compile(source, "--arch", "gfx942", code=1)
    assert (again["cache"], reason(again), kiln.stats()["compiles"]) == ("hit", "compile_error", 0)
    assert "#error broken" in again["log"]
    write(tmp_path / "body.h", kernel())
    assert kiln.compile(source, "--arch", "gfx942")["status"] == "ok"


def test_a_missing_header_is_not_remembered(kiln):
    spec = {"source": '#include "absent.h"\n'}
    results = [kiln.spec(spec, code=1) for _ in range(2)]
    assert [(reason(r), r["cache"]) for r in results] == [("missing_header", "miss")] * 2
    assert kiln.stats()["entries"] == 0


def test_a_crash_is_remembered_in_memory_and_the_daemon_goes_on(kiln):
    crash = [FAIL / "crash.hip", "--arch", "gfx942"]
    pid = kiln.stats()["pid"]
    assert [kiln.compile(*crash, code=1)["cache"] for _ in range(2)] == ["miss", "hit"]
    assert kiln.spec({"source": kernel()})["status"] == "ok"
    assert kiln.stats()["pid"] == pid
    kiln.stop()
    assert kiln.compile(*crash, code=1)["cache"] == "miss"


def test_a_timeout_is_remembered_until_a_longer_one_is_allowed(kiln):
    def ask(seconds):
        result = kiln.spec({"source": ENDLESS}, "--timeout", seconds, code=1)
        return reason(result), result["cache"]

    assert [ask(0.3), ask(0.3), ask(0.1)] == [("timeout", "miss")] + [("timeout", "hit")] * 2
    assert ask(0.5) == ("timeout", "miss")


@pytest.mark.seeded("toolchain")
def test_a_compile_ends_at_the_memory_cap(make_kiln):
    result = make_kiln(KILN_WORKER_MEMORY="20M").spec({"source": ENDLESS}, code=1)
    assert reason(result) == "timeout"
    assert "KILN_WORKER_MEMORY" in result["reason"]["message"]


def test_every_rung_must_hold_the_kernels_that_are_needed(shared_kiln):
    spec = {"source": kernel("a"), "kernels": ["b"], "fallback": {"source": kernel("b")}}
    result = shared_kiln.spec(spec)
    assert (result["status"], reason(result), names(result)) == ("fallback", "no_kernel", ["b"])
    assert shared_kiln.spec({**spec, "kernels": ["c"]}, code=1)["status"] == "error"


def test_when_all_rungs_fail_the_reason_is_the_first_and_each_is_listed(shared_kiln):
    spec = {"file": str(FAIL / "ptx_float.cu"), "fallback": {"source": "#error too\n"}}
    result = shared_kiln.spec(spec, code=1)
    assert reason(result) == "ptx_on_amd"
    assert [reason(attempt) for attempt in result["attempts"]] == ["ptx_on_amd", "compile_error"]


@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({"options": ["-fplugin=x.so"]}, "forbidden"),
        ({"defins": {}}, "bad_spec"),
        ({"arch": "gfx9999"}, "unknown_arch"),
    ],
)
def test_a_callers_mistake_does_not_fall_back(kiln, mistake, expected):
    result = kiln.spec({"source": kernel(), "fallback": {"file": str(PLAIN)}, **mistake}, code=2)
    assert (result["status"], reason(result)) == ("error", expected)


@pytest.fixture
def own_group_norm(tmp_path):
    """A folder for KILN_TEMPLATE_PATH, with a copy of group_norm that a test may break."""
    for folder in ("group_norm", "common"):
        shutil.copytree(ROOT / "templates/kernels" / folder, tmp_path / "templates" / folder)
    return tmp_path / "templates"


def test_a_template_descends_rung_by_rung(kiln, own_group_norm):
    def ask(*more, code=0):
        arguments = ["group_norm", "dtype=f16", "--arch", "gfx942", *more]
        return kiln.compile(*arguments, code=code, KILN_TEMPLATE_PATH=own_group_norm)

    shutil.copy(FAIL / "ptx_float.cu", own_group_norm / "group_norm" / "tuned.hip")
    write(own_group_norm / "group_norm" / "portable.hip", "#error broken\n")
    result = ask()
    assert (result["status"], result["variant"]) == ("fallback", "reference")
    assert [reason(attempt) for attempt in result["attempts"]][1:] == ["compile_error"]
    assert ask("--no-fallback", code=1)["status"] == "error"

    shutil.copy(ROOT / "templates/kernels/group_norm/portable.hip", own_group_norm / "group_norm")
    assert ask()["variant"] == "portable"
    assert kiln.stats()["fallbacks"] == 2


def test_a_variant_that_cannot_work_is_passed_over_without_a_compile(kiln, own_group_norm):
    path = own_group_norm / "group_norm" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["variants"][0]["when"] = "target.wave_size == 32"
    path.write_text(json.dumps(manifest))
    result = kiln.compile(
        "group_norm", "dtype=f16", "--arch=gfx942", KILN_TEMPLATE_PATH=own_group_norm
    )
    assert (result["status"], result["variant"], kiln.stats()["compiles"]) == ("ok", "portable", 1)


def test_wait_0_serves_the_reference_and_a_later_request_gets_the_fast_one(kiln):
    def ask():
        return kiln.compile("group_norm", "dtype=bf16", "--arch", "gfx942", "--wait", "0")

    first = ask()
    assert (first["status"], first["variant"], reason(first)) == (
        "fallback",
        "reference",
        "pending",
    )
    later = wait_until(lambda: (r := ask())["status"] == "ok" and r, "the tuned variant serves")
    assert (later["variant"], later["cache"]) == ("tuned", "hit")


def test_a_wait_that_runs_out_leaves_the_compile_running(kiln):
    result = kiln.spec({"source": ENDLESS, "fallback": {"source": kernel("plain")}}, "--wait", 100)
    assert (reason(result), names(result)) == ("pending", ["plain"])
    assert len(kiln.stats()["compiling"]) == 1
    assert reason(kiln.spec({"source": ENDLESS}, "--wait", 0, code=1)) == "pending"
