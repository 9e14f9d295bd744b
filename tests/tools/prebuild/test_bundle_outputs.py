"""What a bundle gives away, and which files the commands that write one may replace."""

import os
import sqlite3
from contextlib import closing

import pytest

from rig.leaks import FAILS, SECRET, WARNS, contents_of
from rig.manifests import keys, tiny
from rig.sources import kernel, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("toolchain")]


@pytest.mark.seeded("pch")
def test_a_bundle_holds_source_only_if_asked(kiln, prebuild, tmp_path):
    report = prebuild(WARNS, *FAILS, flags=["-o", "prebuilt.db"])
    assert all(SECRET.decode() in build["reason"]["message"] for build in report["builds"][1:])
    kiln.run("export", "exported.db")
    kiln.run("export", "whole.db", "--with-source")
    kiln.run("export", "cut.db", "--bundle", "whole.db")
    kiln.run("export", "again.db", "--bundle", "cut.db")
    assert SECRET not in contents_of(tmp_path / "prebuilt.db")
    for name in ("exported.db", "cut.db", "again.db"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "prebuilt.db").read_bytes()

    key = keys(report)[0]
    shown = kiln.json("show", key, "--bundle", "prebuilt.db")
    assert shown["source"] is None
    for words in ("mind this", "division by zero", "expanded from macro 'HALF'", "odd"):
        assert words in shown["log"]
    assert "not included" in kiln.run("show", key, "--bundle", "prebuilt.db").stdout
    refusal = kiln.run("show", key, "--source", "--bundle", "prebuilt.db", code=2)
    assert "--with-source" in refusal.stderr

    assert prebuild(WARNS, flags=["-o", "one.db", "--with-source"])["bundle"]["sources"] == 1
    whole = kiln.json("show", key, "--bundle", "one.db")
    assert WARNS["source"] in whole["source"]
    assert whole["log"] == kiln.json("show", key)["log"] != shown["log"]
    lacking = kiln.run("export", "none.db", "--bundle", "cut.db", "--with-source")
    assert "6 of 6 entries have no source" in lacking.stderr


def test_a_bundle_follows_the_umask_and_a_link_stays(prebuild, tmp_path):
    real = write(tmp_path / "real.db", "")
    (tmp_path / "link.db").symlink_to(real)
    for umask in (0o022, 0o077, 0o002):
        before = os.umask(umask)
        try:
            prebuild(tiny(), flags=["-o", "link.db"])
        finally:
            os.umask(before)
        assert real.stat().st_mode & 0o777 == 0o666 & ~umask
    assert (tmp_path / "link.db").is_symlink()


def test_an_output_replaces_only_a_file_of_its_own_kind(kiln, prebuild, tmp_path):
    (key,) = keys(prebuild(tiny(), flags=["-o", "b.db", "--junit", "report.xml"]))
    kiln.run("show", key, "-o", "k.co")
    write(tmp_path / "k.hip", kernel())
    (tmp_path / "link").symlink_to("k.hip")
    (tmp_path / "zeros").write_bytes(bytes(8192))
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (text)")

    files = ["b.db", "report.xml", "k.co", "k.hip", "link", "zeros", "other.db", "kernels.json"]
    commands = [
        (["export"], "b.db"),
        (["prebuild", "kernels.json", "-o"], "b.db"),
        (["prebuild", "kernels.json", "--junit"], "report.xml"),
        (["show", key, "-o"], "k.co"),
    ]
    for command, own_kind in commands:
        for name in files:
            before = (tmp_path / name).read_bytes()
            kiln.run(*command, name, code=0 if name == own_kind else 2)
            assert name == own_kind or (tmp_path / name).read_bytes() == before
    same = kiln.run("prebuild", "kernels.json", "-o", "new", "--junit", "./new", code=2)
    assert "the same file" in same.stderr


def test_a_damaged_bundle_is_replaced(kiln, prebuild, tmp_path):
    prebuild(tiny(), flags=["-o", "b.db"])
    path = tmp_path / "b.db"
    whole = path.read_bytes()
    for damaged in (whole[:100], whole[:4096] + bytes(len(whole)), bytes(4096) + whole[4096:]):
        path.write_bytes(damaged)
        kiln.run("export", path)
        assert path.read_bytes() == whole


def test_export_merges_bundles_and_no_other_command_drops_one(kiln, prebuild, tmp_path):
    prebuild(tiny([1, 2]), flags=["-o", "a.db"])
    prebuild(tiny([2, 3]), flags=["-o", "b.db", "--with-source"])
    key = keys(prebuild(tiny([1, 2, 3]), flags=["-o", "all.db"]))[0]
    both = ["--bundle", "a.db", "--bundle", "b.db"]
    merged = kiln.json("export", "whole.db", *both, "--with-source")
    assert (merged["entries"], merged["sources"]) == (3, 2)
    kiln.run("export", "none.db", *both, "--bundle", "absent.db", code=3)
    kiln.run("export", "a.db", *both)
    assert (tmp_path / "a.db").read_bytes() == (tmp_path / "all.db").read_bytes()

    for command in (["ls"], ["fsck"], ["stats"], ["show", key], ["disasm", key], ["block", key]):
        assert "--bundle takes one value" in kiln.run(*command, *both, code=2).stderr
