"""Turns a compiled kernel into an entry's parts, and those back into files in Triton's folder.

An entry may come from a remote that anyone can write. Triton pastes some of a kernel's metadata
into the C source of its launcher, and Inductor makes paths of it. So an entry has only what the
compile added to the metadata, that must be plain, and the names of files are never taken from it.
"""

import json
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import KilnError

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# Triton's drivers copy a list of sizes into an array that has room for this many.
MAX_RANK = 5

# An ELF header's magic number, and the place, item size and length of its two tables.
ELF_HEADER = struct.Struct("<4s28xQQ6xHHHH2x")

Group = dict[str, str]  # Triton's word for a kernel's files: their paths by their names.


def is_whole(code: bytes) -> bool:
    """A code object ends with one of its tables, so a truncated one lacks that."""
    if len(code) < ELF_HEADER.size:
        return False
    magic, segments, sections, *sizes = ELF_HEADER.unpack_from(code)
    end = max(segments + sizes[0] * sizes[1], sections + sizes[2] * sizes[3])
    return bool(magic == b"\x7fELF" and end <= len(code))


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_plain, [*value, *value.values()]))
    if isinstance(value, list):
        has_numbers = any(isinstance(item, int) for item in value)
        return all(map(_is_plain, value)) and not (has_numbers and len(value) > MAX_RANK)
    return not isinstance(value, str) or bool(IDENTIFIER.fullmatch(value))


def as_json(metadata: dict[str, Any]) -> dict[str, Any]:
    """Returns the metadata as it is once Triton has written it and read it again."""
    return dict(json.loads(json.dumps(metadata, default=vars)))


@dataclass(frozen=True)
class Entry:
    code: bytes
    metadata: dict[str, Any]  # Only what the compile has added or changed.

    def __post_init__(self) -> None:
        is_sound = (
            is_whole(self.code)
            and _is_plain(self.metadata)
            and isinstance(self.metadata.get("name"), str)
            and not {"hash", "target", "extern_libs"} & set(self.metadata)
        )
        if not is_sound:
            raise KilnError("a kernel's code or metadata is not of the form that Kiln shares")

    @classmethod
    def of_kernel(cls, kernel: Any, initial: dict[str, Any]) -> "Entry":
        """`initial` is the metadata that the compile began with."""
        before, after = as_json(initial), as_json(kernel.metadata._asdict())
        added = {
            name: value for name, value in after.items() if (name, value) not in before.items()
        }
        return cls(kernel.kernel, added)


def read_group(folder: Any, metadata_name: str, code_name: str) -> tuple[Group, bytes, Any] | None:
    """Returns the group that a cache manager has, with its code and metadata, if it is whole."""
    with suppress(OSError, ValueError, KeyError):
        group = folder.get_group(metadata_name) or {}
        code = Path(group[code_name]).read_bytes()
        if is_whole(code):
            return group, code, json.loads(Path(group[metadata_name]).read_bytes())
    return None


def write_group(
    folder: Any, metadata_name: str, code_name: str, code: bytes, metadata: dict[str, Any]
) -> Group:
    """Leaves the folder as it is if it has this very kernel, since it then has the IR too."""
    found = read_group(folder, metadata_name, code_name)
    if found and found[1:] == (code, metadata):
        return found[0]
    group = {
        code_name: folder.put(code, code_name),
        metadata_name: folder.put(json.dumps(metadata), metadata_name, binary=False),
    }
    folder.put_group(metadata_name, group)
    return group
