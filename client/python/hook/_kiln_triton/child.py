"""Runs a compile's stages in a fresh Python. A fork would not do: threads may hold LLVM's locks."""

import io
import os
import pickle
import resource
import subprocess
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from . import settings
from .errors import KilnError
from .stages import Job

START = """
import sys
sys.path[:] = sys.argv[2:]
from _kiln_triton import child
child.main(sys.argv[1])
"""

# Start-up code may print, so both of the child's outputs begin with READY. Then the standard one
# has a pickle for each stage, and DONE unless the child dies. The exit status cannot tell that: it
# is always 0 if the program ignores SIGCHLD.
READY = b"\0kiln: ready\0"
DONE = b"\0kiln: done\0"


@dataclass
class Run:
    """How far the child got."""

    has_died: bool
    status: int
    log: str
    outputs: dict[str, object] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)


def run(ir: str, job: Job) -> Run:
    """Raises KilnError if the child does not get as far as the first stage. It needs no disk."""
    paths = [*map(str, sys.path), os.path.dirname(os.path.dirname(__file__))]
    try:
        work = pickle.dumps((job, settings.save_knobs()))
        command = [sys.executable, "-c", START, work.hex(), *paths]
        # With a session of its own, the child gets no signal from the program's terminal.
        done = subprocess.run(
            command, input=ir.encode(), capture_output=True, start_new_session=True
        )
    except (OSError, TypeError, AttributeError, pickle.PicklingError) as problem:
        raise KilnError(problem) from None
    _, ready, pickles = done.stdout.partition(READY)
    log = done.stderr.rpartition(READY)[2].decode(errors="replace")
    if not ready:
        raise KilnError(log.strip().rpartition("\n")[2] or f"status {done.returncode}")
    result = Run(not pickles.endswith(DONE), done.returncode, log)
    stream = io.BytesIO(pickles.removesuffix(DONE))
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            name, output, result.metadata = pickle.load(stream)
            result.outputs[name] = output
    return result


def main(work_in_hex: str) -> None:
    """This is the child."""
    job, knobs = pickle.loads(bytes.fromhex(work_in_hex))
    settings.restore_knobs(knobs)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    steps = job.run("/dev/stdin")
    sys.stdout.flush()
    sys.stderr.flush()
    os.write(2, READY)
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        answer.write(READY)
        answer.flush()
        try:
            for name, output in steps:
                pickle.dump((name, output, job.metadata), answer)
                answer.flush()
        except Exception:
            traceback.print_exc()
        answer.write(DONE)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Any exit handlers of the program's start-up code are not for this process.
