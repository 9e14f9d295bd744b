"""Seeds: caches that hold no kernels, but spare a new daemon the work of its first compile.

A daemon on an empty cache hashes the toolchain, and parses HIP's header for every compile. A test
that is not about either starts from a copy of a seed, by the mark `seeded(NAME)`:

    "toolchain"  The store has the toolchain's digest. No count or size shows it.
    "pch"        The store also has the precompiled header of HIP sources for gfx942, and the daemon
                 uses precompiled headers. `kiln stats` counts that header and its size.
    None         The cache does not exist yet. This overrides the mark of the test's module.

The daemon under test writes the seeds, so they are always in its format.
"""

import fcntl
import shutil
from contextlib import closing

from rig.kiln import Kiln
from rig.sources import kernel

VARIABLES = {None: {"KILN_PCH": "0"}, "toolchain": {"KILN_PCH": "0"}, "pch": {}}


def make_seed(name, seed):
    with closing(Kiln(seed.with_suffix(".partial"), seed.parent, VARIABLES[name])) as kiln:
        # A kernel that holds the time of day is not stored.
        kiln.spec({"source": kernel(body="*x = *__TIME__;")})
        kiln.settle()
        stats = kiln.stats()
    assert (stats["entries"], stats["pchs"]) == (0, name == "pch")
    (kiln.cache / "kilnd.log").unlink()
    kiln.cache.rename(seed)


def copy_seed(name, run_folder, cache):
    """Makes `cache` from a seed. The first process of a run that needs the seed makes it."""
    seed = run_folder / f"seed-{name}"
    with seed.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not seed.exists():
            make_seed(name, seed)
    shutil.copytree(seed, cache)
