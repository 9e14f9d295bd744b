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


@pytest.mark.seeded("pch")
def test_a_precompiled_header_gives_way_first_and_is_not_built_again(kiln):
    def ask(name):
        result = kiln.spec({"source": kernel(name)})
        kiln.settle()
        return result

    # The header is used after the first kernel, so by age that kernel would go.
    ask("old")
    ask("newer")
    size = kiln.stats()["bytes"]
    chosen = kiln.json("gc", "--dry-run", "--max-size", size - 1)
    assert (chosen["removed_entries"], chosen["removed_pchs"]) == (0, 1)
    kiln.stop()
    kiln.env["KILN_MAX_SIZE"] = str(size + 100)
    assert ask("newest")["pch"]
    assert [kiln.stats()[kind] for kind in ("entries", "pchs")] == [3, 0]
    assert not list((kiln.cache / "pch").iterdir())

    kiln.spec({"source": kernel("later")})
    stats = kiln.stats()
    assert (stats["entries"], stats["queued"], stats["pch_building"]) == (4, 0, 0)
    kiln.settle()
    assert kiln.log().count("precompiled header") == 1
