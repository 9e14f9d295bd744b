"""A store, blocks and a bundle of format 1, as commit 858a686 wrote them.

tests/faults/test_failed_writes.c fails each write of the migration, and kills it at each.
"""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rig.faults import assert_stores_again, query
from rig.kiln import CASES, KILN
from rig.releases import SERVER, cut_to, read_entries

FORMAT_1 = CASES / "formats/1"
ENTRIES = json.loads((FORMAT_1 / "entries.json").read_text())
SERVED = {"source": "__global__ void served(int *y) { *y = 0; }"}
BLOCKED = {"source": "__global__ void blocked(int *y) { *y = 1; }"}
NO_DAEMON = {"KILN_AUTOSTART": 0}


@pytest.fixture
def old(make_kiln, tmp_path):
    """A Kiln whose cache is of format 1. It builds no precompiled headers of its own."""
    kiln = make_kiln(KILN_PCH=0)
    shutil.copytree(FORMAT_1 / "cache", kiln.cache)
    shutil.copy(FORMAT_1 / "kernels.db", tmp_path)
    return kiln


def version_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def key_in(kiln, rows):
    return query(kiln, f"SELECT lower(hex(key)) FROM {rows}")[0][0]


def observe(kiln):
    """All that the commands say of a store without a daemon."""
    return {
        "entries": read_entries(kiln),
        "stats": kiln.json("stats", **NO_DAEMON),
        "fsck": kiln.json("fsck", code=None),
        "blocks": kiln.json("block", "--list"),
        "tombstone": kiln.run("show", key_in(kiln, "tombstones"), code=2).stderr,
        "toolchains": query(kiln, "SELECT * FROM toolchains"),
    }


def describe_schema(kiln):
    """The names of everything, every column's definition, and the text of every trigger."""
    columns = "SELECT s.name, c.* FROM sqlite_schema s, pragma_table_info(s.name) c ORDER BY 1, 2"
    objects = "SELECT name, iif(type = 'table', '', sql) FROM sqlite_schema ORDER BY name"
    return query(kiln, columns), query(kiln, objects)


def test_the_commands_read_an_old_store_without_changing_it(old, tmp_path):
    seen = observe(old)
    assert cut_to(ENTRIES["store"], seen["entries"]) == ENTRIES["store"]
    assert len(seen["entries"]) == 3
    assert [seen["stats"][field] for field in ("entries", "pchs", "blocks")] == [3, 2, 1]
    assert "removed by 'kiln rm'" in seen["tombstone"]
    lack_files = query(old, "SELECT lower(hex(key)) FROM entries WHERE is_pch ORDER BY id")
    assert [(problem["key"],) for problem in seen["fsck"]["problems"]] == lack_files
    assert old.json("export", "new.db")["entries"] == 2
    assert version_of(tmp_path / "new.db") == 2
    assert (old.cache / "cache.db").read_bytes() == (FORMAT_1 / "cache/cache.db").read_bytes()


def test_a_daemon_migrates_the_store_and_loses_nothing(old):
    before = observe(old)
    assert old.json("stats", KILN_ROCM="none")["entries"] == 3
    old.stop()
    assert version_of(old.cache / "cache.db") == 2
    assert observe(old) == before
    assert not list(old.cache.glob("*.damaged*"))
    assert (old.cache / "blocks.json").read_text() == (FORMAT_1 / "cache/blocks.json").read_text()
    assert old.spec(BLOCKED, code=1)["reason"]["class"] == "blocked"
    assert_stores_again(old)


def test_a_migrated_store_has_the_schema_of_a_new_one(old, make_kiln):
    new = make_kiln()
    old.stats()
    new.stats()
    assert describe_schema(old) == describe_schema(new)


def test_a_precompiled_headers_file_stays_until_its_entry_goes(old):
    header = old.cache / "pch" / f"{key_in(old, 'entries WHERE is_pch')}.pch"
    header.parent.mkdir()
    header.write_text("a stand-in, which is old enough to be taken for an orphan")
    os.utime(header, (1, 1))
    assert (old.json("gc")["removed_orphans"], header.exists()) == (0, True)
    emptied = old.json("gc", "--max-size", "0")
    assert [emptied[field] for field in ("removed_entries", "removed_pchs", "bytes")] == [3, 2, 0]
    assert not header.exists()


def test_a_read_only_store_is_migrated_once_it_can_be_written(old):
    database = old.cache / "cache.db"
    database.chmod(0o400)
    drop = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    subprocess.run([*drop, KILN, "stats"], env=old.environment(), check=True)
    assert old.stats()["entries"] == 3
    assert "not being stored" in old.spec({"source": "__global__ void early() {}"})["notice"]
    assert database.read_bytes() == (FORMAT_1 / "cache/cache.db").read_bytes()
    database.chmod(0o600)
    assert_stores_again(old)
    assert set(ENTRIES["store"]) < {row["key"] for row in old.json("ls")}
    assert not list(old.cache.glob("*.damaged*"))


def test_an_old_store_that_is_damaged_is_still_replaced(old):
    ((page,),) = query(old, "SELECT rootpage FROM sqlite_schema WHERE name = 'entries'")
    with (old.cache / "cache.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)
    assert_stores_again(old)
    assert (old.cache / "cache.db.damaged").is_file()


def test_an_old_bundle_is_used_as_it_is(old, make_kiln, tmp_path):
    kiln = make_kiln()
    found = read_entries(old, "--bundle", "kernels.db")
    assert cut_to(ENTRIES["bundle"], found) == ENTRIES["bundle"]
    assert kiln.json("fsck", "--bundle", "kernels.db")["entries"] == 2
    served = kiln.spec(SERVED, **SERVER)
    assert (served["cache"], served["key"] in found) == ("bundle", True)
    assert kiln.json("import", "kernels.db")["added"] == 2
    assert (tmp_path / "kernels.db").read_bytes() == (FORMAT_1 / "kernels.db").read_bytes()

    # Equal entries give equal bytes, whichever format they were read from.
    kiln.run("export", "from_new_store.db")
    kiln.run("export", "from_old_bundle.db", "--bundle", "kernels.db")
    old.run("export", "from_old_store.db", "--status", "ok,blocked")
    assert len({path.read_bytes() for path in tmp_path.glob("from_*.db")}) == 1
