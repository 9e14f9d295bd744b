"""Adds the store, the bundle and the promises of this build to its folder in tests/cases/releases.

PYTHONPATH=tests python3 tests/releases/record.py
"""

import json
import re
import shutil
import tempfile
from pathlib import Path

from rig.install import run
from rig.kiln import KILN, ROOT, Kiln
from rig.releases import INCLUDES, RELEASES, SERVER, read_entries, read_flags, read_result, specs_of

HEADERS = "".join((ROOT / "client" / name).read_text() for name in ("kiln.h", "kiln_launch.h"))
CODE = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.DOTALL)


def read_functions():
    found = re.findall(r"^KILN_API (.*?);", CODE, re.DOTALL | re.MULTILINE)
    return [" ".join(prototype.split()) for prototype in found]


def read_constants(folder):
    """The values of enumerators, and the layout of structs."""
    names = re.findall(r"^    (KILN_\w+)", CODE, re.MULTILINE)
    for struct, body in re.findall(r"^(struct \w+) \{(.*?)^\};", CODE, re.DOTALL | re.MULTILINE):
        members = re.findall(r"^    \S.*?(\w+)(?:\[\w+\])?;", body, re.MULTILINE)
        names += [f"sizeof({struct})", *(f"offsetof({struct}, {member})" for member in members)]
    prints = "".join(f'printf("%d ", (int){name});' for name in names)
    (folder / "probe.c").write_text(f"{INCLUDES}#include <stdio.h>\nint main(void) {{{prints}}}")
    run("cc", "-I", ROOT / "client", "probe.c", cwd=folder)
    return dict(zip(names, map(int, run(folder / "a.out").split()), strict=True))


def fill_store(kiln):
    """With the manifest's entries, a block, and the tombstone of one that was removed."""
    builds = kiln.json("prebuild", "kernels.json", "-o", "kernels.db")["builds"]
    kiln.run("rm", kiln.spec({"source": "__global__ void removed() {}"})["key"])
    kiln.run("block", builds[0]["key"], "-m", "wrong numbers")
    kiln.stop()


def record(release, folder):
    shutil.copytree(release / "sources", folder, dirs_exist_ok=True)
    owner, server = (Kiln(folder / name, folder, {"KILN_PCH": "0"}) for name in ("cache", "server"))
    try:
        fill_store(owner)
        (release / "cache").mkdir()
        for name in ("kernels.db", "cache/cache.db"):
            shutil.copyfile(folder / name, release / name)
        shutil.copyfile(owner.blocks, release / "cache/blocks.json")
        return {
            "store": read_entries(owner),
            "bundle": read_entries(server, "--bundle", "kernels.db"),
            "results": [read_result(server, spec, **SERVER) for spec in specs_of(release)],
            "flags": read_flags(server),
            "functions": read_functions(),
            "constants": read_constants(folder),
        }
    finally:
        owner.close()
        server.close()


def write_by_rows(path, promises):
    """One entry, result or name to a line."""

    def rows(section):
        if isinstance(section, list):
            return "[\n" + ",\n".join(map(json.dumps, section)) + "\n]"
        return "{\n" + ",\n".join(json.dumps(dict([row]))[1:-1] for row in section.items()) + "\n}"

    sections = (f'"{name}": {rows(section)}' for name, section in promises.items())
    path.write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    RELEASE = RELEASES / run(KILN, "--version").split()[1]
    if (RELEASE / "cache").exists():
        raise SystemExit(f"{RELEASE} is recorded already, and is never recorded again")
    with tempfile.TemporaryDirectory() as scratch:
        write_by_rows(RELEASE / "promises.json", record(RELEASE, Path(scratch)))
