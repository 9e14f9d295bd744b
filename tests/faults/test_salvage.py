"""A damaged store gives up the entries whose digests hold, and `kiln doctor` tells of it.

test_failed_writes.c damages each page in turn, and cuts a salvage short at each write.
"""

import os
import shutil
import signal

import pytest

from rig import store
from rig.faults import query
from rig.kiln import CASES, is_running, wait_until
from rig.manifests import add_tiny_family, outcomes, tiny, write_manifest

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]

PAGE_BYTES = 4096
COUNT = 4
NO_TRIAL = {"KILN_FROZEN": 1}


@pytest.fixture
def kiln(make_kiln, tmp_path):
    """A cache with a few kernels, whose daemon runs."""
    kiln = make_kiln(KILN_TEMPLATE_PATH=add_tiny_family(tmp_path))
    kiln.run("prebuild", write_manifest(tmp_path / "m.json", tiny(list(range(COUNT)))))
    return kiln


def root_of(kiln, name):
    return query(kiln, f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'")[0][0]


def zero_page(kiln, page):
    with (kiln.cache / "cache.db").open("r+b") as file:
        file.seek((page - 1) * PAGE_BYTES)
        file.write(bytes(PAGE_BYTES))


def histories(kiln):
    return {row["key"]: (row["compile_ms"], row["created_ms"]) for row in kiln.json("ls")}


def test_requests_hit_after_the_header_is_lost_and_doctor_tells_until_a_repair(kiln):
    before = histories(kiln)
    kiln.stop()
    zero_page(kiln, 1)
    assert outcomes(kiln.json("prebuild", "m.json", "--check")) == ["cached"] * COUNT
    assert histories(kiln) == before
    for command in ("stop", "gc"):
        kiln.run(command)
        told = kiln.run("doctor", code=3, **NO_TRIAL).stderr
        assert f"entries saved: {COUNT}; known to be lost: 0" in told
        assert "kiln fsck --repair" in told
    assert (kiln.cache / "cache.db.damaged").stat().st_size == 0
    assert f"entries saved: {COUNT}" in kiln.run("fsck", "--repair").stdout
    kiln.run("doctor", **NO_TRIAL)
    assert not list(kiln.cache.glob("*damaged*"))


@pytest.mark.parametrize("name", ["header", "tombstones"])
def test_doctor_finds_damage_that_no_request_has_met(kiln, name):
    query(kiln, "PRAGMA wal_checkpoint(TRUNCATE)")
    zero_page(kiln, 1 if name == "header" else root_of(kiln, name))
    assert f"entries saved: {COUNT}" in kiln.run("doctor", code=3, **NO_TRIAL).stderr
    assert len(kiln.json("ls")) == COUNT


def test_doctor_finds_an_entry_that_fails_its_digest(kiln):
    store.damage(kiln, kiln.json("ls")[0]["key"])
    assert "kiln fsck --repair" in kiln.run("doctor", code=3, **NO_TRIAL).stderr
    kiln.run("fsck", "--repair")
    kiln.run("doctor", **NO_TRIAL)


def test_entries_that_are_only_in_the_log_are_saved_by_a_repair(kiln):
    daemon = kiln.stats()["pid"]
    os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: not is_running(daemon), "the daemon has gone")
    (kiln.cache / "cache.db").write_bytes(bytes(PAGE_BYTES))
    kiln.run("fsck", "--repair")
    assert outcomes(kiln.json("prebuild", "m.json", "--check")) == ["cached"] * COUNT


def test_one_compile_restores_the_list_of_headers_that_all_entries_share(kiln):
    kiln.stop()
    zero_page(kiln, root_of(kiln, "system_facts"))
    kiln.run("fsck", "--repair")
    assert "request the kernel again" in kiln.run("export", "b.db", code=3).stderr
    assert [kiln.spec(tiny(n))["cache"] for n in range(COUNT)] == ["miss"] + ["hit"] * (COUNT - 1)


def test_the_daemon_answers_while_it_salvages(kiln):
    """The salvage is held up by a pipe that stands in for the damaged store's log."""
    kiln.stop()
    (kiln.cache / "cache.db").rename(kiln.cache / "cache.db.damaged")
    os.mkfifo(pipe := kiln.cache / "cache.db.damaged-wal")
    waiting = kiln.start("prebuild", "m.json", "--check")
    try:
        assert kiln.compile("group_norm", "dtype=f32", "--arch", "cpu")["status"] == "ok"
        assert waiting.poll() is None
    finally:
        pipe.write_bytes(b"")
    assert f"{COUNT} cached" in waiting.communicate()[0]


@pytest.mark.seeded(None)
def test_a_store_of_format_1_is_salvaged(make_kiln):
    old = make_kiln()
    shutil.copytree(CASES / "formats/1/cache", old.cache)
    before = histories(old)
    zero_page(old, 1)
    assert old.stats()["entries"] == 3
    assert histories(old) == before


def test_the_request_that_meets_the_damage_hits(kiln):
    kiln.stop()
    zero_page(kiln, root_of(kiln, "entries_by_request"))
    assert kiln.spec(tiny(0), KILN_FROZEN=1)["cache"] == "hit"
