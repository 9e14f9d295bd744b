"""Runs a compile's stages on the text of its IR, apart from Triton's compile()."""

import os
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from triton.compiler import compiler


def end_threads(context: Any) -> None:
    """A forked child would wait for MLIR's threads. Triton ends them alike, until 3.6 has none."""
    if hasattr(context, "disable_multithreading") and os.environ.get("TRITON_ENABLE_ASAN") != "1":
        context.disable_multithreading()


class Job(NamedTuple):
    """All that the stages need besides the IR. It can be pickled."""

    target: Any
    options: dict[str, Any]
    language: tuple[Any, ...]  # The last argument of add_stages(), which Triton 3.3 lacks.
    first_stage: str
    metadata: dict[str, Any]  # The stages add to it.

    def run(self, ir_path: str) -> Iterator[tuple[str, str | bytes]]:
        """Reads the IR at once. Each step of the result gives a stage's name and its output."""
        backend = compiler.make_backend(self.target)
        stages: dict[str, Any] = {}
        backend.add_stages(stages, backend.parse_options(dict(self.options)), *self.language)
        context = compiler.ir.context()
        end_threads(context)
        compiler.ir.load_dialects(context)
        backend.load_dialects(context)
        parsed = compiler.ir.parse_mlir_module(ir_path, context)
        parsed.context = context

        def run_each(module: Any) -> Iterator[tuple[str, str | bytes]]:
            for name in list(stages)[list(stages).index(self.first_stage) :]:
                module = stages[name](module, self.metadata)
                yield name, module if isinstance(module, bytes) else str(module)

        return run_each(parsed)


class LazyAsm(compiler.AsmDict):  # type: ignore[misc]
    """The `asm` of a kernel from an entry, which has no IR. That is made if a program asks for it.

    Inductor pickles a kernel to get it out of a worker, and may ask only then.
    """

    def __init__(self, present: dict[str, Any], ir: str, job: Job) -> None:
        super().__init__(present)
        self._ir, self._job = ir, job

    def _is_stage(self, name: str) -> bool:
        assembly = "amdgcn" if self._job.target.backend == "hip" else "ptx"
        return name in (self._job.first_stage, "ttgir", "llir", assembly)

    def __missing__(self, name: str) -> Any:
        if not self._is_stage(name):
            return super().__missing__(name)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(self._ir, file=file, flush=True)
            for stage, output in self._job.run(file.name):
                self.setdefault(stage, output)
        return self[name]

    def __contains__(self, name: str) -> bool:
        return self._is_stage(name) or super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self), self._ir, self._job)
