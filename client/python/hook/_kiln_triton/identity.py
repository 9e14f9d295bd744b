"""Remembers triton_key(), which would hash all of Triton's library in every process."""

import fcntl
import functools
import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import triton
from triton.runtime.cache import FileCacheManager

ROOT = Path(triton.__file__).parent

# triton_key() reads no files but these.
HASHED = (
    "_C/libtriton.*",
    "runtime/cache.py",
    "compiler/**/*.py",
    "backends/**/*.py",
    "language/**/*.py",
)

# A second write within one tick of a file system's clock would not show in a file's times.
SETTLED_NS = 2 * 10**9
LONGEST_WAIT_SECONDS = 10

Stamp = tuple[str, int, int, int, int]


def stamp(path: str | Path) -> Stamp:
    """The part of a file's status that shows a change. Its last member is the time of that."""
    status = os.stat(path)
    return str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(file: Stamp) -> bool:
    return time.time_ns() - file[-1] > SETTLED_NS


def _stamps(*patterns: str) -> list[Stamp]:
    return sorted(stamp(path) for pattern in patterns for path in ROOT.glob(pattern))


_LOADED_LIBRARY = _stamps(HASHED[0])


def is_as_loaded() -> bool:
    """Whether the library on disk, which triton_key() hashes, is the one in this process."""
    return _stamps(HASHED[0]) == _LOADED_LIBRARY


def _wait_for_turn(file: IO[str]) -> None:
    """Of processes that start together, one hashes. No child inherits this kind of lock."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.01)


def _recall(compute: Callable[[], str]) -> str:
    """The key is kept in Triton's cache folder, under the stamps of the files that it covers."""
    stamps = _stamps(*HASHED)
    name = hashlib.sha256(json.dumps([triton.__version__, stamps]).encode()).hexdigest()
    with Path(FileCacheManager("kiln").cache_dir, name).open("a+", encoding="utf-8") as file:
        _wait_for_turn(file)
        file.seek(0)
        with suppress(ValueError):
            return str(json.load(file))
        may_keep = all(map(is_settled, stamps))
        key = compute()
        if may_keep and stamps == _stamps(*HASHED):
            file.truncate(0)
            json.dump(key, file)
        return key


def remembering(compute: Callable[[], str]) -> Callable[[], str]:
    """Returns a function that gives what Triton's own `compute` gives."""

    @functools.cache
    @functools.wraps(compute)
    def triton_key() -> str:
        with suppress(OSError, RuntimeError):
            return _recall(compute)
        return compute()

    return triton_key
