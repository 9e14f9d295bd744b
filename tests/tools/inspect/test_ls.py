"""kiln ls, and keys by their first digits."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from rig import store
from rig.kiln import KILN, Kiln
from rig.manifests import add_tiny_family, tiny
from rig.sources import kernel

ODD_NAME = "it's 100% \u00e9'); DROP TABLE entries; --.hip"
ODD_VALUE = '"\x1b[31m\\\\"'


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """A filled cache with no daemon, and its keys by nickname. It is also exported as all.db."""
    folder = tmp_path_factory.mktemp("stocked")
    variables = {"KILN_PCH": "0", "KILN_TEMPLATE_PATH": add_tiny_family(folder)}
    kiln = Kiln(folder / "cache", folder, variables)
    specs = {
        "old": tiny(1),
        "xnack": tiny(2, arch="gfx942:xnack+"),
        "rdna": tiny(3, arch="gfx1100"),
        "odd": {"source": kernel(), "name": ODD_NAME, "defines": {"V": ODD_VALUE}},
    }
    keys = {name: kiln.spec(spec)["key"] for name, spec in specs.items()}
    keys["failed"] = kiln.spec(tiny(broken=True), "--no-fallback", code=1)["key"]
    for _ in range(3):
        kiln.spec(specs["xnack"])
    kiln.run("export", "all.db")
    kiln.run("block", keys["rdna"])
    store.age(kiln, keys["old"], days=10)
    kiln.env["KILN_AUTOSTART"] = "0"
    yield kiln, keys
    kiln.close()


def listed(stocked, *options):
    kiln, keys = stocked
    nicknames = {key: name for name, key in keys.items()}
    return [nicknames[row["key"]] for row in kiln.json("ls", *options)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "xnack failed odd rdna old"),
        ("--arch gfx942", "xnack failed odd old"),
        ("--arch gfx942:sramecc+:xnack-", "failed odd old"),
        ("--arch GFX1100;gfx90a", "rdna"),
        ("--template tiny --status ok", "xnack old"),
        ("--template group_norm", ""),
        ("--status failed,blocked", "failed rdna"),
        ("--name it's*", "odd"),
        ("--older-than 7d", "old"),
        ("--older-than 2w", ""),
        ("--newer-than 1.5days --template tiny", "xnack failed rdna"),
        ("--sort hits --limit 1", "xnack"),
        ("--sort created --reverse", "old xnack rdna odd failed"),
        ("--status blocked --limit 1", "rdna"),
        ("--bundle all.db --arch gfx1100", "rdna"),
    ],
)
def test_filters_and_orders(stocked, options, expected):
    assert listed(stocked, *options.split()) == expected.split()


@pytest.mark.parametrize(
    ("order", "field", "descends"),
    [
        ("size", "bytes", True),
        ("compile-time", "compile_ms", True),
        ("key", "key", False),
        ("name", "name", False),
        ("arch", "arch", False),
    ],
)
def test_each_order_sorts_by_its_field(stocked, order, field, descends):
    for reverse in ([], ["-r"]):
        values = [row[field] for row in stocked[0].json("ls", "--sort", order, *reverse)]
        assert values == sorted(values, reverse=descends != bool(reverse))


def test_a_row_says_what_the_entry_is(stocked):
    kiln, keys = stocked
    rows = {row["key"]: row for row in kiln.json("ls")}
    row = rows[keys["xnack"]]
    assert (row["template"], row["variant"], row["hits"]) == ("tiny", "fast", 3)
    assert (row["arch"], row["settings"]) == ("gfx942:xnack+", "broken=false n=2")
    assert rows[keys["failed"]]["class"] == "compile_error"
    assert kiln.stats()["entries"] == kiln.json("stats", "--bundle", "all.db")["entries"] == 5


def test_users_text_stays_text(stocked):
    kiln, keys = stocked
    (row,) = kiln.json("ls", "--name", ODD_NAME)
    assert (row["name"], row["settings"]) == (ODD_NAME, f"V={ODD_VALUE}")
    table = kiln.run("ls").stdout
    assert len(table.splitlines()) == 1 + len(keys)
    assert f'{ODD_NAME} V="\\x1b[31m' in table
    assert "\x1b" not in table + kiln.run("show", keys["odd"]).stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ls --arch gfx924", "gfx942"),
        ("ls --status faild", "did you mean 'failed'"),
        ("ls --sort siez", "did you mean 'size'"),
        ("ls --older-than 7", "with its unit"),
        ("ls --older-than -1d", "with its unit"),
        ("ls --limit 0", "1 or more"),
        ("ls all.db", "--bundle"),
        ("ls --bundle all.db --older-than 1d", "no times"),
        ("show", "give a key"),
        ("show %", "not a key"),
        ("show 0123456789", "no key starts with '0123456789'"),
    ],
)
def test_mistakes_are_named(stocked, line, words):
    assert words in stocked[0].run(*line.split(), code=2).stderr


def test_a_prefix_must_be_unique(kiln):
    for key in ("abc1", "abc2"):
        kiln.run("block", key * 16, "--force")
    assert "several keys start with 'ABC'" in kiln.run("unblock", "ABC", code=2).stderr
    assert kiln.json("unblock", "abc2")["key"] == "abc2" * 16


def test_reading_an_empty_cache_makes_nothing(kiln):
    assert kiln.json("ls") == kiln.json("block", "--list") == kiln.json("fsck")["problems"] == []
    assert kiln.json("stats", KILN_AUTOSTART=0)["entries"] == 0
    assert not (kiln.cache / "cache.db").exists()


def test_a_copy_of_a_store_is_read_in_a_folder_that_cannot_be_written(stocked):
    kiln, keys = stocked
    # Root ignores permissions, so it runs the command as nobody.
    who = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="50% ?#", dir="/tmp") as folder:
        for path in (KILN, kiln.cache / "cache.db"):
            os.chmod(shutil.copy(path, folder), 0o555)
        os.chmod(folder, 0o555)
        variables = {"KILN_DIR": folder, "KILN_SOCKET": f"{folder}/socket"}
        line = [f"{folder}/kiln", "ls", "--json"]
        rows = json.loads(subprocess.check_output(line, cwd=folder, env=variables, **who))
    assert {row["key"] for row in rows} == set(keys.values())
