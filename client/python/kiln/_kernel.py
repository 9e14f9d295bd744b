"""A kernel is one spec, loaded onto one device."""

import ctypes
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._call import Call
from ._client import Client, default_client, to_json
from ._result import Error, Result, warn_if_fallback, warn_of_notice


def _three_sizes(name: str, sizes: int | Sequence[int]) -> list[int]:
    listed = list(sizes) if isinstance(sizes, Sequence) else [sizes]
    if not 1 <= len(listed) <= 3 or not all(0 <= size < 2**32 for size in listed):
        raise Error("bad_spec", f"{name} is {sizes}; expected up to three sizes of 32 bits")
    return listed + [1] * (3 - len(listed))


class Kernel:
    """A template or a source on "hip:N", "cuda:N" or "cpu". Threads may call it at once.

    Without `wait`, the reference serves until `upgrade`. With `verify`, a variant serves only once
    it has matched the reference. The code stays loaded until `close`, since a captured graph may
    outlive this object.
    """

    def __init__(
        self,
        spec: Mapping[str, Any],
        device: str,
        *,
        wait: bool = True,
        verify: bool = False,
        client: Client | None = None,
    ) -> None:
        self._spec = dict(spec)
        self._client = client or default_client()
        flags = (0 if wait else _native.OPEN_NO_WAIT) | (_native.OPEN_VERIFY if verify else 0)
        self._open_handle: int | None = _native.call(
            "kiln_kernel_open", self._client._handle, _native.encode(device), to_json(spec), flags
        )
        self._outputs = self._find_outputs()
        self._read_result()

    @property
    def result(self) -> Result:
        """Returns the daemon's result for the code that serves now."""
        return self._result

    def __call__(self, *, stream: int | None = None, **arguments: Any) -> Any:
        """Runs a family. Returns its output, or a tuple of several; those not given are made."""
        outputs = self._run(Call.by_name(arguments, stream))
        return outputs[0] if len(outputs) == 1 else outputs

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
        mode = _native.LAUNCH_AUTOMATIC
        if cooperative is not None:
            mode = _native.LAUNCH_COOPERATIVE if cooperative else _native.LAUNCH_ORDINARY
        call = Call.by_position(arguments, stream)
        sizes = _three_sizes("grid", grid) + _three_sizes("block", block)
        geometry = _native.Geometry(*sizes, _three_sizes("lds_bytes", lds_bytes)[0])
        symbol = _native.encode(name)
        _native.call(
            "kiln_launch_source_as",
            self._handle,
            symbol,
            mode,
            geometry,
            *call.packed(),
            call.stream,
        )
        self._finish(call)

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
        call, before = Call.by_name(arguments, stream), self._result
        _native.call("kiln_kernel_verify", self._handle, *call.packed(), call.stream)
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
        self._result = _native.read_result(_native.library().kiln_kernel_result(self._handle))
        warn_of_notice(self._result)
        warn_if_fallback(self._spec, self._result)

    def _find_outputs(self) -> list[str]:
        names, parameter = [], _native.Parameter()
        for index in itertools.count():
            if not _native.library().kiln_kernel_parameter(self._handle, index, parameter):
                break
            if parameter.role == _native.ROLE_OUTPUT:
                names.append(parameter.name.decode())
        return names

    def _run(self, call: Call) -> tuple[Any, ...]:
        layouts, count = _native.Layouts(), ctypes.c_size_t()
        _native.call("kiln_kernel_layouts", self._handle, *call.packed(), layouts, count)
        for layout in layouts[: count.value]:
            name = layout.name.decode()
            if name not in call.views:
                call.allocate(layout)
            elif call.views[name].read_only:
                raise Error("bad_spec", f"'{name}' is read-only, and the kernel writes it")
        _native.call("kiln_launch", self._handle, *call.packed(), call.stream)
        self._finish(call)
        return tuple(map(call.values.get, self._outputs))

    def _finish(self, call: Call) -> None:
        # On an unknown stream, the tensors might be read or reused before the kernel has run.
        if call.stream is None:
            _native.call("kiln_kernel_synchronize", self._handle, None)
