"""Makes a family callable, by opening a kernel for each device and set of parameters in use."""

import functools
import itertools
import weakref
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ._call import read_call, run_if_ready
from ._client import Client, default_client, to_json
from ._devices import CPU, name_dlpack_device
from ._frameworks import dtype_name
from ._gate import Gate
from ._kernel import Kernel
from ._native import Unavailable
from ._outputs import as_tuple, deliver, inputs_of
from ._params import Inference
from ._result import Error, MisuseError, warn_of_refusal
from ._torch import gradient_error, is_compiling, is_tracing, needs_gradient, needs_operator

# An error of one of these classes says that the family cannot take a call's tensors or scalars.
REFUSALS = ("bad_spec", "dtype_mismatch", "too_large")

# A traced graph can hold only text, so it finds its family here, by the family's `_handle`.
by_handle: "weakref.WeakValueDictionary[str, Family]" = weakref.WeakValueDictionary()
_serials = itertools.count(1)


class GraphNode(Protocol):
    """A call in a traced graph runs as it was traced, whatever PyTorch's modes are by then."""

    autocast: Any

    def run_eager(self, eager: Callable[..., Any], inputs: dict[str, Any]) -> Any: ...


@dataclass
class _Slot:
    """The kernel for one device and set of parameters. Without one, `eager` serves."""

    device: str
    spec: dict[str, Any]
    kernel: Kernel | None = None
    gates: dict[Any, Gate] = field(default_factory=dict)  # Each mode of autocast has its own.


@dataclass(slots=True)
class _Route:
    """What serves the calls that have one device, one mode of autocast, and one set of types."""

    slot: _Slot
    gate: Gate | None
    needs_cast: bool


