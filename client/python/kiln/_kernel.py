"""A kernel is one spec, loaded onto one device."""

import ctypes
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._call import read_call
from ._client import Client, default_client, to_json
from ._devices import name_device
from ._result import Error, Result, warn_if_fallback, warn_of_notice
from ._torch import is_compiling, outside_graph, refuse_recording


class Kernel:
    """A template or a source on a device, such as "hip:0". Threads may call it at once.

    Without `wait`, the reference serves until `upgrade`. With `verify`, a variant serves only once
    it has matched the reference. The code stays loaded until `close`, since a captured graph may
    outlive this object.
    """

    def __init__(
        self,
        spec: Mapping[str, Any],
        device: Any,
        *,
        wait: bool = True,
        verify: bool = False,
        client: Client | None = None,
    ) -> None:
        self._spec = dict(spec)
        self._client = client or default_client()
        flags = (0 if wait else _native.OPEN_NO_WAIT) | (_native.OPEN_VERIFY if verify else 0)
        name = _native.encode(name_device(device))
        self._open_handle: int | None = _native.call(
            "kiln_kernel_open", self._client._handle, name, to_json(spec), flags
        )
        self._outputs = self._find_outputs()
        self._read_result()

    @property
    def result(self) -> Result:
        """Returns the daemon's result for the code that serves now."""
        return self._result

    def __call__(self, *, stream: int | None = None, **arguments: Any) -> Any:
        """Runs a family. Returns its output, or a tuple of several; those not given are made."""
        if is_compiling():
            return outside_graph(self.__call__)(stream=stream, **arguments)
        call = read_call(arguments, stream)
        if call.is_traced():
            refuse_recording(arguments.values())
        return call.run(self)

    def launch(
        self,
        name: str,
        *arguments: Any,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        lds_bytes: int = 0,
        stream: int | None = None,
        cooperative: bool | None = None,
    ) -> None:
        """Launches one kernel of a source. `grid` counts thread blocks.

        The launch is cooperative if the kernel calls grid.sync(), unless `cooperative` chooses.
        """
        if is_compiling():
            options = {"lds_bytes": lds_bytes, "stream": stream, "cooperative": cooperative}
            outside_graph(self.launch)(name, *arguments, grid=grid, block=block, **options)
            return
        encoded, written = self._functions.get(name) or self._find_function(name)
        call = read_call(arguments, stream)
        if call.is_traced():
            refuse_recording(arguments)
        call.launch(self, encoded, grid, block, lds_bytes, cooperative, written)

    def upgrade(self, *, wait: bool = True) -> bool:
        """Moves to the best kernel, or without `wait` the best one ready. Tells if it changed."""
        changed = ctypes.c_bool()
        _native.call("kiln_kernel_upgrade", self._handle, wait, changed)
        self._read_result()
        return changed.value

    def verify(self, *, stream: int | None = None, **arguments: Any) -> bool:
        """Compares the variant with the reference, on these inputs or else the manifest's samples.

        Returns False if they differ. The mismatch is then remembered, and a lower rung serves.
        """
        before = self._result
        read_call(arguments, stream).verify(self)
        self._read_result()
        return self._result.variant == before.variant

    def close(self) -> None:
        """Unloads the code. No launch may still be running, and no captured graph may use it."""
        handle, self._open_handle = self._open_handle, None
        _native.library().kiln_kernel_close(handle)

    def __reduce__(self) -> Any:
        raise TypeError("a Kernel belongs to its process and cannot be copied; a Family can")

    @property
    def _handle(self) -> int:
        if self._open_handle is None:
            raise Error("bad_spec", "the kernel is closed")
        return self._open_handle

    def _read_result(self) -> None:
        result = _native.read_result(_native.library().kiln_kernel_result(self._handle))
        self._result = result
        self._fell_to_reference = (result.status, result.variant) == ("fallback", "reference")
        self._functions: dict[str, tuple[bytes, tuple[int, ...]]] = {}
        warn_of_notice(result)
        warn_if_fallback(self._spec, result)

    def _find_outputs(self) -> tuple[str, ...]:
        names, parameter = [], _native.Parameter()
        for index in itertools.count():
            if not _native.library().kiln_kernel_parameter(self._handle, index, parameter):
                break
            if parameter.role == _native.ROLE_OUTPUT:
                names.append(parameter.name.decode())
        return tuple(names)

    def _find_function(self, name: str) -> tuple[bytes, tuple[int, ...]]:
        """Returns a source kernel's name for libkiln, and which of its arguments it may write."""
        libkiln, encoded = _native.library(), _native.encode(name)
        symbol = libkiln.kiln_result_symbol(libkiln.kiln_kernel_result(self._handle), encoded)
        written = tuple(
            index
            for kernel in self._result.kernels
            if kernel["symbol"].encode() == symbol
            for index, parameter in enumerate(kernel["args"])
            if not parameter.get("const")
        )
        return self._functions.setdefault(name, (encoded, written))
