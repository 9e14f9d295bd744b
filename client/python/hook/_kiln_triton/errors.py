"""The exception that a kernel raises, and the trouble of Kiln's own that it never raises."""

import functools
import logging
from typing import Any

from triton.compiler.errors import CompilationError
from triton.runtime.errors import PTXASError


class KernelError(CompilationError, PTXASError):  # type: ignore[misc]
    """A kernel cannot be had. `kind` is a class of docs/failures.md, such as "ptx_on_amd".

    It is a PTXASError too, because autotuners then skip the one configuration that has failed.
    """

    is_guess = False  # No compiler has seen the assembly, so the failure is not remembered.

    def __init__(
        self, kind: str, text: str, file: str, line: int, instruction: str = "", index: int = 0
    ) -> None:
        """`index` is the instruction's place among all the lines of the kernel's assembly."""
        self.kind, self.text = kind, text
        self.file, self.line, self.instruction, self.index = file, line, instruction, index
        self.src = self.node = None
        self.message = self.error_message = f"{file}:{line}: {text} [{kind}]"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (
            self.kind,
            self.text,
            self.file,
            self.line,
            self.instruction,
            self.index,
        )


class KilnError(Exception):
    """Kiln cannot help with this compile, so Triton does it alone."""


@functools.cache
def tell_once(message: str) -> None:
    """This logs, since `-W error` would turn a warning into a failed compile."""
    logging.getLogger("kiln").warning("kiln: %s", message)


def tell_of_bypass(problem: object) -> None:
    tell_once(f"Triton compiles without Kiln: {problem}")
