"""kiln rm, kiln gc and kiln fsck."""

import os
import random
import sqlite3
from contextlib import closing

import pytest

from rig import store
from rig.manifests import add_tiny_family, tiny, write_manifest
from rig.sources import kernel

pytestmark = pytest.mark.seeded("toolchain")


@pytest.fixture
def kiln(make_kiln, tmp_path):
    return make_kiln(KILN_TEMPLATE_PATH=add_tiny_family(tmp_path))


def stock(kiln, count):
    return [kiln.spec(tiny(n))["key"] for n in range(count)]


def keys_in(kiln):
    return {row["key"] for row in kiln.json("ls")}


def test_what_is_removed_is_compiled_again(kiln):
    spec = {"source": kernel()}
    key = kiln.spec(spec)["key"]
    assert kiln.spec(spec)["cache"] == "hit"
    assert kiln.json("rm", key[:8], key)["keys"] == [key]
    assert kiln.stats()["entries"] == kiln.stats()["bytes"] == 0
    assert kiln.spec(spec)["cache"] == "miss"


def test_rm_takes_filters_and_a_mistake_removes_nothing(kiln):
    keys = stock(kiln, 2)
    kiln.spec(tiny(broken=True), "--no-fallback", code=1)
    kiln.run("rm", keys[0], "0123456789", code=2)
    kiln.run("rm", code=2)
    kiln.run("rm", "", code=2)
    kiln.run("rm", "--template", "", code=2)
    assert len(kiln.json("rm", "--status", "failed")["keys"]) == 1
    assert keys_in(kiln) == set(keys)


def test_a_bundles_entry_cannot_be_removed(kiln, make_kiln):
    (key,) = stock(kiln, 1)
    kiln.run("export", "all.db")
    assert "kiln block" in make_kiln(KILN_BUNDLES="all.db").run("rm", key, code=2).stderr


def test_gc_by_age_and_by_size_keeps_what_was_used_last(kiln):
    keys = stock(kiln, 4)
    store.age(kiln, keys[2], days=40)
    assert kiln.json("gc")["keys"] == []
    assert kiln.json("gc", "--older-than", "30d", "--dry-run")["keys"] == [keys[2]]
    assert keys_in(kiln) == set(keys)
    assert kiln.json("gc", "--older-than", "30d")["keys"] == [keys[2]]

    kiln.spec(tiny(0))
    limit = kiln.stats()["bytes"] - 1
    outcome = kiln.json("gc", "--max-size", limit)
    assert outcome["keys"] == [keys[1]]
    assert outcome["bytes"] <= limit
    assert kiln.spec(tiny(1))["cache"] == "miss"
    assert "a size such as" in kiln.run("gc", "--max-size", "lots", code=2).stderr


def test_gc_gives_disk_space_back(kiln):
    noise = random.Random(1).randbytes(1 << 20).hex()
    kiln.spec({"source": f"// {noise}\n{kernel()}"})
    assert kiln.json("gc")["disk_bytes"] > 1 << 20
    kiln.run("gc", "--max-size", "0")
    assert sum(path.stat().st_size for path in kiln.cache.glob("cache.db*")) < 200 << 10
    assert kiln.json("fsck")["problems"] == []


def test_gc_moves_what_stays_into_the_space_of_what_went(kiln):
    noise = random.Random(1).randbytes(1 << 20).hex()
    large = kiln.spec({"source": f"// {noise}\n{kernel()}"})["key"]
    small = {"source": f"// {noise[:100000]}\n{kernel()}"}
    kiln.spec(small)
    kiln.run("rm", large)
    assert kiln.json("gc")["disk_bytes"] < 300 << 10
    kiln.stop()
    with closing(sqlite3.connect(kiln.cache / "cache.db")) as store:
        # If gc left auto_vacuum at FULL, every eviction would move pages.
        incremental = 2
        assert store.execute("PRAGMA auto_vacuum").fetchone() == (incremental,)
    assert kiln.spec(small)["cache"] == "hit"
    assert kiln.json("fsck")["problems"] == []


