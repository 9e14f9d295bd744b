"""The list of call sequences, and what they share."""

import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from binding import Program

SEQUENCES = {}

# Without -fuse-cuid=none, ROCm 6 names a symbol after a temporary path. ROUND changes every key.
COMMON = "-fuse-cuid=none", "-DKILN_TEST_ROUND=" + os.environ.get("ROUND", "0")
GFX942 = "--offload-arch=gfx942"
SCALE = 'extern "C" __global__ void scale(float *x) { x[threadIdx.x] *= FACTOR; }\n'
DOUBLE = SCALE.replace("FACTOR", "2")
FILL = "template <class V, int size> __global__ void fill(V *x) { x[threadIdx.x] = size; }\n"


def sequence(served=0, **passed):
    """Registers a sequence, with the counts of compiles that Kiln serves and passes on."""

    def add(function):
        SEQUENCES[function.__name__] = function, {"served": served, **passed}

    return add


@contextmanager
def variable(name, value, unset=""):
    """hipRTC goes on using a variable that is removed, so it is left at its default instead."""
    os.environ[name] = value
    yield
    os.environ[name] = unset


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return str(Path(path).parent.resolve())


def build(source, *options, target=(GFX942,), ask=(), codes=(0,), **details):
    """Creates, compiles, reads and destroys a program. The compile must return one of `codes`."""
    program = Program(source, **details)
    assert program.compile(*COMMON, *target, *options) in codes, (source, options, program.log())
    program.examine(*details.get("expressions", ()), *ask)
    program.destroy()


def compiles(title, source, *options, route=None, **details):
    """A sequence that is one build(). Kiln serves it, unless `route` is the reason why not."""
    counts = {"served": 0, route: 1} if route else {"served": 1}
    SEQUENCES[title] = lambda: build(source, *options, **details), counts


fails = partial(compiles, codes=(6,))
