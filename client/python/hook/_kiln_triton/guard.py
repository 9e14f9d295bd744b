"""Keeps inline assembly from ending the process.

LLVM exits or aborts on assembly that it cannot take, in any of several stages. So a kernel that has
some is compiled in a child process, from its front end's IR. A call of an LLVM intrinsic by name
counts as assembly, since it too names one processor's instruction.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from .errors import KilnError, tell_once
from .stages import Job

SIGNS_OF_ASSEMBLY = ("tt.elementwise_inline_asm", 'symbol = "llvm.')

Stage = Callable[[Any, dict[str, Any]], Any]


class Guard:
    """Guards one compile. `place` is the file and line of the kernel's definition."""

    def __init__(self, target: Any, place: tuple[str, int], runs_stages_here: bool) -> None:
        """`runs_stages_here` makes the child's compile only a trial, so that patches apply."""
        self.target = target
        self.place = place
        self.runs_stages_here = runs_stages_here
        self._outputs: dict[str, object] | None = None

    def add_stages(self, real: Any, stages: dict[str, Stage], options: Any, *language: Any) -> None:
        """Stands in for a back end's add_stages(), which is `real`."""
        real(stages, options, *language)
        last = list(stages)[-1]

        def run(name: str, stage: Stage, module: Any, metadata: dict[str, Any]) -> Any:
            if self._outputs is None:
                job = Job(self.target, vars(options), language, name, metadata)
                ir = str(module)
                has_assembly = any(sign in ir for sign in SIGNS_OF_ASSEMBLY)
                self._outputs = self._compile_apart(ir, job, last) if has_assembly else {}
            return self._outputs[name] if name in self._outputs else stage(module, metadata)

        stages.update({name: functools.partial(run, name, stage) for name, stage in stages.items()})

    def _compile_apart(self, ir: str, job: Job, last_stage: str) -> dict[str, object]:
        """Returns the output of every stage, or of none if they are to run in this process."""
        from . import assembly, child  # Most programs never need these.

        kernel = assembly.Assembly(ir, self.target, self.place)
        try:
            run = child.run(ir, job)
        except KilnError as problem:
            tell_once(f"cannot try inline assembly in a child, so only PTX is caught: {problem}")
            kernel.check_for_ptx()
            return {}
        kernel.check_compile(run)
        # After an exception that is not the assembly's fault, Triton raises its own here.
        if self.runs_stages_here or last_stage not in run.outputs:
            return {}
        if run.log:
            print(run.log, end="", file=sys.stderr)
        job.metadata.update(run.metadata)
        return run.outputs
