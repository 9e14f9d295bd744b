"""The inputs of a kernel's key: all that decides its code, and no path of this machine.

Triton's own key hashes a kernel's text, and misses values that the text reaches through a module's
attribute or a default argument. This one hashes what the front end has made of it all.
"""

import functools
import hashlib
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import triton

from . import identity
from .errors import KilnError

# A string of MLIR has no quote inside it. In a location, a line and a column follow it.
STRING = re.compile(r'"([^"]*)"(:\d+:\d+)?')

# The back ends read these, and Triton's key leaves some of them out.
BACKEND_VARIABLE = re.compile(r"(AMDGCN_|TRITON_HIP_|PTXAS_OPTIONS).*(?<!_PATH)")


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


def _knobs(vendor: str) -> dict[str, str]:
    """Since Triton 3.4 a program can change settings without the environment."""
    knobs = sys.modules.get("triton.knobs")
    found = {}
    for group in (knobs.compilation, getattr(knobs, vendor)) if knobs else ():
        for name, knob in group.knob_descriptors.items():
            decides_nothing = knob.key.endswith(("_PATH", "_BINARY_ONLY", "_DEBUGGING"))
            if not decides_nothing and (value := getattr(group, name)) is not None:
                found[knob.key] = str(value)
    return found


def list_inputs(ir: str, backend: Any, options: Any, variables: dict[str, str]) -> dict[str, Any]:
    """`variables` are those that Triton's own key has."""
    if not identity.is_as_loaded():
        raise KilnError("Triton has been replaced under this process")
    of_backend = {name: os.environ[name] for name in filter(BACKEND_VARIABLE.fullmatch, os.environ)}
    vendor = "amd" if backend.target.backend == "hip" else "nvidia"
    return {
        "version": triton.__version__,
        # The back end's hash has the target, and the version of ptxas or of the linker.
        "compiler": digest(f"{identity.build_digest()} {backend.hash()}"),
        "ir": digest(without_paths(ir)),
        "options": _options(options),
        "settings": {**of_backend, **variables, **_knobs(vendor)},
    }
