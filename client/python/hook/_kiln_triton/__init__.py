"""Sends Triton's compiles through Kiln. docs/triton.md describes it.

../sitecustomize.py calls install() once Triton has been imported. This package has a name of its
own, and binds libkiln itself, so that it neither needs nor hides an installed `kiln`.
"""

from contextlib import suppress
from types import ModuleType

from . import support


def install(triton: ModuleType) -> None:
    """Hooks a Triton that is known. Any other is left as it is, with a note for `kiln doctor`."""
    if not support.is_triton(triton):
        return
    problem = support.find_problem(triton)
    support.leave_note(triton, problem)
    if not problem:
        from . import hook

        hook.install()


# A child process or a pickle may ask for one of this package's modules before Triton is imported.
# That module must not be half made when importing Triton installs the hook.
with suppress(Exception):
    __import__("triton")
