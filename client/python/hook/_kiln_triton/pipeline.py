"""Runs Triton's own compile(), with a say in what it finds in its folder and how its stages run."""

import functools
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import triton
from triton.compiler import compiler

from . import identity, support
from .entry import Group
from .guard import Guard

# Triton's own functions. hook.py puts those below in their place.
real_compile = compiler.compile
real_get_cache_manager = compiler.get_cache_manager
real_make_backend = compiler.make_backend
real_triton_key = sys.modules[support.module_with_key(triton)].triton_key

_remembered_triton_key = identity.remembering(real_triton_key)

# Takes a cache manager, the hash that names its folder, and the name of the metadata's file. If it
# returns no group, Triton compiles.
FindGroup = Callable[[Any, str, str], Group | None]


class Run(NamedTuple):
    guard: Guard
    find_group: FindGroup | None = None  # None leaves the search to Triton.
    backend: Any = None  # One that is made already. Its hash may have cost a subprocess.


_current: ContextVar[Run | None] = ContextVar("kiln_run", default=None)


class _CacheManager:
    """Stands in for whichever cache manager the program has chosen."""

    def __init__(self, folder_hash: str, find_group: FindGroup) -> None:
        self._real = real_get_cache_manager(folder_hash)
        self.get_group = functools.partial(find_group, self._real, folder_hash)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


def triton_key() -> str:
    """Inductor's caches and the autotuner's get Triton's own key, and so stay valid."""
    run = _current.get()
    return identity.build_digest() if run and run.find_group else _remembered_triton_key()


def get_cache_manager(key: str) -> Any:
    run = _current.get()
    return (
        _CacheManager(key, run.find_group)
        if run and run.find_group
        else real_get_cache_manager(key)
    )


def make_backend(target: Any) -> Any:
    run = _current.get()
    if not run:
        return real_make_backend(target)
    backend = run.backend or real_make_backend(target)
    add_stages = functools.partial(type(backend).add_stages, backend)
    backend.add_stages = functools.partial(run.guard.add_stages, add_stages)
    return backend


def compile(run: Run, *arguments: Any, **keywords: Any) -> Any:
    token = _current.set(run)
    try:
        return real_compile(*arguments, **keywords)
    finally:
        _current.reset(token)
        if run.backend:  # Triton keeps back ends for ever, and the guard holds a kernel's IR.
            vars(run.backend).pop("add_stages", None)
