"""Compiles each program of a JSON list, and prints what came of them."""

import json
import os
import sys

from binding import Program, compiler_is_loaded
from sequence import DOUBLE, GFX942


def build(source=DOUBLE, attempts=((),), target=GFX942, variables=None, **details):
    """`attempts` has the options of each compile. A lone surrogate stands for a raw byte."""
    os.environ.update(variables or {})
    program = Program(source, **details)
    codes = [program.compile(target, "-fuse-cuid=none", *options) for options in attempts]
    for name in variables or {}:
        del os.environ[name]
    return {
        "status": codes[-1],
        "log": program.log(),
        "code": (program.fetch("Code") or program.fetch("Bitcode")).hex(),
        "compiled_here": compiler_is_loaded(),
    }


print(json.dumps([build(**program) for program in json.loads(sys.argv[1])]))
