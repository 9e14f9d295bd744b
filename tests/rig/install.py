"""Running make, and using what it installs."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from rig.kiln import BUILD, ROOT

# Neither the make that runs the tests nor the tests' toolchain has a say in another.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("MAKE", "MFLAGS", "KILN_"))
}


def run(*command, **options):
    options.setdefault("env", ENVIRONMENT)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def make(*arguments):
    """On the build under test, one at a time."""
    with (BUILD / "tests" / "make.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT)


def variables_for(prefix):
    """What a user sets after installing there."""
    return {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "CMAKE_PREFIX_PATH": str(prefix),
        "PYTHONPATH": str(ROOT / "client" / "python"),
    }
