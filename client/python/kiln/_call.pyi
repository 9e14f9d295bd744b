"""The work that every call repeats. It is written in C, in ../native."""

from collections.abc import Callable
from typing import Any

from ._frameworks import Framework
from ._kernel import Kernel
from ._result import Error

def set_hooks(
    framework_of_type: Callable[[type], Framework | None],
    plain_value: Callable[[str, Any, bool], Any],
    make_error: Callable[[int, str, int], Error],
    /,
) -> None: ...
def bind(library: int, /) -> None:
    """Finds libkiln's functions, by the handle that dlopen() gave."""

def read_call(values: dict[str, Any] | tuple[Any, ...], stream: int | None, /) -> Call:
    """Reads a family's values by name, or a source's by position."""

def run_if_ready(
    ready: dict[bytes, Kernel],
    sizes: tuple[tuple[str, int], ...],
    positional: tuple[Any, ...],
    their_names: tuple[str, ...],
    keywords: dict[str, Any],
    stream: int | None,
    autocast: Any = ...,
    /,
) -> Any:
    """Reads a call and runs it, if `ready` has a kernel for its key and that accepts it.

    Otherwise, and while the call is traced, it launches nothing and returns None. Without
    `autocast`, it follows the present mode.
    """

class Call:
    """A call's first tensor decides its device, its stream, and which library makes outputs."""

    framework: Framework | None
    device_type: int
    device_number: int

    def autocast(self) -> Any:
        """Returns autocast's type on the call's device, or None outside torch.autocast."""

    def is_traced(self) -> bool: ...
    def key(self, sizes: tuple[tuple[str, int], ...], autocast: Any, /) -> bytes:
        """Sums up the device, autocast, the tensors' types, and the sizes of these axes."""

    def signature(self) -> bytes:
        """Sums up all but the tensors' contents: their types, layouts and the scalars."""

    def tensors(self) -> dict[str, tuple[int, tuple[int, ...]]]:
        """Gives each tensor's element type, as `dtype_word` packs it, and its shape."""

    def run(self, kernel: Kernel, /) -> Any:
        """Runs a family, which ends the call. Returns the outputs, and makes those not given."""

    def verify(self, kernel: Kernel, /) -> None: ...
    def launch(
        self,
        kernel: Kernel,
        name: bytes,
        grid: Any,
        block: Any,
        lds_bytes: int,
        cooperative: bool | None,
        written: tuple[int, ...],
        /,
    ) -> None:
        """Launches a source's kernel, which may write the arguments with these indices."""
