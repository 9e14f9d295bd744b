"""Makes a family callable, by opening a kernel for each device and set of parameters in use."""

import functools
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ._call import Call
from ._client import Client, default_client
from ._kernel import Kernel
from ._native import Unavailable
from ._params import Inference
from ._result import Error, Reason, warn_once
from ._tensors import device_name

MAX_SIGNATURES = 4096


@dataclass
class _Slot:
    """The kernel for one device and set of parameters, and how it has compared with `eager`."""

    device: str
    spec: dict[str, Any]
    kernel: Kernel | None = None
    mismatched: bool = False  # The kernel gave other bits than the eager function.
    passed: set[Hashable] = field(default_factory=set)  # The kernel matched on these signatures.
    matched_elements: int = 0

    @property
    def preferred_kernel(self) -> Kernel | None:
        """Returns the kernel, or None if the eager function should serve in its place."""
        if not self.kernel or self.mismatched:
            return None
        result = self.kernel.result
        return None if (result.status, result.variant) == ("fallback", "reference") else self.kernel


def _signature(call: Call) -> Hashable:
    """Returns a call's layouts and scalars, which may change how an eager function rounds."""
    return tuple(
        (name, call.views[name].layout if name in call.views else value)
        for name, value in call.values.items()
    )


class Family:
    """A template to call with tensors and scalars by name. Threads may call it at once.

    Parameters that `params` leaves out are read off the tensors. `eager` is the caller's own
    function of the same inputs and scalars: a kernel serves only while it gives the same bits, and
    where none does, `eager` serves. Both run until `gate_elements` elements have matched, and once
    for each new signature. `variant` and `exact` are the spec's; the rest are `Kernel`'s.
    """

    def __init__(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        *,
        eager: Callable[..., Any] | None = None,
        gate_elements: int = 2**22,
        variant: str | None = None,
        exact: bool = False,
        wait: bool = True,
        verify: bool = False,
        client: Client | None = None,
    ) -> None:
        self._name = name
        self._params = dict(params or {})
        self._eager, self._gate_elements = eager, gate_elements
        self._spec_fields: dict[str, Any] = {"exact": exact, "variant": variant}
        self._wait, self._verify, self._client = wait, verify, client
        self._slots: dict[Hashable, _Slot] = {}

    def __call__(self, *, stream: int | None = None, **arguments: Any) -> Any:
        """Returns the family's output, or a tuple of several; those not given are made."""
        call = Call.by_name(arguments, stream)
        slot = self._find_slot(call)
        if self._eager:
            outputs = self._run_gated(slot, call, self._eager)
        else:
            assert slot.kernel
            outputs = slot.kernel._run(call)
        return outputs[0] if len(outputs) == 1 else outputs

    @property
    def kernels(self) -> list[Kernel]:
        """Lists the kernels that have been opened so far."""
        return [slot.kernel for slot in list(self._slots.values()) if slot.kernel]

    def upgrade(self, *, wait: bool = True) -> bool:
        """Upgrades every open kernel, and tries again to open those that were unavailable."""
        changed = False
        for slot in list(self._slots.values()):
            if slot.kernel.upgrade(wait=wait) if slot.kernel else self._open(slot, wait):
                slot.passed, slot.mismatched, slot.matched_elements = set(), False, 0
                changed = True
        return changed

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as one in a copied or pickled model, opens kernels of its own."""
        return self.__dict__ | {"_slots": {}}

    @functools.cached_property
    def _template(self) -> dict[str, Any]:
        return (self._client or default_client()).template(self._name)

    @functools.cached_property
    def _inference(self) -> Inference:
        return Inference(self._template, self._params)

    def _find_slot(self, call: Call) -> _Slot:
        if call.first is None:
            raise Error("bad_spec", f"{self._name} was given no tensor with __dlpack__")
        params = self._inference.params(call)
        key = (call.device, *params.items())
        if slot := self._slots.get(key):
            return slot
        spec = {"template": self._name, "params": params | self._params, **self._spec_fields}
        slot = _Slot(device_name(call.device), spec)
        self._open(slot, self._wait)
        return self._slots.setdefault(key, slot)

    def _open(self, slot: _Slot, wait: bool) -> bool:
        try:
            slot.kernel = Kernel(
                slot.spec, slot.device, wait=wait, verify=self._verify, client=self._client
            )
        except Unavailable as error:
            if not self._eager:
                raise
            self._warn(slot, Reason(error.kind, error.message))
        return slot.kernel is not None

    def _warn(self, slot: _Slot, reason: Reason) -> None:
        warn_once(f"{self._name} on {slot.device}", "your eager function", reason)

    def _run_gated(self, slot: _Slot, call: Call, eager: Callable[..., Any]) -> tuple[Any, ...]:
        kernel, signature = slot.preferred_kernel, _signature(call)
        if kernel and signature in slot.passed and slot.matched_elements >= self._gate_elements:
            return kernel._run(call)
        outputs = [
            name for name, tensor in self._template["tensors"].items() if tensor.get("output")
        ]
        inputs = {
            name: value
            for name, value in call.values.items()
            if name not in (*outputs, "workspace")
        }
        expected = eager(**inputs)
        expected = tuple(expected) if isinstance(expected, tuple | list) else (expected,)
        # Comparing waits for the device, which is not allowed while a graph is being captured.
        if kernel and not call.framework.is_capturing(call.device):
            self._compare(slot, kernel._run(Call.by_name(inputs, call.stream)), expected, call)
        return tuple(
            _copy_into(value, call.values.get(name))
            for name, value in zip(outputs, expected, strict=False)
        )

    def _compare(
        self, slot: _Slot, got: tuple[Any, ...], want: tuple[Any, ...], call: Call
    ) -> None:
        if len(got) == len(want) and all(map(call.framework.same_bits, got, want)):
            if len(slot.passed) >= MAX_SIGNATURES:
                slot.passed.clear()
            slot.passed.add(_signature(call))
            slot.matched_elements += sum(math.prod(output.shape) for output in got)
        else:
            slot.mismatched = True
            self._warn(slot, Reason("mismatch", "the kernel does not give the same bits"))


def _copy_into(value: Any, destination: Any) -> Any:
    if destination is None:
        return value
    destination[...] = value
    return destination
