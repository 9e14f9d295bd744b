"""Prints, for `kiln doctor`, this Python's Triton and those that the hook has left alone."""

import json
from contextlib import suppress

from . import support


def main() -> None:
    found = {note["folder"]: note for note in support.read_notes()}
    with suppress(Exception):  # A Triton that is absent or broken compiles nothing.
        import triton

        own = support.describe(triton, support.find_problem(triton))
        found[own["folder"]] = own
    print("\n" + json.dumps(list(found.values())))
