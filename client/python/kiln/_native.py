"""Loads libkiln, and binds through ctypes those of its functions that a call does not repeat."""

import ctypes
import functools
import json
import os
import shutil
from collections.abc import Iterator
from ctypes import (
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_uint16,
    c_void_p,
)
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from . import _call
from ._result import Error, Result, result_from_json

SONAME = "libkiln.so.1"

OPEN_NO_WAIT, OPEN_VERIFY = 1, 2
ROLE_INPUT, ROLE_OUTPUT, ROLE_SCALAR = range(3)


class Failure(ctypes.Structure):
    _fields_ = (("kind", c_int), ("driver_code", c_int), ("message", c_char * 1024))


class Parameter(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("role", c_int), ("optional", c_bool), ("dtype", c_uint16 * 2))


# These tables give each function's result type and then its parameter types. The functions in the
# second table also take a `struct kiln_error *` as their last parameter.
INFALLIBLE: dict[str, tuple[Any, ...]] = {
    "kiln_class_name": (c_char_p, c_int),
    "kiln_class_falls_back": (c_bool, c_int),
    "kiln_client_close": (None, c_void_p),
    "kiln_result_code": (c_void_p, c_void_p, POINTER(c_size_t)),
    "kiln_result_json": (c_char_p, c_void_p),
    "kiln_result_symbol": (c_char_p, c_void_p, c_char_p),
    "kiln_result_free": (None, c_void_p),
    "kiln_kernel_close": (None, c_void_p),
    "kiln_kernel_result": (c_void_p, c_void_p),
    "kiln_kernel_parameter": (c_bool, c_void_p, c_size_t, POINTER(Parameter)),
}
FALLIBLE: dict[str, tuple[Any, ...]] = {
    "kiln_client_open": (c_void_p, c_char_p),
    "kiln_compile": (c_void_p, c_void_p, c_char_p),
    "kiln_template_json": (c_void_p, c_void_p, c_char_p),
    "kiln_template_outputs_json": (c_void_p, c_void_p, c_char_p),
    "kiln_device_target": (c_bool, c_char_p, c_char_p, c_size_t),
    "kiln_kernel_open": (c_void_p, c_void_p, c_char_p, c_char_p, c_uint),
    "kiln_kernel_upgrade": (c_bool, c_void_p, c_bool, POINTER(c_bool)),
}


class Unavailable(Error):
    """The kernel cannot be had here, through no fault of the caller or of the machine."""


def _source_folders() -> Iterator[Path]:
    """Yields the path of client/python, if this code runs or was installed from there."""
    yield Path(__file__).resolve().parents[1]
    for distribution in metadata.distributions(name="kiln-jit"):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            yield Path(unquote(urlparse(origin["url"]).path))


def _find_library() -> str:
    prefixes = [
        folder.parents[1] / "build"
        for folder in _source_folders()
        if folder.match("*/client/python")
    ]
    if command := shutil.which("kiln"):
        prefixes.append(Path(command).resolve().parent.parent)
    paths = (prefix / "lib" / SONAME for prefix in prefixes)
    return str(next(filter(os.path.exists, paths), SONAME))


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(os.environ.get("KILN_LIBRARY") or _find_library())
        for name, (result, *parameters) in (INFALLIBLE | FALLIBLE).items():
            function = getattr(loaded, name)
            function.restype = result
            function.argtypes = [*parameters, POINTER(Failure)] if name in FALLIBLE else parameters
        _call.bind(loaded._handle)
    except (OSError, AttributeError) as problem:
        advice = "build or install Kiln, or set KILN_LIBRARY to the path of libkiln.so"
        raise Error("io_error", f"cannot load libkiln ({problem}); {advice}") from None
    return loaded


def make_error(kind: int, message: str, driver_code: int) -> Error:
    libkiln = library()
    error = Unavailable if libkiln.kiln_class_falls_back(kind) else Error
    return error(libkiln.kiln_class_name(kind).decode(), message, driver_code)


def call(name: str, *arguments: Any) -> Any:
    """Calls a fallible function, and raises its error."""
    failure = Failure()
    if value := getattr(library(), name)(*arguments, failure):
        return value
    raise make_error(failure.kind, failure.message.decode(errors="replace"), failure.driver_code)


def encode(text: str) -> bytes:
    if not isinstance(text, str) or "\0" in text:
        raise Error("bad_spec", f"expected a name, not {text!r}")
    return text.encode(errors="backslashreplace")


def read_result(handle: int) -> Result:
    size = c_size_t()
    code = library().kiln_result_code(handle, size)
    fields = json.loads(library().kiln_result_json(handle))
    return result_from_json(fields, ctypes.string_at(code, size.value))


def take_json(address: int) -> Any:
    """Reads a JSON text that the caller must free, and frees it."""
    text = ctypes.string_at(address)
    ctypes.CDLL(None).free(c_void_p(address))
    return json.loads(text)
