"""A block holds on every way to the real library."""

import json
import subprocess

import pytest

from rig.hiprtc import Callers
from rig.kiln import KILND, wait_until
from rig.sources import write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SOURCE = '#include "one.h"\nextern "C" __global__ void k(int *x) { *x = ONE + N; }\n'
KERNEL = {"source": SOURCE, "headers": [["one.h", "#define ONE 1"]], "attempts": [["-DN=1"]]}
OTHER = {**KERNEL, "attempts": [["-DN=2"]]}
DATED = {"variables": {"SOURCE_DATE_EPOCH": "1"}}
FORBIDDEN = {"attempts": [["-D", "N=1", "-fno-jump-tables"]]}


@pytest.fixture
def callers(kiln):
    return Callers(kiln)


def block(callers, program=KERNEL, **variables):
    callers.build(program)
    (key,) = (row["key"] for row in callers.kiln.json("ls") if row["name"] == "kernel.hip")
    callers.kiln.run("block", key, "-m", "gives NaN", **variables)
    return key


def check_refused(outcomes, words="the kernel is blocked: gives NaN; 'kiln unblock"):
    for outcome in outcomes:
        assert (outcome["status"], outcome["code"], outcome["compiled_here"]) == (6, "", False)
        assert words in outcome["log"]


def test_no_way_to_the_real_library_compiles_a_blocked_kernel(kiln, callers):
    key = block(callers)
    ways = [
        {},
        {"target": "--offload-arch=gfx942:sramecc+:xnack-"},
        DATED,
        {**DATED, "name": "other.hip", "target": "--offload-arch=gfx942:xnack-"},
        {"variables": {"AMD_COMGR_SAVE_TEMPS": "1"}},
        FORBIDDEN,
        {"attempts": [["-DN=1", "-fgpu-rdc"]]},
        {"attempts": [["-DN=1", "--offload-arch=gfx942"]], "target": "--offload-arch=gfx90a"},
        {"attempts": [["-DN=2"], ["-DN=1"]]},
        {"headers": [*KERNEL["headers"], ["unused.h", "// caf\udce9"]]},
        {"name": "../up.hip"},
    ]
    check_refused(callers.build(*({**KERNEL, **way} for way in ways)))
    check_refused(callers.build({**KERNEL, "name": "uncached.hip"}, KILN_FROZEN=1))

    kiln.stop()
    check_refused(callers.build(KERNEL, KILN_AUTOSTART=0))
    preload = callers.run("printenv", "LD_PRELOAD").stdout.decode().strip()
    for setting in {"KILN_FROZEN": "maybe"}, {"KILN_SOCKET": "/" + "long" * 99}:
        check_refused(callers.build(KERNEL, drop_in=False, LD_PRELOAD=preload, **setting))
    assert kiln.stats()["hiprtc"]["passed"] == 0

    kiln.run("unblock", key)
    assert callers.build({**KERNEL, **DATED})[0]["status"] == 0


def test_other_kernels_are_passed_on_unless_their_code_is_the_blocked_one(callers):
    block(callers)
    others = [
        {**OTHER, **DATED},
        {**KERNEL, **DATED, "target": "--offload-arch=gfx90a"},
        {**KERNEL, **DATED, "headers": [["one.h", "#define ONE 7"]]},
    ]
    same_code = {**KERNEL, "source": SOURCE + "// caf\udce9\n"}
    *passed, withheld = callers.build(*others, same_code)
    assert [outcome["status"] for outcome in passed] == [0, 0, 0]
    assert (withheld["status"], withheld["code"]) == (6, "")
    assert "gives NaN" in withheld["log"]


def test_the_same_text_with_other_include_folders_is_judged_by_its_code(kiln, callers):
    for folder, value in ("a", 1), ("b", 2):
        write(kiln.cwd / folder / "one.h", f"#define ONE {value}\n")

    def program(*options):
        return {"source": SOURCE, "attempts": [["-DN=1", *options]]}

    block(callers, program("-Ia"))
    ways = ["-Inone", "-I", "a"], ["-Ib"], ["-I./a"]
    wider, other, respelt = callers.build(*({**program(*way), **DATED} for way in ways))
    check_refused([wider])
    assert (other["status"], respelt["status"], respelt["code"]) == (0, 6, "")


