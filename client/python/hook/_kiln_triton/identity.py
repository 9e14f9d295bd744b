"""Tells builds of Triton apart, without hashing its large library in every process."""

import fcntl
import functools
import glob
import hashlib
import json
import mmap
import os
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import triton
from triton.runtime.cache import FileCacheManager

ROOT = os.path.dirname(triton.__file__)

# Neither build_digest() nor Triton's own triton_key() reads any files but these.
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

# The place, item size and length of an ELF file's table of segments, and one item of it.
ELF_HEADER = struct.Struct("<32xQ14xHH")
ELF_SEGMENT = struct.Struct("<I4xQ16xQ")
PT_LOAD = 1

Stamp = tuple[str, int, int, int, int]


def stamp(path: str) -> Stamp:
    """The part of a file's status that shows a change. Its last member is the time of that."""
    status = os.stat(path)
    return path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_settled(file: Stamp) -> bool:
    return time.time_ns() - file[-1] > SETTLED_NS


def _stamps(*patterns: str) -> list[Stamp]:
    """Unlike pathlib, glob follows links to folders, as Triton does."""
    names = [name for each in patterns for name in glob.glob(each, root_dir=ROOT, recursive=True)]
    return sorted(stamp(f"{ROOT}/{name}") for name in names)


_LOADED_LIBRARY = _stamps(HASHED[0])


def is_as_loaded() -> bool:
    """Whether the library on disk, which is what gets hashed, is the one in this process."""
    return all(stamp(file[0]) == file for file in _LOADED_LIBRARY)


def own_folder() -> str:
    """Makes Kiln's folder within Triton's cache folder, and returns its path."""
    return str(FileCacheManager("kiln").cache_dir)


def _wait_for_turn(file: IO[str]) -> None:
    """Of processes that start together, one hashes. No child inherits this kind of lock."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError, PermissionError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.01)


def _recall(compute: Callable[[], str]) -> str:
    """The result is kept in Triton's cache folder, under the stamps of the files that it covers."""
    stamps = _stamps(*HASHED)
    name = hashlib.sha256(
        json.dumps([compute.__name__, triton.__version__, stamps]).encode()
    ).hexdigest()
    with Path(own_folder(), name).open("a+", encoding="utf-8") as file:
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
    """Returns a function that gives what `compute` gives, which must rest on HASHED alone."""

    @functools.cache
    @functools.wraps(compute)
    def recall() -> str:
        with suppress(OSError, RuntimeError):
            return _recall(compute)
        return compute()

    return recall


def _digest_of_library(path: str) -> bytes:
    """Five sixths of the library can be debug information, so only what gets loaded counts."""
    hasher = hashlib.sha256()
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        table, item_size, count = ELF_HEADER.unpack_from(data)
        for index in range(count):
            kind, start, size = ELF_SEGMENT.unpack_from(data, table + index * item_size)
            if kind == PT_LOAD:
                hasher.update(memoryview(data)[start : start + size])
    return hasher.digest()


@remembering
def build_digest() -> str:
    """Covers the files that triton_key() does, but none of their paths or debug information."""
    hasher = hashlib.sha256()
    for path, *_ in _stamps(*HASHED):
        is_library = path.endswith(".so")
        hasher.update(_digest_of_library(path) if is_library else Path(path).read_bytes() + b"\0")
    return hasher.hexdigest()
