"""`kiln gc` and `kiln rm` on a disk that has no byte free, which is when they are needed."""

import json
import random

import pytest

from rig.faults import run_in_namespace
from rig.kiln import CASES
from rig.manifests import FILL, write_manifest

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

SOURCE_BYTES = 100_000

# The kernels are imported on the small disk, so that they are only in the store's log at first.
SCRIPT = """
mkdir -p disk; mount -t tmpfs -o size=3m small disk
export KILN_DIR=$PWD/disk/cache
trap 'kiln stop >/dev/null' EXIT
fill() { cat /dev/zero >>disk/ballast 2>/dev/null || true; test "$(free)" = 0; }
free() { stat -f -c '%%a' disk; }

kiln import kernels.db >/dev/null
%s
fill; kiln rm --name first.hip >/dev/null; free
%s
fill; kiln gc --max-size 1 >/dev/null; free
rm disk/ballast
kiln import kernels.db >/dev/null
kiln fsck --json
"""

KILL = "daemon=$(kiln stats --json | sed -n 's/.*\"pid\": \\([0-9]*\\).*/\\1/p'); kill -9 $daemon"
DAEMONS = {"running": ":", "stopped": "kiln stop >/dev/null", "killed": KILL}


def test_gc_and_rm_give_space_back(kiln, tmp_path):
    noise = random.Random(1).randbytes
    specs = [
        {"name": name, "source": f"// {noise(SOURCE_BYTES).hex()}\n{FILL % 0}"}
        for name in ("first.hip", "second.hip")
    ]
    manifest = write_manifest(tmp_path / "m.json", *specs)
    kiln.run("prebuild", manifest, "-o", "kernels.db", "--with-source")
    for state, command in DAEMONS.items():
        *freed, report = run_in_namespace(kiln, SCRIPT % (command, command)).split("\n", 2)
        assert all(int(pages) * 4096 >= SOURCE_BYTES / 2 for pages in freed), state
        assert (json.loads(report)["entries"], json.loads(report)["problems"]) == (2, [])


@pytest.mark.parametrize("contents", [CASES / "formats/1/cache", None], ids=["format 1", "none"])
def test_gc_needs_no_room_to_migrate_or_make_a_store(kiln, contents):
    script = f"""
        mkdir disk; mount -t tmpfs -o size=1m small disk
        export KILN_DIR=$PWD/disk/cache
        trap 'kiln stop >/dev/null' EXIT
        mkdir -m 700 $KILN_DIR; {f"cp '{contents}/cache.db' $KILN_DIR" if contents else ""}
        cat /dev/zero >disk/ballast 2>/dev/null || true
        kiln gc --max-size 0 --json
    """
    outcome = json.loads(run_in_namespace(kiln, script))
    assert (outcome["removed_entries"], outcome["entries"]) == (3 if contents else 0, 0)