def test_the_linker_withholds_blocked_code(kiln, callers):
    if callers.toolchain["name"].startswith("ROCm 6"):
        pytest.skip("ROCm 6 links nothing for the stand-in device")
    script = """
from binding import Program, link, notes
for value in 7, 8:
    program = Program('extern "C" __global__ void k(int *x) { *x = %d; } // Edited.' % value)
    assert program.compile("--offload-arch=gfx942:sramecc+:xnack-", "-fgpu-rdc") == 0
    link(program.fetch("Bitcode"))
    print(notes[-3][1], notes[-2][0] > 0)
"""
    source = 'extern "C" __global__ void k(int *x) { *x = 7; }'
    block(callers, {"source": source, "target": "--offload-arch=gfx942:sramecc+:xnack-"})
    done = callers.python("-c", script)
    assert done.stdout.decode().splitlines() == ["100 False", "0 True"]
    assert b"the kernel is blocked: gives NaN" in done.stderr


def test_the_daemon_holds_a_block_for_other_features_and_device_libraries(kiln, tmp_path):
    spec = {"verbatim": True, "source": "__global__ void k() {}", "arch": "gfx942"}
    kiln.run("block", kiln.spec(spec)["key"])
    for change in {"arch": "gfx942:xnack-"}, {"options": [f"--hip-device-lib-path={tmp_path}"]}:
        assert kiln.spec({**spec, **change}, code=None)["reason"]["class"] == "blocked"
    other = kiln.spec({**spec, "arch": "gfx90a", "cached_only": True}, code=None)
    assert other["reason"]["class"] == "frozen"


@pytest.mark.parametrize(
    "damage",
    ["text", *(pytest.param(kind, marks=pytest.mark.matrix) for kind in ("folder", "link"))],
)
def test_a_list_that_cannot_be_read_fails_the_compile(kiln, callers, damage):
    kiln.blocks.parent.mkdir(parents=True, exist_ok=True)
    if damage == "text":
        kiln.blocks.write_text('{"blocks": [')
    elif damage == "folder":
        kiln.blocks.mkdir()
    else:
        kiln.blocks.symlink_to("absent")
    check_refused(callers.build(KERNEL, {**KERNEL, **DATED}), str(kiln.blocks))


def test_a_block_that_says_little_holds_too(kiln, callers):
    """Release 1.0.0 recorded no inputs, and `kiln block --force` records only a key."""
    block(callers)
    (record,) = json.loads(kiln.blocks.read_text())["blocks"]
    del record["inputs"]
    kiln.blocks.write_text(json.dumps({"blocks": [record]}))
    check_refused(callers.build({**KERNEL, **FORBIDDEN}))

    kiln.stop()
    kiln.blocks.write_text(json.dumps({"blocks": [{"key": record["key"]}]}))
    check_refused(callers.build(OTHER, KILN_AUTOSTART=0), "Kiln cannot tell")
    refused, passed = callers.build({**KERNEL, **DATED}, {**OTHER, **DATED})
    check_refused([refused], "kiln unblock")
    assert (passed["status"], passed["compiled_here"]) == (0, True)


def test_the_blocks_of_a_daemon_in_the_foreground_hold_too(kiln, callers, tmp_path):
    own = tmp_path / "daemons.json"
    block(callers, KILN_BLOCKS=own)
    kiln.stop()
    daemon = subprocess.Popen([KILND], env=kiln.environment(KILN_BLOCKS=own))
    try:
        wait_until(lambda: "pid" in kiln.json("stats", KILN_AUTOSTART=0), "the daemon listens")
        check_refused(callers.build({**KERNEL, **DATED}))
        own.write_text("damaged")
        wait_until(lambda: kiln.run("unblock", "0" * 64, code=None).returncode == 3, "it notices")
        check_refused(callers.build(KERNEL, {**KERNEL, **DATED}), str(own))
    finally:
        daemon.terminate()
        daemon.wait()
