"""The inputs of a kernel's key: all that decides its code, and no path of this machine.

Triton's own key hashes a kernel's text, and misses values that the text reaches through a module's
attribute or a default argument. This one hashes what the front end has made of it all.
"""

import functools
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import triton

from . import identity, settings
from .errors import KilnError

# A string of MLIR has no quote inside it. In a location, a line and a column follow it.
STRING = re.compile(r'"([^"]*)"(:\d+:\d+)?')

# These are the names of a back end's methods that turn IR into code.
STAGE = re.compile(r"add_stages|make_.*|.*ttgir.*")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def without_paths(ir: str) -> str:
    """Numbers the files in locations. Lines stay, since a device assertion prints them."""
    numbers: dict[str, int] = {}

    def replace(match: re.Match[str]) -> str:
        return f"{numbers.setdefault(match[1], len(numbers))}{match[2]}" if match[2] else match[0]

    return STRING.sub(replace, ir)


def _digest_of_contents(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@functools.cache
def _digest_of_settled(file: identity.Stamp) -> str:
    return _digest_of_contents(file[0])


def _digest_of_file(path: str) -> str:
    file = identity.stamp(path)
    return _digest_of_settled(file) if identity.is_settled(file) else _digest_of_contents(path)


def _options(options: Any) -> dict[str, Any]:
    """Triton keys an AMD kernel on the paths of its libraries, and not on what is in them."""
    libraries = [[name, _digest_of_file(path)] for name, path in options.extern_libs or ()]
    return dict(json.loads(json.dumps({**vars(options), "extern_libs": libraries}, default=repr)))


def _file_of_stages(backend: Any) -> str:
    """A development build of Triton keeps a back end's file outside its package."""
    stages = [getattr(backend, name) for name in filter(STAGE.fullmatch, dir(backend))]
    files = {getattr(stage, "__globals__", {}).get("__file__") for stage in stages}
    if len(files) != 1:
        raise KilnError(f"the program has replaced a stage of {type(backend).__name__}")
    return str(files.pop())


def list_inputs(ir: str, backend: Any, options: Any, variables: dict[str, str]) -> dict[str, Any]:
    """`variables` are those that Triton's own key has."""
    if not identity.is_as_loaded():
        raise KilnError("Triton has been replaced under this process")
    stages = _digest_of_file(_file_of_stages(backend))
    return {
        "version": triton.__version__,
        # The back end's hash has the target, and the version of ptxas or of the linker.
        "compiler": digest(f"{identity.build_digest()} {stages} {backend.hash()}"),
        "ir": digest(without_paths(ir)),
        "options": _options(options),
        "settings": {**variables, **settings.list_for_key(backend.target)},
    }
