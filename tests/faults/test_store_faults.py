"""Whatever happens to the store, the caller gets its kernel, and the cache recovers by itself."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig.faults import assert_store_is_sound, assert_stores_again, inline, query
from rig.kiln import KILN, wait_until
from rig.sources import write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

PAGE_BYTES = 4096


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def scramble_table(kiln, table):
    ((page,),) = query(kiln, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    overwrite(kiln.cache / "cache.db", (page - 1) * PAGE_BYTES, b"\xa5" * PAGE_BYTES)


def rename_column(kiln):
    database = kiln.cache / "cache.db"
    database.write_bytes(database.read_bytes().replace(b"  created_ms ", b"  creaTud_ms "))


DAMAGE = {
    "garbage": lambda kiln: (kiln.cache / "cache.db").write_bytes(b"garbage\n" * 999),
    "cut short": lambda kiln: (kiln.cache / "cache.db").open("r+b").truncate(PAGE_BYTES + 9),
    "an index": lambda kiln: scramble_table(kiln, "entries_by_request"),
    "the payloads": lambda kiln: scramble_table(kiln, "payloads"),
    "an index that only writes meet": lambda kiln: scramble_table(kiln, "entries_by_system"),
    "the schema": rename_column,
}


@pytest.mark.seeded("toolchain")
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_set_aside_and_replaced(kiln, damage):
    first = kiln.spec(inline())
    kiln.stop()
    DAMAGE[damage](kiln)
    assert kiln.spec(inline())["key"] == first["key"]
    assert kiln.spec(inline("second"))["status"] == "ok"
    assert_stores_again(kiln)
    assert (kiln.cache / "cache.db.damaged").stat().st_size > 0
    assert "is set aside" in kiln.log()


@pytest.mark.seeded("toolchain")
def test_a_database_that_is_overwritten_under_the_daemon(kiln):
    kiln.spec(inline())
    query(kiln, "PRAGMA wal_checkpoint(TRUNCATE)")
    DAMAGE["garbage"](kiln)
    assert kiln.spec(inline("second"))["status"] == "ok"
    assert_stores_again(kiln)


@pytest.mark.seeded("toolchain")
def test_an_object_that_is_cut_short_is_rebuilt(kiln):
    first = kiln.spec(inline())
    kiln.stop()
    query(kiln, "UPDATE payloads SET packed = substr(packed, 1, length(packed) / 2)")
    again = kiln.spec(inline())
    assert (again["cache"], again["key"]) == ("miss", first["key"])
    kiln.stop()
    assert kiln.spec(inline())["cache"] == "hit"


@pytest.mark.seeded("toolchain")
def test_a_damaged_precompiled_header_is_never_used_and_is_rebuilt(make_kiln):
    kiln = make_kiln(KILN_PCH=None)
    kiln.spec(inline())
    kiln.settle()
    (header,) = (kiln.cache / "pch").iterdir()
    middle = header.stat().st_size // 2
    harms = [
        lambda: overwrite(header, middle, bytes([header.read_bytes()[middle] ^ 1])),
        lambda: header.write_bytes(header.read_bytes()[:middle]),
    ]
    for index, harm in enumerate(harms):
        harm()
        plain = kiln.spec(inline(f"plain{index}"))
        assert (plain["status"], plain.get("pch")) == ("ok", None)
        kiln.settle()
        assert kiln.spec(inline(f"quick{index}"))["pch"]
        (header,) = (kiln.cache / "pch").iterdir()


@pytest.mark.parametrize("running", [False, True], ids=["before the daemon", "under the daemon"])
def test_a_newer_kilns_database_is_left_untouched(kiln, running):
    kiln.spec(inline())
    if not running:
        kiln.stop()
    query(kiln, "ALTER TABLE entries RENAME TO later_entries")
    query(kiln, "PRAGMA user_version = 1000")
    query(kiln, "PRAGMA wal_checkpoint(TRUNCATE)")
    before = (kiln.cache / "cache.db").read_bytes()

    done = kiln.run("compile", "--spec", "-", stdin=json.dumps(inline("second")))
    assert "from a newer Kiln" in done.stderr
    assert "from a newer Kiln" in kiln.run("doctor", code=3).stderr
    kiln.stop()
    assert (kiln.cache / "cache.db").read_bytes() == before
    assert not list(kiln.cache.glob("*.damaged*"))


def test_a_database_that_another_process_has_locked(kiln):
    kiln.spec(inline())
    with closing(sqlite3.connect(kiln.cache / "cache.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        result = kiln.spec(inline("second"))
        assert (result["status"], "locked" in result["notice"]) == ("ok", True)
        assert [kiln.spec(inline(name))["cache"] for name in ("probe", "second")] == ["hit"] * 2
    assert_stores_again(kiln)
    assert kiln.spec(inline())["cache"] == "hit"


REMOVALS = {
    "the folder": shutil.rmtree,
    "the folder, by renaming": lambda cache: cache.rename(cache.with_name("old")),
    "the database alone": lambda cache: (cache / "cache.db").unlink(),
}


@pytest.mark.seeded("toolchain")
@pytest.mark.parametrize("removal", REMOVALS)
def test_a_cache_that_is_deleted_under_the_daemon_starts_afresh(kiln, removal):
    kiln.spec(inline())
    daemon = kiln.stats()["pid"]
    REMOVALS[removal](kiln.cache)
    assert kiln.spec(inline())["cache"] == "miss"
    stats = kiln.stats()
    assert (stats["pid"], stats["entries"]) == (daemon, 1)
    assert_stores_again(kiln)


@pytest.mark.seeded("toolchain")
def test_answers_kept_in_memory_go_with_a_deleted_cache(kiln):
    assert [kiln.spec(inline())["cache"] for _ in range(3)] == ["miss", "hit", "hit"]
    shutil.rmtree(kiln.cache)
    wait_until(lambda: kiln.spec(inline())["cache"] == "miss", "it is noticed")


def test_the_databases_log_is_deleted_under_the_daemon(kiln):
    kiln.spec(inline())
    (kiln.cache / "cache.db-wal").unlink()
    assert kiln.spec(inline("second"))["status"] == "ok"
    assert_stores_again(kiln)


def test_a_cache_folder_that_cannot_be_made(make_kiln, tmp_path):
    kiln = make_kiln(KILN_DIR=write(tmp_path / "file", "") / "cache")
    first, second = kiln.spec(inline()), kiln.spec(inline())
    assert (first["status"], second["cache"]) == ("ok", "hit")
    assert str(tmp_path / "file") in first["notice"]


def start_without_privileges(kiln):
    """Starts the daemon without root's capabilities, which would override the files' modes."""
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    subprocess.run([*drop, KILN, "stats"], env=kiln.environment(), check=True)


@pytest.mark.parametrize("places", [["cache.db"], ["."], ["cache.db", "kilnd.log", "."]], ids=str)
def test_a_read_only_store_serves_what_it_has_and_stores_again_once_it_can(kiln, places):
    kiln.spec(inline())
    kiln.stop()
    before = (kiln.cache / "cache.db").read_bytes()
    subprocess.run(["chmod", "u-w", *places], cwd=kiln.cache, check=True)
    start_without_privileges(kiln)
    assert kiln.spec(inline())["cache"] == "hit"
    assert "not being stored" in kiln.spec(inline("second"))["notice"]
    assert (kiln.cache / "cache.db").read_bytes() == before
    subprocess.run(["chmod", "u+w", *places], cwd=kiln.cache, check=True)
    assert_stores_again(kiln)
    assert kiln.spec(inline())["cache"] == "hit"


def test_the_store_runs_out_of_room_at_each_point_of_a_write(make_kiln):
    """test_failed_writes.c fails every single write; this does it to a running daemon."""
    kiln = make_kiln(KILN_WORKERS="1")
    kiln.spec(inline())
    daemon = kiln.stats()["pid"]
    _, hard = resource.prlimit(daemon, resource.RLIMIT_FSIZE)
    start = (kiln.cache / "cache.db-wal").stat().st_size
    for pages in range(0, 100, 3):
        resource.prlimit(daemon, resource.RLIMIT_FSIZE, (start + pages * PAGE_BYTES + 9, hard))
        result = kiln.spec(inline(f"k{pages}"))
        assert result["status"] == "ok"
        assert_store_is_sound(kiln)
        if "notice" not in result:
            break
    assert 0 < pages < 99
    resource.prlimit(daemon, resource.RLIMIT_FSIZE, (hard, hard))
    assert_stores_again(kiln)
