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

from .errors import KilnError
from .stages import Job

START = """
import sys
sys.path[:] = sys.argv[2:]
from _kiln_triton import child
child.main(sys.argv[1])
"""

# Start-up code may print, so the answer begins with this. Then comes a pickle for each stage.
READY = b"\0kiln: ready\0"


@dataclass
class Run:
    """How far the child got. Its status is 0 unless it died."""

    status: int
    log: str
    outputs: dict[str, object] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)


def run(ir: str, job: Job) -> Run:
    """Raises KilnError if the child does not get as far as the first stage. It needs no disk."""
    paths = [*map(str, sys.path), os.path.dirname(os.path.dirname(__file__))]
    try:
        command = [sys.executable, "-c", START, pickle.dumps(job).hex(), *paths]
        # With a session of its own, the child gets no signal from the program's terminal.
        done = subprocess.run(
            command, input=ir.encode(), capture_output=True, start_new_session=True
        )
    except (OSError, TypeError, AttributeError, pickle.PicklingError) as problem:
        raise KilnError(problem) from None
    _, ready, pickles = done.stdout.partition(READY)
    result = Run(done.returncode, done.stderr.decode(errors="replace"))
    if not ready:
        raise KilnError(result.log.strip().rpartition("\n")[2] or f"status {result.status}")
    stream = io.BytesIO(pickles)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            name, output, result.metadata = pickle.load(stream)
            result.outputs[name] = output
    return result


def main(job_in_hex: str) -> None:
    """This is the child."""
    job = pickle.loads(bytes.fromhex(job_in_hex))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    steps = job.run("/dev/stdin")
    sys.stdout.flush()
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
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # Any exit handlers of the program's start-up code are not for this process.
