"""Keeps inline assembly from ending the process.

LLVM exits or aborts on assembly that it cannot take, in any of several stages. So a kernel that has
some is compiled in a fresh Python. A fork would not do, since other threads may hold LLVM's locks.
"""

import functools
import io
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from . import assembly, child
from .assembly import Statement
from .errors import KernelError, tell_once

START_CHILD = """
import sys
sys.path[:] = sys.argv[2:]
from _kiln_triton import child
child.main(sys.argv[1])
"""
ADVICE = "; guard it with a test of the target, or use Triton's own operation"

Stage = Callable[[Any, dict[str, Any]], Any]


@dataclass
class ChildRun:
    """How far the child got. Its status is 0 unless it died."""

    status: int
    log: str
    outputs: dict[str, object] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)


def _run_child(ir: str, names: list[str], job: tuple[Any, ...]) -> ChildRun | None:
    """Returns None if the child did not get as far as the first stage."""
    paths = [*map(str, sys.path), os.path.dirname(os.path.dirname(__file__))]
    try:
        command = [sys.executable, "-c", START_CHILD, pickle.dumps(job).hex(), *paths]
        done = subprocess.run(command, input=ir.encode(), capture_output=True)
    except (OSError, TypeError, AttributeError, pickle.PicklingError):
        return None
    _, ready, pickles = done.stdout.partition(child.READY)
    run = ChildRun(done.returncode, done.stderr.decode(errors="replace"))
    stream = io.BytesIO(pickles)
    with suppress(EOFError, pickle.UnpicklingError):
        for name in names:
            run.outputs[name], run.metadata = pickle.load(stream)
    return run if ready else None


class Guard:
    """Guards one compile. If that fails, `refused` is the index of the statement to blame."""

    def __init__(self, target: Any, place: tuple[str, int], runs_stages_here: bool) -> None:
        """`runs_stages_here` makes the child's compile only a trial, for those who watch stages."""
        self.target = target
        self.place = place
        self.runs_stages_here = runs_stages_here
        self.refused = 0
        self._outputs: dict[str, object] | None = None

    def add_stages(self, real: Any, stages: dict[str, Stage], options: Any, *language: Any) -> None:
        """Stands in for a back end's add_stages(), which is `real`."""
        real(stages, options, *language)
        names = list(stages)

        def run(name: str, stage: Stage, module: Any, metadata: dict[str, Any]) -> Any:
            if self._outputs is None:
                rest = names[names.index(name) :]
                job = (self.target, vars(options), language, rest, metadata)
                self._outputs = self._compile_apart(str(module), rest, job, metadata)
            return self._outputs[name] if self._outputs else stage(module, metadata)

        stages.update({name: functools.partial(run, name, stages[name]) for name in names})

    def _compile_apart(
        self, ir: str, names: list[str], job: tuple[Any, ...], metadata: dict[str, Any]
    ) -> dict[str, object]:
        """Returns the output of every stage, or of none if they are to run in this process."""
        if assembly.OPERATION not in ir:
            return {}
        statements = assembly.list_statements(ir, self.place)
        run = _run_child(ir, names, job)
        if not run:
            self._refuse_plain_ptx(statements)
            return {}
        self._check(run, statements)
        # After an exception that is not the assembly's fault, Triton raises its own here.
        if self.runs_stages_here or len(run.outputs) < len(names):
            return {}
        if run.log:
            print(run.log, end="", file=sys.stderr)
        metadata.update(run.metadata)
        return run.outputs

    def _find_ptx(self, statements: list[Statement]) -> list[int]:
        """Returns the statements that cannot be for AMD, if that is the target."""
        return [
            index
            for index, statement in enumerate(statements)
            if self.target.backend == "hip"
            and (statement.is_ptx() or statement.has_constraint(assembly.PTX_CONSTRAINTS))
        ]

    def _refuse_plain_ptx(self, statements: list[Statement]) -> None:
        tell_once(f"cannot run '{sys.executable}' to try inline assembly, so only PTX is caught")
        if ptx := self._find_ptx(statements):
            raise self._blame(statements, ptx, "ptx_on_amd", "")

    def _check(self, run: ChildRun, statements: list[Statement]) -> None:
        """Triton ignores its assembler's errors, so even a compile that ended well may be wrong."""
        refused = assembly.find_refused(statements, run.log, run.outputs)
        error = assembly.first_error(run.log)
        llvm_error = assembly.LLVM_ERROR.search(run.log)
        if not refused and run.status == 0 and not llvm_error:
            return
        ptx = self._find_ptx(statements)
        suspects = refused or ptx or list(range(len(statements)))
        if suspects[0] in ptx and (refused or llvm_error):
            raise self._blame(statements, suspects, "ptx_on_amd", "")
        if refused or (llvm_error and run.status == 0):
            raise self._blame(statements, suspects, "unsupported_asm", error or "it is not valid")
        ending = f"signal {-run.status}" if run.status < 0 else f"status {run.status}"
        cause = f"the compiler ended with {ending}" + (f": {error}" if error else "")
        raise self._blame(statements, suspects, "compiler_crash", cause)

    def _blame(
        self, statements: list[Statement], suspects: list[int], kind: str, cause: str
    ) -> KernelError:
        """Names the first suspect that is an instruction, and not a directive or a comment."""
        instructions = [index for index in suspects if statements[index].text[:1] not in "./;#"]
        self.refused = (instructions or suspects)[0]
        statement = statements[self.refused]
        if kind == "ptx_on_amd":
            cause = f"it is PTX, which {self.target.arch} does not have{ADVICE}"
        # Bundles leave out what stands between these quotes: see cache/entry/redact.c.
        cause = cause.split(" string: '")[0].replace("': ", "', ")
        text = f"cannot assemble '{statement.text}': {cause}"
        return KernelError(kind, text, statement.file, statement.line, statement.text)
