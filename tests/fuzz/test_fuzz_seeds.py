"""Each fuzz target builds, and passes on its seeds, among which are the inputs that once failed."""

import subprocess
from pathlib import Path

import pytest

from rig.kiln import BUILD

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(path.stem[5:] for path in HERE.glob("fuzz_*.c")))
def test_seeds(name):
    seeds = sorted((HERE / "seeds" / name).iterdir())
    replay = BUILD / "tests/fuzz" / f"replay_{name}"
    assert int(subprocess.check_output([replay, *seeds])) == len(seeds) > 0
