"""Runs a compile's stages in a Python of its own, for guard.py. The IR is on standard input."""

import os
import pickle
import resource
import sys
import traceback
from typing import Any

from triton.compiler import compiler

# Start-up code may print, so the answer begins with this. Then comes a pickle for each stage.
READY = b"\0kiln: ready\0"


def main(job_in_hex: str) -> None:
    target, given_options, language, names, metadata = pickle.loads(bytes.fromhex(job_in_hex))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    backend = compiler.make_backend(target)
    stages: dict[str, Any] = {}
    backend.add_stages(stages, backend.parse_options(given_options), *language)
    context = compiler.ir.context()
    compiler.ir.load_dialects(context)
    backend.load_dialects(context)
    module = compiler.ir.parse_mlir_module("/dev/stdin", context)
    module.context = context

    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        answer.write(READY)
        try:
            for name in names:
                answer.flush()
                module = stages[name](module, metadata)
                pickle.dump(
                    (module if isinstance(module, bytes) else str(module), metadata), answer
                )
        except Exception:
            traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # The program's own exit handlers are not for this process.
