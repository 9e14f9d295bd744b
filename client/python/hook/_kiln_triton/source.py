"""A kernel that has been through Triton's front end, and the ways to get it from there."""

import copy
import json
from typing import Any

import triton
from triton.compiler import compiler

from . import entry, key, pipeline, support
from .entry import Entry, Group
from .guard import Guard
from .stages import Job, LazyAsm, end_threads


def place_of(src: Any) -> tuple[str, int]:
    """Returns the file and line of a kernel's definition. `src` may be the path of some IR."""
    code = getattr(getattr(getattr(src, "fn", None), "fn", None), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (str(src), 1)


class Source:
    """Takes the first steps of Triton's compile(), with the same arguments."""

    def __init__(self, src: Any, backend: Any, options: Any, variables: Any) -> None:
        self.src, self.backend, self.target = src, backend, backend.target
        self._given = options, variables
        self.options = backend.parse_options({**(options or {}), **src.parse_options()})
        self.variables = (
            compiler.get_cache_invalidating_env_vars() if variables is None else variables
        )
        src.hash()  # This notes the kernel's globals, which Triton checks at each launch.

        self._context = compiler.ir.context()
        compiler.ir.load_dialects(self._context)
        backend.load_dialects(self._context)
        self._module = src.make_ir(
            *([self.target] if support.release(triton) >= (3, 5) else []),
            self.options,
            backend.get_codegen_implementation(self.options),
            backend.get_module_map(),
            self._context,
        )
        self.ir = str(self._module)
        self.inputs = key.list_inputs(self.ir, backend, self.options, self.variables)

    def close(self) -> None:
        end_threads(self._context)

    def initial_metadata(self, folder_hash: str) -> dict[str, Any]:
        own = {"hash": folder_hash, "target": self.target, "triton_version": triton.__version__}
        return {**own, **vars(self.options), **self.variables}

    def _run(self, find_group: pipeline.FindGroup) -> Any:
        """Triton gets Kiln's key as the source's hash, so its own folder cannot be stale either."""
        keyed = copy.copy(self.src)
        keyed.hash = lambda: key.digest(json.dumps(self.inputs, sort_keys=True))
        keyed.make_ir = lambda *_: self._module
        options, variables = self._given
        more = [] if variables is None else [variables]
        guard = Guard(self.target, place_of(self.src), runs_stages_here=False)
        run = pipeline.Run(guard, find_group, self.backend)
        kernel = pipeline.compile(run, keyed, self.target, options, *more)
        kernel.src = self.src
        return kernel

    def _code_name(self, metadata_name: str) -> str:
        return metadata_name.removesuffix("json") + str(self.backend.binary_ext)

    def compile(self) -> Any:
        """Compiles the kernel, whatever Triton's folder holds. Call it once at most."""
        return self._run(lambda *_: None)

    def compile_without_kiln(self) -> Any:
        """Takes the kernel from Triton's folder if it is whole there, or else compiles it."""

        def find_group(folder: Any, _: str, name: str) -> Group | None:
            found = entry.read_group(folder, name, self._code_name(name))
            return found[0] if found else None

        return self._with_lazy_asm(self._run(find_group))

    def load(self, stored: Entry) -> Any:
        """Puts an entry in Triton's folder, where Inductor looks too, and returns its kernel."""

        def find_group(folder: Any, folder_hash: str, name: str) -> Group:
            metadata = entry.as_json({**self.initial_metadata(folder_hash), **stored.metadata})
            return entry.write_group(folder, name, self._code_name(name), stored.code, metadata)

        return self._with_lazy_asm(self._run(find_group))

    def _with_lazy_asm(self, kernel: Any) -> Any:
        if "llir" in kernel.asm:
            return kernel
        language = (self.src.language,) if hasattr(self.src, "language") else ()
        if language:  # Triton has kept the front end's IR since it has had languages.
            kernel.asm["source"] = self.ir
        metadata = self.initial_metadata(kernel.hash)
        job = Job(self.target, vars(self.options), language, self.src.ext, metadata)
        kernel.asm = LazyAsm(kernel.asm, self.ir, job)
        return kernel
