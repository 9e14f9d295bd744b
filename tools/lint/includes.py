"""Checks that includes run one way between the top-level folders.

Run from the top of the source tree: includes.py FILE...
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE: dict[str, list[str]] = {
    "client": [],
    "arch": ["client"],
    "templates": ["client", "arch"],
    "cache": ["client", "arch"],
    "daemon": ["client", "arch", "templates", "cache"],
    "tools": ["client", "arch", "templates", "cache"],
    "tests": ["client", "arch", "templates", "cache", "daemon", "tools"],
    "docs": ["client"],
}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(file: Path, name: str) -> str | None:
    """The top-level folder that an include leads to, or None for a system header."""
    for candidate in (file.parent / name, Path(name)):
        if candidate.is_file():
            return Path(os.path.relpath(candidate)).parts[0]
    return None


def violations(file: Path) -> Iterator[str]:
    """One message for each include of the file that runs the wrong way."""
    own = file.parts[0]
    allowed = [own, *MAY_INCLUDE[own]]
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        folder = match and included_folder(file, match[1])
        if folder and folder not in allowed:
            yield f"{file}:{number}: {own}/ may include only {', '.join(allowed)}, not {folder}/"


def main() -> int:
    """Prints every violation, and returns 1 if there is any."""
    found = [message for name in sys.argv[1:] for message in violations(Path(name))]
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
