"""Runs every sequence, and writes its notes to $REPORT, with who served each of its compiles."""

import ctypes
import json
import os
import subprocess
import sys
from collections import Counter

import binding
import calls  # noqa: F401
import sources  # noqa: F401
from sequence import SEQUENCES


def count_routes():
    if binding.library is binding.real:
        return Counter()
    asked = subprocess.run([sys.argv[1], "stats", "--json"], capture_output=True, check=True)
    counts = json.loads(asked.stdout)["hiprtc"]
    return Counter(served=counts["served"], **counts["passed_by_reason"])


# hipRTC asks the HIP runtime for the default target by this name, and finds the stand-in loaded.
ctypes.CDLL("libamdhip64.so")
report = {}
before = count_routes()
for name, (run, expected) in SEQUENCES.items():
    run()
    after = count_routes()
    report[name] = {
        "notes": binding.notes[:],
        "route": after - before,
        "wanted": +Counter(expected),
    }
    binding.notes.clear()
    before = after
with open(os.environ["REPORT"], "w") as output:
    json.dump(report, output)