class Family:
    """A template to call with tensors and scalars by name. Threads may call it at once.

    Parameters that `params` leaves out are read off the tensors. `eager` is the caller's own
    function of the same inputs and scalars, and serves whatever the family cannot. Unless `gate` is
    false, a kernel serves only while it gives the same bits: both run until `gate_elements` new
    elements have matched, once for each new signature, and on a sample of later calls. `variant`
    and `exact` are the spec's; the rest are `Kernel`'s.
    """

    _eager_title = "your eager function"

    def __init__(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        *,
        eager: Callable[..., Any] | None = None,
        gate: bool = True,
        gate_elements: int = 2**22,
        variant: str | None = None,
        exact: bool = False,
        wait: bool = True,
        verify: bool = False,
        client: Client | None = None,
    ) -> None:
        self._name = name
        self._params = dict(params or {})
        self._eager = eager
        self._gate_elements = gate_elements if eager and gate else None
        self._spec_fields: dict[str, Any] = {"exact": exact, "variant": variant}
        self._wait, self._verify, self._client = wait, verify, client
        self._slots: dict[Hashable, _Slot] = {}
        self._routes: dict[bytes, _Route] = {}
        # These kernels need no gate and no cast, so C serves their calls with no help from Python.
        self._ready: dict[bytes, Kernel] = {}
        self._sizes: tuple[tuple[str, int], ...] = ()
        self._take_handle()

    def __call__(self, *, stream: int | None = None, **arguments: Any) -> Any:
        """Returns the family's output, or a tuple of several; those not given are made."""
        if not is_compiling():
            outputs = run_if_ready(self._ready, self._sizes, (), (), arguments, stream)
            if outputs is not None:
                return outputs
        if is_tracing() or self._needs_operator(arguments):
            from .torch._trace import trace_call

            return trace_call(self, arguments, stream)
        return self._call(arguments, stream, None)

    @property
    def kernels(self) -> list[Kernel]:
        """Lists the kernels that have been opened so far."""
        return [slot.kernel for slot in list(self._slots.values()) if slot.kernel]

    def upgrade(self, *, wait: bool = True) -> bool:
        """Upgrades every open kernel, and tries again to open those that were unavailable."""
        changed = False
        for slot in list(self._slots.values()):
            if slot.kernel.upgrade(wait=wait) if slot.kernel else self._open(slot, wait):
                slot.gates, self._routes, self._ready = {}, {}, {}
                changed = True
        return changed

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as one in a copied or pickled model, opens kernels of its own."""
        return self.__dict__ | {"_slots": {}, "_routes": {}, "_ready": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._take_handle()

    def _take_handle(self) -> None:
        self._handle = to_json(self._describe()).decode()
        by_handle.setdefault(self._handle, self)

    def _describe(self) -> dict[str, Any]:
        """Returns the arguments that make an equal family in any process. One that has a function
        or a state of its own has no equal, and also gets a `serial`."""
        options = {"params": self._params, "verify": self._verify, **self._spec_fields}
        if self._eager or self._client or not self._wait:
            title = getattr(self._eager, "__qualname__", type(self._eager).__name__)
            options["serial"] = f"{title} {next(_serials)}"
        return {"name": self._name} | {key: value for key, value in options.items() if value}

    @functools.cached_property
    def _template(self) -> dict[str, Any]:
        return (self._client or default_client()).template(self._name)

    @functools.cached_property
    def _inference(self) -> Inference:
        return Inference(self._template, self._params)

    def _needs_operator(self, arguments: dict[str, Any]) -> bool:
        """An eager function takes gradients and subclasses. Without one, the dispatcher must."""
        return not self._eager and needs_operator(arguments.values())

    def _call(self, arguments: dict[str, Any], stream: int | None, node: GraphNode | None) -> Any:
        """Serves any call on real tensors."""
        self._sizes = self._inference.sizes
        gate, trial = None, None
        try:
            values, call = arguments, read_call(arguments, stream)
            if not call.framework:
                raise Error("bad_spec", f"{self._name} was given no tensor with __dlpack__")
            autocast = node.autocast if node else call.autocast()
            key = call.key(self._sizes, autocast)
            if not (route := self._routes.get(key)):
                route = self._routes.setdefault(key, self._find_route(arguments, stream, autocast))
            if route.needs_cast:
                values = self._inference.cast(arguments, autocast)
                call = read_call(values, stream)
            kernel, gate = route.slot.kernel, route.gate
            if kernel and not (kernel._fell_to_reference and self._eager):
                if not gate and not route.needs_cast:
                    self._ready[key] = kernel
                if not gate or gate.admits(call):
                    return call.run(kernel)
                if gate.can_compare(call):
                    inputs = inputs_of(values, self._inference.outputs)
                    trial = as_tuple(read_call(inputs, stream).run(kernel))
        except Error as error:
            if not self._falls_back(error):
                raise
            self._warn(gradient_error() if needs_gradient(arguments.values()) else error)
        expected = self._run_eager(arguments, node)
        if gate and trial and not gate.compare(call, inputs.values(), trial, expected):
            self._warn(Error("mismatch", "the kernel does not give the same bits"))
        return deliver(expected, self._inference.outputs, arguments)

    # ---- Finding the kernel ----

    def _find_route(self, arguments: dict[str, Any], stream: int | None, autocast: Any) -> _Route:
        values = self._inference.cast(arguments, autocast)
        needs_cast = any(values[name] is not value for name, value in arguments.items())
        call = read_call(values, stream)
        tensors = {
            name: (dtype_name(word), shape) for name, (word, shape) in call.tensors().items()
        }
        params = self._inference.params(tensors, autocast, call.device_type != CPU)
        slot = self._find_slot(name_dlpack_device(call.device_type, call.device_number), params)
        gate = None
        if self._gate_elements is not None:
            gate = slot.gates.setdefault((autocast, needs_cast), Gate(self._gate_elements))
        return _Route(slot, gate, needs_cast)

    def _find_slot(self, device: str, params: dict[str, Any]) -> _Slot:
        key = (device, *params.items())
        if slot := self._slots.get(key):
            return slot
        spec = {"template": self._name, "params": params | self._params, **self._spec_fields}
        slot = _Slot(device, spec)
        self._open(slot, self._wait)
        return self._slots.setdefault(key, slot)

    def _open(self, slot: _Slot, wait: bool) -> bool:
        try:
            slot.kernel = Kernel(
                slot.spec, slot.device, wait=wait, verify=self._verify, client=self._client
            )
        except Error as error:
            if not self._falls_back(error):
                raise
            self._warn(error, slot)
        return slot.kernel is not None

    # ---- The eager function ----

    def _falls_back(self, error: Error) -> bool:
        """Tells whether the eager function serves. It never hides a driver's error, or a name that
        was misspelt when the family was made."""
        variants = [None, *(variant["name"] for variant in self._template["variants"])]
        return (
            self._eager is not None
            and (isinstance(error, Unavailable) or error.kind in REFUSALS)
            and not isinstance(error, MisuseError)
            and self._params.keys() <= self._template.get("params", {}).keys()
            and self._spec_fields["variant"] in variants
        )

    def _warn(self, error: Error, slot: _Slot | None = None) -> None:
        subject = self._name
        if slot and error.kind not in REFUSALS:
            subject += f" on {slot.device}"
        warn_of_refusal(subject, self._eager_title, error)

    def _run_eager(self, arguments: dict[str, Any], node: GraphNode | None) -> tuple[Any, ...]:
        assert self._eager
        inputs = inputs_of(arguments, self._inference.outputs)
        return as_tuple(node.run_eager(self._eager, inputs) if node else self._eager(**inputs))
