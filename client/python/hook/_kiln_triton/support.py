"""Which releases of Triton the hook knows, and the notes that it leaves about the others."""

import hashlib
import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

OLDEST, NEWEST = (3, 3), (3, 6)

# What the hook uses or replaces, by module. A fork may have a known version and lack some of it.
NEEDED = {
    "triton.compiler.compiler": (
        "ASTSource",
        "AsmDict",
        "compile",
        "driver",
        "filter_traceback",
        "get_cache_invalidating_env_vars",
        "get_cache_manager",
        "ir",
        "make_backend",
    ),
    "triton.compiler.errors": ("CompilationError",),
    "triton.runtime.cache": ("FileCacheManager",),
    "triton.runtime.errors": ("PTXASError",),
}


def is_triton(module: ModuleType) -> bool:
    """An unrelated library, for binary analysis, has the same name."""
    return hasattr(module, "__version__") and bool(getattr(module, "__file__", None))


def release(triton: ModuleType) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", str(triton.__version__))[:2]))


def module_with_key(triton: ModuleType) -> str:
    """Names the module that defines triton_key()."""
    return "triton.runtime.cache" if release(triton) >= (3, 5) else "triton.compiler.compiler"


def find_problem(triton: ModuleType) -> str | None:
    """Says why the hook must step aside, if it must."""
    if not OLDEST <= release(triton) <= NEWEST:
        return "Kiln knows Triton {}.{} to {}.{}".format(*OLDEST, *NEWEST)
    for module, names in [*NEEDED.items(), (module_with_key(triton), ("triton_key",))]:
        for name in names:
            if not hasattr(sys.modules.get(module), name):
                return f"this build lacks {module}.{name}"
    parameters = inspect.signature(sys.modules["triton.compiler.compiler"].compile).parameters
    if set(parameters) - {"_env_vars"} != {"src", "target", "options"}:
        return "this build's compile() has other parameters"
    return None


def describe(triton: ModuleType, problem: str | None) -> dict[str, Any]:
    folder = os.path.dirname(str(triton.__file__))
    return {"version": str(triton.__version__), "folder": folder, "problem": problem}


def _notes_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "kiln", "triton")


def _installed_at(folder: str) -> int:
    return os.stat(os.path.join(folder, "__init__.py")).st_ctime_ns


def leave_note(triton: ModuleType, problem: str | None) -> None:
    """`kiln doctor` cannot know which Pythons a user runs, so it reads these notes."""
    note = describe(triton, problem)
    path = _notes_folder() / hashlib.sha256(os.fsencode(note["folder"])).hexdigest()[:16]
    with suppress(OSError):
        if not problem:
            path.unlink()
            return
        for folder in (path.parents[1], path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps({"triton": note, "at": _installed_at(note["folder"])}))


def read_notes() -> Iterator[dict[str, Any]]:
    """Yields what describe() gave for each Triton that was left alone, and is still installed."""
    for path in sorted(_notes_folder().glob("*")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            note = json.loads(path.read_text())
            if note["at"] == _installed_at(note["triton"]["folder"]):
                yield note["triton"]
