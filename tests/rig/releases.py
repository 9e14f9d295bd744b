"""Reads from a build the facts that later releases must keep. See docs/contributing.md."""

import hashlib
import json
import re
import shutil

from rig.kiln import CASES

RELEASES = CASES / "releases"
SERVER = {"KILN_BUNDLES": "kernels.db", "KILN_FROZEN": 1, "KILN_ROCM": "none"}
INCLUDES = "#include <kiln_launch.h>\n#include <stddef.h>\n"


def unpack(release, folder):
    """Copies a release's files, because even reading a store leaves files beside it."""
    shutil.copytree(release, folder, dirs_exist_ok=True)
    shutil.copytree(release / "sources", folder, dirs_exist_ok=True)


def specs_of(release):
    kernels = json.loads((release / "sources/kernels.json").read_text())["kernels"]
    return [without(kernel, "allow_fallback") for kernel in kernels]


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}


def cut_to(promised, found):
    """`found` without the fields that were added since."""
    if isinstance(promised, dict) and isinstance(found, dict):
        return {name: cut_to(promised[name], found[name]) for name in promised if name in found}
    if isinstance(promised, list) and isinstance(found, list) and len(promised) == len(found):
        return list(map(cut_to, promised, found))
    return found


def take_object(kiln):
    path = kiln.cwd / "object.co"
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    path.unlink()
    return digest


def read_entries(kiln, *where):
    """Returns, for each key, all that `ls` and `show` say and the digest of the object."""
    entries = {}
    for row in kiln.json("ls", *where):
        shown = kiln.json("show", row["key"], *where)
        if shown["object_bytes"]:
            kiln.run("show", row["key"], "-o", "object.co", *where)
            shown["object"] = take_object(kiln)
        shown["headers"] = [each for each in shown["headers"] if each["origin"] != "system"]
        shown["kernels"] = [without(kernel, "occupancy") for kernel in shown["kernels"]]
        shown["source"] = hashlib.sha256(shown["source"].encode()).hexdigest()
        entries[row["key"]] = without(row | shown, "bundle")
    return entries


def read_result(kiln, spec, **variables):
    """Returns the result for a spec, without the texts that hold the caller's paths."""
    result = kiln.spec(spec, "-o", "object.co", **variables)
    reason = without(result.get("reason", {}), "message", "file")
    kept = without(result, "log", "attempts", "plan")
    return kept | {"reason": reason, "object": take_object(kiln)}


def read_flags(kiln):
    """Returns the flags of each command, as its help lists them."""
    commands = re.findall(r"^  (\w+)  +[A-Z]", kiln.run("--help").stdout, re.MULTILINE)
    return {command: flags_in(kiln.run(command, "--help").stdout) for command in commands}


def flags_in(text):
    usage, _, rest = text.partition("\n\n")
    options = re.findall(r"^  (-\S.*?)(?:  |$)", rest, re.MULTILINE)
    return sorted(set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", " ".join([usage, *options]))))
