"""The store: what outlasts a daemon, and what gives way at the size limit."""

import sqlite3
from contextlib import closing

import pytest

from rig.sources import kernel

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


def query(kiln, statement):
    with closing(sqlite3.connect(kiln.cache / "cache.db", isolation_level=None)) as store:
        return store.execute(statement).fetchall()


@pytest.mark.seeded(None)
def test_an_entry_outlasts_the_daemon(kiln):
    first = kiln.spec({"source": kernel()})
    kiln.stop()
    assert kiln.spec({"source": kernel()}) == {**first, "cache": "hit"}
    assert query(kiln, "PRAGMA journal_mode") == [("wal",)]
    assert query(kiln, "PRAGMA user_version") == [(2,)]
    assert query(kiln, "SELECT arch, lower(hex(key)) FROM entries") == [("gfx942", first["key"])]


def test_a_damaged_entry_is_compiled_again(kiln, tmp_path):
    kiln.spec({"source": kernel()}, "-o", "good.co")
    kiln.stop()
    ((packed,),) = query(kiln, "SELECT packed FROM payloads")
    damaged = bytearray(packed)
    damaged[-20] ^= 1
    query(kiln, f"UPDATE payloads SET packed = x'{damaged.hex()}'")
    assert kiln.spec({"source": kernel()}, "-o", "again.co")["cache"] == "miss"
    assert (tmp_path / "again.co").read_bytes() == (tmp_path / "good.co").read_bytes()


def test_the_least_recently_used_gives_way(kiln):
    def ask(name):
        return kiln.spec({"source": kernel(name)})["cache"]

    ask("a")
    one = kiln.stats()["bytes"]
    ask("b")
    two = kiln.stats()["bytes"]
    kiln.stop()
    limit = two + (two - one) // 2
    kiln.env["KILN_MAX_SIZE"] = str(limit)

    assert [ask("a"), ask("c")] == ["hit", "miss"]
    stats = kiln.stats()
    assert stats["entries"] == 2
    assert stats["bytes"] <= limit
    assert [ask("a"), ask("c"), ask("b")] == ["hit", "hit", "miss"]


def test_an_object_larger_than_the_limit_is_still_served(make_kiln):
    kiln = make_kiln(KILN_MAX_SIZE="100")
    assert kiln.spec({"source": kernel()})["status"] == "ok"
    assert kiln.stats()["bytes"] == 0


def test_a_client_that_wants_another_limit_is_told(kiln):
    kiln.stats()
    told = kiln.run("compile", "group_norm", "dtype=f32", "--arch", "cpu", KILN_MAX_SIZE="1G")
    assert "KILN_MAX_SIZE is not in force" in told.stderr
