"""Checks that includes run one way between all folders, and that no folder is a heap.

Run from the top of the source tree: includes.py FILE...
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Every folder that holds C. Each may include only those that come after it.
ORDER = [
    "tools/bench/launch",
    "tools/bench/plain",
    "tools/bench",
    "tools/kiln",
    "tools/kiln/run",
    "tools/kiln/prebuild",
    "tools/kiln/inspect",
    "tools/kiln/cli",
    "daemon",
    "daemon/server",
    "daemon/commands",
    "daemon/request",
    "daemon/compile",
    "daemon/backend/cc/worker",
    "daemon/backend/cc/preload",
    "daemon/backend/nvrtc/worker",
    "daemon/backend/hiprtc/worker",
    "daemon/backend/triton",
    "daemon/backend/cc",
    "daemon/backend/nvrtc",
    "daemon/backend/verbatim",
    "daemon/backend/hiprtc",
    "daemon/backend/pch",
    "daemon/backend/types",
    "daemon/backend",
    "daemon/jobs",
    "daemon/toolchain",
    "daemon/worker",
    "daemon/runtime",
    "cache",
    "cache/remote",
    "cache/bundle",
    "cache/block",
    "cache/store",
    "cache/entry",
    "cache/keys",
    "templates/spec",
    "templates/family",
    "templates/options",
    "templates/unit",
    "arch/ptx",
    "arch/ptx/instructions",
    "arch",
    "client/python/native",
    "client/cc",
    "client/hiprtc",
    "client/launch/run",
    "client/launch/driver",
    "client/launch/plan",
    "client/launch/expr",
    "client/connection",
    "client/protocol",
    "client/base",
    "client",
]

# The order would allow these, but each pair must be able to change without the other.
FORBIDDEN = [("tools", "daemon"), ("cache", "templates")]

# Nothing may include these, and they are not held to the order: tests, and code for the GPU.
UNORDERED = ("tests/", "docs/", "arch/shims/", "templates/kernels/")

MAX_FILES = 24
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(file: Path, name: str) -> str | None:
    """The folder that an include leads to, or None for a system header."""
    for candidate in (file.parent / name, Path(name)):
        if candidate.is_file():
            return os.path.relpath(candidate.parent)
    return None


def may_include(own: str, other: str) -> bool:
    """Whether a file in the folder `own` may include one in `other`."""
    tops = (own.split("/")[0], other.split("/")[0])
    return other in ORDER[ORDER.index(own) :] and tops not in FORBIDDEN


def wrong_includes(file: Path) -> Iterator[str]:
    """One message for each include of the file that runs the wrong way."""
    own = str(file.parent)
    if own not in ORDER:
        yield f"{file}: give {own}/ a place in ORDER, in {os.path.relpath(__file__)}"
        return
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        folder = match and included_folder(file, match[1])
        if folder and not may_include(own, folder):
            yield f"{file}:{number}: {own}/ may not include {folder}/"


def main() -> int:
    """Prints every violation, and returns 1 if there is any."""
    files = [Path(name) for name in sys.argv[1:] if not name.startswith(UNORDERED)]
    found = [message for file in files for message in wrong_includes(file)]
    for folder, count in Counter(file.parent for file in files).items():
        if count > MAX_FILES:
            found.append(f"{folder}/ has {count} C files; keep a folder to {MAX_FILES}")
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