def test_tombstones_are_bounded_and_the_latest_stay(kiln, tmp_path):
    kiln.env["KILN_MAX_SIZE"] = "1M"
    write_manifest(tmp_path / "many.json", tiny(list(range(70))))
    kiln.run("prebuild", "many.json")
    gone = kiln.json("gc", "--max-size", "0")["keys"]
    assert "no key starts with" in kiln.run("show", gone[-65], code=2).stderr
    assert "evicted by 'kiln gc'" in kiln.run("show", gone[-64], code=2).stderr


def test_precompiled_headers_files_are_checked_and_orphans_removed(make_kiln):
    kiln = make_kiln(KILN_PCH="1")
    kiln.spec({"source": kernel()})
    kiln.settle()
    (live,) = (kiln.cache / "pch").iterdir()
    orphans = [live.with_name("ab" * 32 + ".pch"), live.with_name(live.name + ".7.partial")]
    fresh, foreign = live.with_name("cd" * 32 + ".pch"), live.with_name("notes.txt")
    for path in (*orphans, fresh, foreign):
        path.write_text("x")
    for path in (*orphans, live, foreign):
        os.utime(path, (1e9, 1e9))
    assert kiln.json("gc")["removed_orphans"] == 2
    assert set(live.parent.iterdir()) == {live, fresh, foreign}

    assert kiln.json("fsck")["entries"] == 2
    live.write_text("x")
    assert [problem["key"] for problem in kiln.json("fsck", "--repair")["repaired"]] == [live.stem]
    assert not live.exists()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE payloads SET packed = substr(packed, 2) WHERE id = 1",
        "UPDATE payloads SET source = substr(source, 2) WHERE id = 1",
        "UPDATE payloads SET packed = (SELECT packed FROM payloads WHERE id = 2) WHERE id = 1",
        "DELETE FROM payloads WHERE id = 1",
        "UPDATE entries SET arch = 'gfx90a' WHERE id = 1",
        "UPDATE entries SET key = x'00' WHERE id = 1",
    ],
)
def test_fsck_finds_a_damaged_entry_and_repair_spares_the_rest(kiln, statement):
    keys = stock(kiln, 2)
    store.change(kiln, statement)
    (problem,) = kiln.json("fsck", code=3, KILN_AUTOSTART=0)["problems"]
    assert kiln.json("fsck", "--repair")["repaired"] == [problem]
    assert keys_in(kiln) == {keys[1]}
    assert kiln.spec(tiny(0))["cache"] == "miss"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE totals SET bytes = bytes + 1",
        "DELETE FROM totals",
        "INSERT INTO payloads (id, packed) VALUES (99, x'00')",
    ],
)
def test_repair_sets_the_accounts_right(kiln, statement):
    keys = stock(kiln, 1)
    size = kiln.stats()["bytes"]
    store.change(kiln, statement)
    assert "--repair" in kiln.run("fsck", code=3).stderr
    kiln.run("fsck", "--repair")
    assert (keys_in(kiln), kiln.stats()["bytes"]) == (set(keys), size)


@pytest.mark.parametrize("page", [0, 2, 4])
def test_a_store_with_a_broken_page_is_salvaged_and_its_blocks_stay(kiln, page):
    keys = stock(kiln, 2)
    kiln.run("block", keys[0])
    kiln.stop()
    with open(kiln.cache / "cache.db", "r+b") as file:
        file.seek(page * 4096)
        file.write(b"\xff" * 4096)
    assert kiln.json("fsck", code=3)["problems"][0]["kind"] == "database"
    kiln.run("fsck", "--repair")
    assert kiln.spec(tiny(0))["reason"]["class"] == "blocked"
    assert kiln.spec(tiny(1))["cache"] == "hit"
    assert kiln.json("fsck")["problems"] == []


def test_fsck_reads_a_bundle(kiln, tmp_path):
    stock(kiln, 2)
    kiln.run("export", "all.db")
    assert kiln.json("fsck", "--bundle", "all.db")["entries"] == 2
    whole = (tmp_path / "all.db").read_bytes()
    at = whole.index(b"\x28\xb5\x2f\xfd") + 20  # Within the first zstd frame.
    (tmp_path / "bad.db").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    assert kiln.json("fsck", "--bundle", "bad.db", code=3)["problems"][0]["kind"] == "entry"
