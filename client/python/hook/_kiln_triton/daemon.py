"""Talks to the daemon through libkiln's queues, as kiln.h declares them."""

import ctypes
import functools
import json
import os
import select
import time
import weakref
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from .errors import KilnError

# This file is PREFIX/share/kiln/python/_kiln_triton/daemon.py.
LIBRARY = Path(__file__).parents[4] / "lib" / "libkiln.so.1"

# A daemon that has failed is left alone for this many times as long as the failure took.
REST_FACTOR = 10
LONGEST_REST_SECONDS = 600


class Failure(ctypes.Structure):
    _fields_ = (("kind", c_int), ("driver_code", c_int), ("message", c_char * 1024))


# Each function's result type, and then its parameter types.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "kiln_client_open": (c_void_p, c_char_p, POINTER(Failure)),
    "kiln_queue_open": (c_void_p, c_void_p, POINTER(Failure)),
    "kiln_queue_submit": (c_bool, c_void_p, c_char_p, c_void_p, POINTER(Failure)),
    "kiln_queue_take": (c_bool, c_void_p, POINTER(c_void_p), c_void_p, POINTER(Failure)),
    "kiln_queue_fd": (c_int, c_void_p),
    "kiln_queue_close": (None, c_void_p),
    "kiln_result_json": (c_char_p, c_void_p),
    "kiln_result_code": (c_void_p, c_void_p, POINTER(c_size_t)),
    "kiln_result_free": (None, c_void_p),
}


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(LIBRARY))
    except OSError as problem:
        raise KilnError(f"cannot load libkiln: {problem}") from None
    for name, (result, *parameters) in FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


def _call(name: str, *arguments: Any) -> Any:
    failure = Failure()
    if value := getattr(_library(), name)(*arguments, failure):
        return value
    raise KilnError(failure.message.decode(errors="replace"))


@functools.cache
def _client() -> int:
    return int(_call("kiln_client_open", None))


class Connection:
    """One compile's connection. A lease that it is given lasts until it closes."""

    _all: "weakref.WeakSet[Connection]" = weakref.WeakSet()
    _rests_until = 0.0
    _last_problem = ""

    def __init__(self) -> None:
        self._queue: int | None = None
        self._is_in_call = False
        self._all.add(self)

    def ask(self, spec: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
        """Returns the spec's result and its code."""
        began = time.monotonic()
        if began < Connection._rests_until:
            raise KilnError(Connection._last_problem)
        try:
            self._queue = self._queue or _call("kiln_queue_open", _client())
            self._use_queue("kiln_queue_submit", json.dumps(spec).encode(), None)
            return self._receive()
        except KilnError as problem:
            now = time.monotonic()
            Connection._rests_until = now + min(REST_FACTOR * (now - began), LONGEST_REST_SECONDS)
            Connection._last_problem = str(problem)
            raise

    def _use_queue(self, function: str, *arguments: Any) -> None:
        self._is_in_call = True
        try:
            _call(function, self._queue, *arguments)
        finally:
            self._is_in_call = False

    def _receive(self) -> tuple[dict[str, Any], bytes]:
        """The wait is in Python, so that signals are handled during it."""
        library, result, size = _library(), c_void_p(), c_size_t()
        readable = select.poll()
        readable.register(library.kiln_queue_fd(self._queue), select.POLLIN)
        while not result:
            readable.poll()
            self._use_queue("kiln_queue_take", result, None)
        code = ctypes.string_at(library.kiln_result_code(result, size), size.value)
        text = library.kiln_result_json(result)
        library.kiln_result_free(result)
        return json.loads(text), code

    def close(self) -> None:
        queue, self._queue = self._queue, None
        if queue:
            _library().kiln_queue_close(queue)

    @classmethod
    def close_inherited(cls) -> None:
        """A forked child's copy of a socket would keep a lease alive after its holder has gone."""
        for connection in list(cls._all):
            if not connection._is_in_call:
                connection.close()


os.register_at_fork(after_in_child=Connection.close_inherited)
