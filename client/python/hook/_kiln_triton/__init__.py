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
    if not problem:
        try:
            from . import hook

            hook.install()
        except Exception as error:  # The program's `import triton` must not fail for Kiln's sake.
            problem = f"the hook cannot load: {error!r}"
    support.leave_note(triton, problem)


# A child process or a pickle may ask for one of this package's modules before Triton is imported.
# That module must not be half made when importing Triton installs the hook.
with suppress(Exception):
    __import__("triton")
