"""kiln prebuild: what passes and what fails, and how it tells."""

import contextlib
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from rig.kiln import CASES, KILN, ROOT, wait_until
from rig.manifests import keys, outcomes, tiny, write_manifest
from rig.sources import ENDLESS, kernel, reason, write
from rig.toolchain import copy_toolchain

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


def test_a_second_run_compiles_nothing(kiln, tmp_path):
    only_radeon = tiny(3, arch="gfx1100")
    write_manifest(tmp_path / "m.json", tiny([1, 2]), only_radeon, arch=["gfx942", "gfx1100"])
    first = kiln.run("prebuild", "m.json")
    assert first.stdout.splitlines() == [
        "KERNEL                 gfx942  gfx1100",
        "tiny n=1 broken=false  built   built",
        "tiny n=2 broken=false  built   built",
        "tiny n=3 broken=false  -       built",
        "",
        "3 kernels for 2 targets: 5 built",
    ]
    log = first.stderr.splitlines()
    assert (log[0], len(log)) == ("5 to compile, 0 cached", 6)
    assert re.fullmatch(r"\[1/5, \d+ s left\] built: tiny n=\d broken=false for gfx\d+", log[1])

    second = kiln.run("prebuild", "m.json")
    assert (second.stdout.splitlines()[-1], second.stderr) == (
        "3 kernels for 2 targets: 5 cached",
        "",
    )
    stats = kiln.stats()
    assert (stats["compiles"], stats["requests"], stats["fallbacks"]) == (5, 5, 0)
    assert kiln.spec(tiny(2), KILN_FROZEN=1)["cache"] == "hit"


