"""Running make, and using what it installs."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from rig.cc import HIPCC
from rig.kiln import BUILD, ROOT

# A make that a test starts must not inherit the outer make's flags or Kiln's settings.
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
    """Runs make on the build under test. A lock keeps two tests from doing so at once."""
    with (BUILD / "tests" / "make.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT)


def variables_for(prefix):
    """Returns the environment variables that a user sets after installing in `prefix`."""
    return {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{HIPCC.parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "CMAKE_PREFIX_PATH": str(prefix),
        "PYTHONPATH": str(BUILD / "python"),
    }
