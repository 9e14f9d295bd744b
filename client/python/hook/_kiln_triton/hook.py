"""Replaces triton.compile(), and chooses the way that each compile goes."""

import functools
import os
import sys
from contextlib import closing
from typing import Any

from triton.compiler import compiler
from triton.compiler.errors import CompilationError

from . import identity, pipeline, settings
from .errors import KilnError, tell_of_bypass
from .guard import Guard
from .request import Request
from .source import Source, place_of

# Other back ends make code for the CPU, or code that Kiln knows nothing of.
BACKENDS = ("hip", "cuda")


def _check_folder() -> None:
    """An image may bring a read-only folder, in which only Triton's own key finds its kernels."""
    folder = identity.own_folder()
    if not os.access(folder, os.W_OK):
        raise KilnError(f"cannot write in {folder}")


@functools.wraps(pipeline.real_compile)
def compile(src: Any, target: Any = None, options: Any = None, *more: Any, **named: Any) -> Any:
    target = target or compiler.driver.active.get_current_target()
    if getattr(target, "backend", None) not in BACKENDS:
        return pipeline.real_compile(src, target, options, *more, **named)
    backend = pipeline.real_make_backend(target)

    def leave_to_triton() -> Any:
        run = pipeline.Run(Guard(target, place_of(src), runs_stages_here=True))
        return pipeline.compile(run, src, target, options, *more, **named)

    if not isinstance(src, compiler.ASTSource) or settings.is_debugged(backend, options):
        return leave_to_triton()
    try:
        _check_folder()
        source = Source(src, backend, options, more[0] if more else named.get("_env_vars"))
    except CompilationError as error:  # It is the front end's own.
        compiler.filter_traceback(error)
        raise
    except Exception as error:
        problem = str(error)
    else:
        with closing(source), closing(Request(source)) as request:
            return request.get_kernel()
    kernel = leave_to_triton()  # If the options are wrong, Triton raises its own exception here.
    tell_of_bypass(problem)
    return kernel


def _replace(old: Any, new: Any) -> None:
    """Replaces a function in each of Triton's modules that has imported it."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "triton" and vars(module).get(old.__name__) is old:
            setattr(module, old.__name__, new)


def install() -> None:
    if compiler.compile is not pipeline.real_compile:
        return
    _replace(pipeline.real_compile, compile)
    _replace(pipeline.real_triton_key, pipeline.triton_key)
    compiler.get_cache_manager = pipeline.get_cache_manager
    compiler.make_backend = pipeline.make_backend