def test_a_terminal_gets_a_bar(kiln, tmp_path):
    write_manifest(tmp_path / "m.json", tiny([1, 2]))
    screen, terminal = pty.openpty()
    environment = kiln.environment(TERM="xterm")
    subprocess.run(
        [KILN, "prebuild", "m.json"], cwd=tmp_path, env=environment, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while block := os.read(screen, 4096):
            shown += block
    os.close(screen)
    assert re.search(rb"\r\x1b\[K\[#{20}-{20}\] 1/2, \d+ s left", shown)
    assert shown.count(b"\n") == 1
    assert shown.endswith(b"\r\x1b[K")


def test_it_yields_to_requests_and_resumes(make_kiln, tmp_path):
    kiln = make_kiln(KILN_WORKERS=2)
    slow = write(tmp_path / "slow.hip", ENDLESS)
    write_manifest(tmp_path / "m.json", tiny(1))
    kiln.run("prebuild", "m.json")
    write_manifest(tmp_path / "m.json", tiny(1), {"file": "slow.hip", "defines": {"N": [1, 2, 3]}})
    running = kiln.start("prebuild", "m.json")
    wait_until(lambda: kiln.stats()["queued"] == 2, "the prebuild has more than it may run")
    assert kiln.spec(tiny(7))["cache"] == "miss"

    running.send_signal(signal.SIGINT)
    running.communicate()
    wait_until(lambda: kiln.stats()["queued"] == 0, "its queued work is dropped")
    kiln.stop()
    slow.write_text(kernel())
    assert outcomes(kiln.json("prebuild", "m.json")) == ["cached", "built", "built", "built"]


def test_an_unexpected_fallback_fails_the_review(kiln, tmp_path):
    shutil.copy(CASES / "fail" / "ptx_float.cu", tmp_path)
    write(tmp_path / "plain.hip", kernel())
    ported = {"file": "ptx_float.cu", "fallback": {"file": "plain.hip"}}
    write_manifest(tmp_path / "m.json", ported)
    kiln.run("prebuild", write_manifest(tmp_path / "good.json", tiny()), "-o", "old.db")
    last_good = (tmp_path / "old.db").read_bytes()
    done = kiln.run("prebuild", "m.json", "-o", "old.db", code=1)
    assert re.search(
        r"FALLBACK: ptx_float.cu for gfx942: ptx_on_amd: \S+/ptx_float.cu:\d+: ", done.stderr
    )
    assert "ptx_float.cu  FALLBACK" in done.stdout
    assert (tmp_path / "old.db").read_bytes() == last_good


@pytest.mark.parametrize(
    ("allowed", "code", "expected"),
    [
        (True, 0, ["allowed_fallback", "allowed_fallback"]),
        ("false", 1, ["fallback", "fallback"]),
        (["GFX942"], 1, ["allowed_fallback", "fallback"]),
    ],
)
def test_a_fallback_is_allowed_by_target(prebuild, allowed, code, expected):
    broken = tiny(broken=True, allow_fallback=allowed)
    assert outcomes(prebuild(broken, arch=["gfx942:xnack-", "gfx1100"], code=code)) == expected


def test_junit(prebuild, tmp_path):
    failing = tiny(broken=True, fallback=False)
    report = prebuild(tiny(), tiny(), failing, flags=["--junit", "out.xml"], code=1)
    assert (report["status"], report["counts"]["failed"]) == ("error", 1)
    suites = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [(s.get("name"), s.get("tests"), s.get("failures")) for s in suites] == [
        ("gfx942", "3", "1")
    ]
    assert len({case.get("name") for case in suites[0]}) == 3
    (failure,) = suites.iter("failure")
    assert failure.get("type") == "compile_error"
    assert "it is <broken> &" in failure.get("message")
    assert "fast.hip:2" in failure.text


def test_check_compiles_nothing(kiln, prebuild):
    prebuild(tiny(1))
    report = prebuild(tiny([1, 2]), flags=["--check"], code=1)
    assert outcomes(report) == ["cached", "missing"]
    assert outcomes(prebuild(tiny(1), flags=["--check"], KILN_ROCM="none")) == ["cached"]
    assert outcomes(prebuild(tiny(2), code=1, KILN_FROZEN=1)) == ["missing"]
    assert kiln.stats()["compiles"] == 1


def test_a_reference_does_not_stand_in_for_what_is_missing(prebuild):
    prebuild(tiny(variant="reference"))
    report = prebuild(tiny(allow_fallback=True), flags=["--check"], code=1)
    assert outcomes(report) == ["missing"]
    forced = prebuild(tiny(), KILN_FORCE_REFERENCE="all")
    assert forced["builds"][0]["variant"] == "fast"


def test_check_of_a_bundle_is_not_answered_by_the_cache(prebuild, make_kiln, tmp_path):
    prebuild(tiny(1), flags=["-o", "b.db"])
    before = (tmp_path / "b.db").read_bytes()
    prebuild(tiny(2))
    check = ["--check", "-o", "b.db"]
    assert outcomes(prebuild(tiny([1, 2]), flags=check, code=1)) == ["cached", "missing"]
    assert outcomes(prebuild(tiny(1), flags=check, on=make_kiln())) == ["cached"]
    assert (tmp_path / "b.db").read_bytes() == before


def test_check_fails_on_a_bundle_that_is_not_there_though_the_cache_has_all(kiln, prebuild):
    prebuild(tiny())
    failed = prebuild(tiny(), flags=["--check"], code=3, KILN_BUNDLES="absent.db")
    assert "cannot read the bundle" in failed["reason"]["message"]


def test_with_only_a_socket_the_bundle_comes_from_that_daemons_cache(kiln, prebuild, tmp_path):
    socket = kiln.json("doctor", KILN_FROZEN=1)["socket"]
    guest = {"KILN_SOCKET": socket, "KILN_AUTOSTART": 0, "XDG_CACHE_HOME": tmp_path / "own"}
    report = prebuild(tiny(), flags=["-o", "b.db"], KILN_DIR=None, **guest)
    assert report["bundle"]["entries"] == 1
    prebuild(tiny(), flags=["--check", "-o", "b.db"], KILN_DIR=None, **guest)
    prebuild(tiny(), flags=["--check"], code=2, KILN_DIR=tmp_path / "empty", **guest)


def test_what_would_compile_again_is_reported(prebuild):
    timed = {"source": kernel(body="x[0] = __TIME__[0];")}
    lacking = {
        "source": '#include "absent.h"\n',
        "fallback": {"source": kernel()},
        "allow_fallback": True,
    }
    report = prebuild(timed, lacking, code=1)
    assert outcomes(report) == ["not_kept", "not_kept"]
    assert "__TIME__" in report["builds"][0]["reason"]["message"]
    assert reason(report["builds"][1]) == "missing_header"


def test_a_cache_too_small_for_the_manifest_is_reported(prebuild, make_kiln):
    report = prebuild(tiny(list(range(8))), on=make_kiln(KILN_MAX_SIZE="6K"), code=1)
    assert 0 < report["counts"]["not_kept"] < 8


def test_a_toolchain_that_is_touched_meanwhile_costs_a_second_try(kiln, tmp_path):
    hiprtc = copy_toolchain(kiln, tmp_path / "rocm")
    write_manifest(tmp_path / "m.json", tiny(list(range(20))))
    running = kiln.start("prebuild", "m.json", "-o", "b.db", KILN_ROCM=hiprtc.parent)
    assert "20 to compile" in running.stderr.readline()
    assert "built" in running.stderr.readline()
    os.link(hiprtc, tmp_path / "another name")
    table, log = running.communicate()
    assert (running.returncode, "20 entries" in table) == (0, True), log


def test_a_plain_target_serves_its_narrower_forms(prebuild):
    narrow, plain = keys(prebuild(tiny(), arch=["gfx942:xnack-", "gfx942"]))
    assert narrow == plain


def test_the_example_workflow(kiln, tmp_path):
    shutil.copytree(ROOT / "docs" / "examples" / "prebuild", tmp_path, dirs_exist_ok=True)
    commands = re.findall(r"run: kiln (.*)", (tmp_path / "workflow.yml").read_text())
    assert len(commands) == 2
    for command in commands:
        kiln.run(*shlex.split(command.replace("$PYTORCH_ROCM_ARCH", "gfx942;gfx1100")))
    assert len(kiln.json("ls", "--bundle", "kernels.db")) == 8
