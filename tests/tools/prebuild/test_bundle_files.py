"""Bundles as files: writing, exporting and importing them, and what damage does."""

import contextlib
import hashlib
import os
import shutil
import sqlite3

import pytest

from rig.manifests import keys, tiny, write_manifest
from rig.sources import kernel, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def listed(kiln, *flags):
    return sorted(entry["key"] for entry in kiln.json("ls", *flags))


@pytest.mark.slow
def test_equal_inputs_give_equal_bytes(make_kiln, tmp_path):
    """The two builds differ in their folder, their order and their use of precompiled headers."""
    source = {"file": "k.hip", "include_dirs": ["include"], "defines": {"N": [1, 2]}}
    failing = {"source": "#error no\n", "fallback": {"source": kernel()}, "allow_fallback": True}
    write(tmp_path / "a" / "k.hip", '#include "k.h"\n' + kernel(body="*x = N + *__FILE__;"))
    write(tmp_path / "a" / "include" / "k.h", "#warning this path is in the log\n")
    shutil.copytree(tmp_path / "a", tmp_path / "elsewhere")
    write_manifest(tmp_path / "a" / "m.json", source, failing, tiny([1, 2]))
    write_manifest(tmp_path / "elsewhere" / "m.json", tiny([2, 1, 2]), failing, source)

    warm = make_kiln(KILN_PCH=1)
    warm.spec({"source": kernel("unrelated")})
    warm.settle()
    assert warm.spec({"source": kernel("another")})["pch"]
    warm.run("prebuild", "a/m.json", "-o", "a.db")
    make_kiln().run("prebuild", "elsewhere/m.json", "-o", "b.db")
    digests = {hashlib.sha256(path.read_bytes()).digest() for path in tmp_path.glob("?.db")}
    assert len(digests) == 1

    bundle = tmp_path / "a.db"
    assert query(bundle, "PRAGMA journal_mode") == [("delete",)]
    times = "SELECT DISTINCT compile_ms, created_ms, used_ms, hits FROM entries"
    assert query(bundle, times) == [(0, 0, 0, 0)]
    stored = query(bundle, "SELECT key FROM entries ORDER BY id")
    assert (len(stored), stored) == (6, sorted(stored))
    assert [path.name for path in tmp_path.glob("a.db*")] == ["a.db"]


def test_export_chooses_and_import_adds(kiln, make_kiln, prebuild, tmp_path):
    kernels = tiny(1), tiny(broken=True, allow_fallback=True)
    report = prebuild(*kernels, arch=["gfx942", "gfx1100"], flags=["-o", "prebuilt.db"])
    kiln.stop()
    assert kiln.json("export", "all.db")["entries"] == 6
    assert (tmp_path / "all.db").read_bytes() == (tmp_path / "prebuilt.db").read_bytes()
    assert kiln.json("export", "failed.db", "--status", "failed")["entries"] == 2
    assert kiln.json("export", "cdna.db", "--bundle", "all.db", "--arch", "gfx942")["entries"] == 3
    assert "no entry matches" in kiln.run("export", "all.db", "--arch", "gfx90a", code=2).stderr
    assert "cannot replace" in kiln.run("export", kiln.cache / "cache.db", code=2).stderr

    other = make_kiln()
    assert other.json("import", "cdna.db") == {"entries": 3, "added": 3}
    assert other.run("import", "all.db").stdout == "3 added, 3 already in the cache\n"
    assert listed(other) == listed(kiln)
    assert (other.spec(tiny(1))["key"], other.stats()["compiles"]) == (keys(report)[0], 0)

    kiln.run("block", keys(report)[0])
    kiln.run("export", "sound.db")
    assert set(listed(kiln)) - set(listed(other, "--bundle", "sound.db")) == {keys(report)[0]}


def test_a_bundle_is_written_from_the_bundles_that_served(prebuild, make_kiln, tmp_path):
    prebuild(tiny(1), flags=["-o", "b.db"])
    fresh = make_kiln(KILN_BUNDLES=tmp_path / "b.db")
    assert prebuild(tiny([1, 2]), flags=["-o", "b.db"], on=fresh)["bundle"]["entries"] == 2
    assert fresh.stats()["compiles"] == 1


def test_an_import_fits_whole_or_is_refused(prebuild, make_kiln):
    prebuild(tiny([1, 2]), flags=["-o", "small.db"])
    prebuild(tiny(list(range(8))), flags=["-o", "large.db"])
    small = make_kiln(KILN_MAX_SIZE="6K")
    assert reason(small.json("import", "large.db", code=2)) == "too_large"
    assert small.stats()["entries"] == 0
    for n in range(10, 13):
        small.spec(tiny(n))
    small.run("import", "small.db")
    assert set(listed(small, "--bundle", "small.db")) <= set(listed(small))
    assert small.stats()["bytes"] <= 6 << 10


def spoil_last_payload(path):
    data = path.read_bytes()
    [(packed,)] = query(path, "SELECT packed FROM payloads ORDER BY id DESC LIMIT 1")
    middle = data.index(packed[:200]) + 100
    path.write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])


DAMAGE = {
    "payload": (spoil_last_payload, "is damaged"),
    "lost row": (lambda path: query(path, "DELETE FROM payloads WHERE id = 3"), "is damaged"),
    "cut short": (lambda path: os.truncate(path, path.stat().st_size - 5000), "is damaged"),
    "text": (lambda path: path.write_text("version 1\noid sha256:0\n" * 9), "is damaged"),
    "empty": (lambda path: path.write_bytes(b""), "is not a bundle"),
    "newer": (lambda path: query(path, "PRAGMA user_version = 99"), "from a newer Kiln"),
    "absent": (lambda path: path.unlink(), "No such file"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_and_nothing_is_imported(prebuild, make_kiln, tmp_path, kind):
    spoil, words = DAMAGE[kind]
    path = tmp_path / "b.db"
    report = prebuild(tiny([1, 2, 3]), flags=["-o", path])
    spoil(path)

    def names_it(message):
        return str(path) in message and words in message

    server = make_kiln(KILN_ROCM="none")
    assert names_it(server.run("import", path, code=3).stderr)
    assert server.stats()["entries"] == 0
    assert names_it(server.run("prebuild", "kernels.json", "--check", "-o", path, code=3).stderr)

    last = keys(report).index(max(keys(report))) + 1
    missed = server.spec(tiny(last), code=1, KILN_BUNDLES=path)
    assert names_it(missed["notice"])
    assert names_it(missed["reason"]["message"])
    problems = server.json("doctor", code=None, KILN_BUNDLES=path)["problems"]
    assert any(names_it(problem["message"]) for problem in problems)
    assert server.spec(tiny(last), KILN_BUNDLES=path, KILN_ROCM=os.environ.get("KILN_ROCM"))["key"]
