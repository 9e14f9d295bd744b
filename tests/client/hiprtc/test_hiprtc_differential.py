"""The drop-in against the real library, call for call: codes, logs, names and objects."""

import json
import shutil
from itertools import zip_longest

import pytest

from rig.hiprtc import CALLER, Callers
from rig.kiln import KILN

pytestmark = [pytest.mark.core, pytest.mark.slow]


def run_sequences(callers, **options):
    """Runs all sequences in an emptied folder. Its path is in some objects, so it never varies."""
    folder, report = callers.kiln.cwd / "work", callers.kiln.cwd / "report.json"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    callers.python(CALLER / "compare.py", KILN, cwd=folder, REPORT=report, **options)
    return json.loads(report.read_text())


def differences(served, real):
    for name, sequence in served.items():
        for ours, theirs in zip_longest(sequence["notes"], real[name]["notes"]):
            if ours != theirs:
                yield f"{name}: {ours!r}, where the real library gives {theirs!r}"
        if sequence["route"] != sequence["wanted"]:
            yield f"{name}: went {sequence['route']}, and should go {sequence['wanted']}"


def check(served, real):
    found = list(differences(served, real))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("rounds", [1, pytest.param(2, marks=pytest.mark.matrix)])
def test_every_sequence_is_as_with_the_real_library(make_kiln, rounds):
    kiln = make_kiln(KILN_PCH="1")
    callers = Callers(kiln)
    real = run_sequences(callers, drop_in=False)
    assert len(real) >= 70
    assert ["LinkComplete", 0] in real["link_two_parts"]["notes"]
    assert ["CompileProgram", 0] in real["default_target"]["notes"]

    # The first round uses each precompiled header once it is built, and a second has them all.
    for number in range(rounds):
        check(run_sequences(callers, ROUND=number), real)
        kiln.settle()
        assert kiln.stats()["pchs"] > 0

    # A repeated round comes from the cache, which remembers all but a missing header.
    before = kiln.stats()["compiles"]
    hits = run_sequences(callers, ROUND=rounds - 1)
    check(hits, real)
    missing = sum(sequence["route"].get("missing_header", 0) for sequence in hits.values())
    assert kiln.stats()["compiles"] - before == missing
