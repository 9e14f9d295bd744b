"""The Kiln under test, with a cache and a daemon of its own, and the inputs that suites share."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .process import run

ARCH = "gfx942"
CASES = Path("tests/cases")
CORES = len(os.sched_getaffinity(0))
SETTLE_POLL_SECONDS = 0.05

# These settings of the user's would change what is measured. The choice of toolchain still applies.
IGNORED_SETTINGS = {
    "KILN_AUTOSTART",
    "KILN_BUNDLES",
    "KILN_FORCE_REFERENCE",
    "KILN_FROZEN",
    "KILN_REMOTE",
    "KILN_SOCKET",
    "KILN_TEMPLATE_PATH",
}


def source_spec(source: str) -> str:
    return json.dumps({"source": source, "arch": ARCH}, separators=(",", ":"))


def template_spec(family: str, params: dict[str, Any]) -> str:
    return json.dumps({"template": family, "params": params, "arch": ARCH})


class Rig:
    """Runs the programs in `build`, and keeps every file that it makes under `scratch`."""

    def __init__(self, build: Path, scratch: Path, is_quick: bool) -> None:
        self.build = build
        self.scratch = scratch
        self.is_quick = is_quick
        self.kiln = str(build / "bin/kiln")
        self.cache = scratch / "cache"
        kept = {name: value for name, value in os.environ.items() if name not in IGNORED_SETTINGS}
        own = {"KILN_DIR": str(self.cache), "KILN_BLOCKS": str(scratch / "blocks.json")}
        self.environment = kept | own
        self.serial = 0
        self.toolchain: dict[str, Any] = {}  # The daemon's compiler, as `kiln doctor` describes it.

    def size(self, full: int, quick: int = 1) -> int:
        """Chooses a number of rounds or of entries, by whether --quick was given."""
        return quick if self.is_quick else full

    def command(self, *words: str, cache: Path | None = None) -> Any:
        """Runs `kiln WORDS --json`, on another cache if one is given, and returns the answer."""
        environment = {**self.environment, "KILN_DIR": str(cache)} if cache else self.environment
        return json.loads(run([self.kiln, *words, "--json"], environment))

    def reset(self) -> None:
        """Leaves no daemon and an empty cache."""
        self.command("stop")
        shutil.rmtree(self.cache, ignore_errors=True)

    def settle(self) -> None:
        """Waits until the daemon has no background work left, such as a precompiled header."""
        while True:
            time.sleep(SETTLE_POLL_SECONDS)
            stats = self.command("stats")
            if not (stats["queued"] or stats["pch_building"] or stats["compiling"]):
                return

    def only_key(self, cache: Path | None = None) -> str:
        """Returns the key of the one kernel that a cache holds."""
        (entry,) = self.command("ls", cache=cache)
        return str(entry["key"])

    def fill(self, mode: str, cache: Path, entries: int, source: str) -> None:
        """Copies a cache's one kernel until it holds `entries`. ../fill.c describes the modes."""
        program = self.build / "bench/kiln-fill"
        run([program, mode, cache, self.only_key(cache), str(entries), source], self.environment)

    def write(self, name: str, text: str) -> Path:
        """Writes a scratch file, with its folders."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def make_new(self, source: str) -> str:
        """Adds a comment to a source, so that no cache has seen it."""
        self.serial += 1
        return f"{source}// {self.serial}\n"

    def new_source(self, name: str) -> str:
        """Returns a file of tests/cases/bench/, made new to every cache."""
        return self.make_new((CASES / "bench" / name).read_text(encoding="utf-8"))

    def new_file_spec(self, name: str) -> str:
        """Writes such a source to a new folder, and returns a spec that names the file."""
        source = self.new_source(name)
        path = self.write(f"sources/{self.serial}/{name}", source)
        return json.dumps({"file": str(path), "arch": ARCH}, separators=(",", ":"))


@contextmanager
def open_rig(build: Path, is_quick: bool) -> Iterator[Rig]:
    """Stops the daemon and removes the scratch folder at the end, even after a failure."""
    with tempfile.TemporaryDirectory(prefix="run-", dir=build / "bench") as scratch:
        rig = Rig(build, Path(scratch), is_quick)
        try:
            rig.toolchain = rig.command("doctor")["toolchain"]
            yield rig
        finally:
            rig.reset()
