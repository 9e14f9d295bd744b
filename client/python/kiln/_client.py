"""The client, which sends requests to the daemon."""

import ctypes
import functools
import json
import operator
import os
import weakref
from collections.abc import Mapping
from typing import Any

from . import _native
from ._devices import name_device
from ._result import Error, Result, warn_if_fallback, warn_of_notice


def _plain(value: Any) -> Any:
    """Converts a path, a NumPy integer or any mapping to a type that JSON can hold."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return dict(value) if isinstance(value, Mapping) else operator.index(value)


def to_json(value: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(value, default=_plain, allow_nan=False).encode()
    except (TypeError, ValueError) as problem:
        raise Error("bad_spec", f"a value cannot be written as JSON: {problem}") from None


class Client:
    """A client of the daemon. It reads the KILN_* variables once, and threads may share it.

    `settings` overrides variables by name: `Client({"KILN_FROZEN": "1"})`.
    """

    def __init__(self, settings: Mapping[str, str | os.PathLike[str]] | None = None) -> None:
        self._settings = dict(settings or {})
        self._handle: int = _native.call("kiln_client_open", to_json(self._settings))
        # The client is not closed at exit, when another thread may still be inside a request.
        weakref.finalize(self, _native.library().kiln_client_close, self._handle).atexit = False

    def __reduce__(self) -> Any:
        """A copy, such as one in a copied or pickled model, is a new client with these settings."""
        return Client, (self._settings,)

    def compile(self, spec: Mapping[str, Any] | None = None, /, **fields: Any) -> Result:
        """Compiles or fetches one spec, which `fields` add to. Its result has usable code.

        A failure raises `Error`, whose `result` holds the log. A fallback warns once.
        """
        fields = {**(spec or {}), **fields}
        handle = _native.call("kiln_compile", self._handle, to_json(fields))
        result = _native.read_result(handle)
        _native.library().kiln_result_free(handle)
        warn_of_notice(result)
        if result.status == "error" and result.reason:
            raise Error(result.reason.kind, result.reason.text, result=result)
        warn_if_fallback(fields, result)
        return result

    def template(self, name: str) -> dict[str, Any]:
        """Describes a family's parameters, tensors, scalars and variants."""
        text = _native.call("kiln_template_json", self._handle, _native.encode(name))
        return dict(_native.take_json(text))

    def templates(self) -> list[dict[str, Any]]:
        """Describes every family whose manifest can be read."""
        return list(_native.take_json(_native.call("kiln_template_json", self._handle, None)))

    def _outputs(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """Sends the protocol's command `outputs`."""
        text = _native.call("kiln_template_outputs_json", self._handle, to_json(call))
        return dict(_native.take_json(text))


@functools.cache
def default_client() -> Client:
    """Returns the shared client. It is made at first use, once the GPU runtime is loaded."""
    return Client()


def compile(spec: Mapping[str, Any] | None = None, /, **fields: Any) -> Result:
    """Calls `Client.compile` on a client with the environment's settings."""
    return default_client().compile(spec, **fields)


def device_target(device: Any) -> str:
    """Returns a device's target id, such as "gfx942:sramecc+:xnack-"."""
    target = ctypes.create_string_buffer(64)
    _native.call("kiln_device_target", _native.encode(name_device(device)), target, len(target))
    return target.value.decode()
