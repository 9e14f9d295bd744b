"""Replaces triton.compile(), and chooses the way that each compile goes."""

import functools
import os
import re
import sys
from contextlib import closing, suppress
from typing import Any

from triton.compiler import compiler

from . import pipeline
from .guard import Guard
from .request import Request
from .source import Source, place_of

# Other back ends make code for the CPU, or code that Kiln knows nothing of.
BACKENDS = ("hip", "cuda")

# Whoever sets one of these wants to watch a compile or to alter it, so no cache of Kiln's serves.
DEBUG_VARIABLE = re.compile(
    r"USE_IR_LOC|(TRITON|MLIR|LLVM|AMDGCN|NVPTX)_.*"
    r"(DUMP|TIMING|DIAGNOSTICS|LLVM_DEBUG|PASS_PLUGIN|REPRODUCER|ALWAYS_COMPILE|KERNEL_OVERRIDE)"
    r".*(?<!_DIR)"
)
DEBUG_KNOBS = {
    "compilation": ("always_compile", "dump_ir", "override", "use_ir_loc"),
    "runtime": ("add_stages_inspection_hook",),
}


def _is_debugged(backend: Any, options: Any) -> bool:
    knobs = sys.modules.get("triton.knobs")
    values: list[Any] = [os.environ[name] for name in filter(DEBUG_VARIABLE.fullmatch, os.environ)]
    values += [getattr(backend, "instrumentation", None), dict(options or {}).get("ir_override")]
    for group, names in DEBUG_KNOBS.items():
        values += [getattr(getattr(knobs, group, None), name, None) for name in names]
    return any(value and str(value).lower() not in ("0", "false", "off") for value in values)


@functools.wraps(pipeline.real_compile)
def compile(src: Any, target: Any = None, options: Any = None, *more: Any, **named: Any) -> Any:
    target = target or compiler.driver.active.get_current_target()
    if getattr(target, "backend", None) not in BACKENDS:
        return pipeline.real_compile(src, target, options, *more, **named)
    backend = pipeline.real_make_backend(target)
    is_debugged = _is_debugged(backend, options)
    source = None
    if isinstance(src, compiler.ASTSource) and not is_debugged:
        # If the kernel or its options are wrong, Triton raises its own exception below.
        with suppress(Exception):
            source = Source(src, backend, options, more[0] if more else named.get("_env_vars"))
    if not source:
        run = pipeline.Run(Guard(target, place_of(src), runs_stages_here=is_debugged))
        return pipeline.compile(run, src, target, options, *more, **named)
    with closing(source), closing(Request(source)) as request:
        return request.get_kernel()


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
