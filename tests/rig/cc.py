"""hipcc, run by itself and through Kiln."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rig.kiln import ROOT, TIMEOUT_SECONDS

HIPCC = Path(shutil.which("hipcc") or ROOT / ".deps/hipcc/bin/hipcc")
TARGET = "--offload-arch=gfx942"


def plain_hipcc(*arguments, cwd, code=0, **variables):
    """Runs hipcc with no Kiln, and checks its exit code unless `code` is None."""
    result = subprocess.run(
        [HIPCC, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert code in (None, result.returncode), result.stderr
    return result


def hipcc(kiln, *arguments, **options):
    """Runs hipcc through `kiln cc`. The keywords are those of Kiln.run()."""
    return kiln.run("cc", HIPCC, *arguments, **options)


def without_cuid(path):
    """An object's bytes, with zeros for the CUID that its host code has."""
    data = Path(path).read_bytes()
    host_cuid = re.findall(rb"__hip_cuid_([0-9a-f]{16})", data)[-1]
    return data.replace(host_cuid, b"0" * 16)
