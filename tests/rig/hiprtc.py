"""Programs that call hipRTC, run with the drop-in or without it."""

import json
import subprocess
import sys
from pathlib import Path

from rig.kiln import BUILD, KILN, ROOT, TIMEOUT_SECONDS
from rig.sanitizers import sanitizer_settings
from rig.stand_in import PROGRAMS

DROP_IN = BUILD / "lib/libkiln-hiprtc.so"
CALLER = ROOT / "tests/client/hiprtc/caller"


class Callers:
    """Runs programs on the toolchain that a Kiln would choose itself."""

    toolchain = None  # All tests share the answer, because asking for it takes a compile.

    def __init__(self, kiln):
        self.kiln = kiln
        Callers.toolchain = Callers.toolchain or kiln.json("doctor")["toolchain"]
        self.library = self.toolchain["library"]

    def loader(self):
        """Returns a command prefix under which a program finds hipRTC and the stand-in HIP."""
        folders = [str(PROGRAMS / "lib"), str(Path(self.library).parent)]
        program = self.toolchain["loader"] or "/lib64/ld-linux-x86-64.so.2"
        return [program, "--library-path", ":".join(folders)]

    def run(self, *command, drop_in=True, code=0, stdin=b"", cwd=None, **variables):
        # comgr's own cache would hide an edited header from the real library.
        settings = {"AMD_COMGR_CACHE": 0, "TMPDIR": self.kiln.cwd, **sanitizer_settings()}
        done = subprocess.run(
            [KILN, "exec", "--", *command] if drop_in else command,
            env=self.kiln.environment(**settings | variables),
            cwd=cwd or self.kiln.cwd,
            input=stdin,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        assert code in (None, done.returncode), done.stderr.decode(errors="replace")
        return done

    def python(self, *arguments, **options):
        """Runs a Python interpreter that can import the modules in caller/."""
        settings = {"REAL_HIPRTC": self.library, "PYTHONPATH": CALLER, **options}
        return self.run(*self.loader(), sys.executable, "-B", *arguments, **settings)

    def build(self, *programs, **options):
        """Compiles programs in one process. Each is the keywords of build() in caller/batch.py."""
        return json.loads(self.python(CALLER / "batch.py", json.dumps(programs), **options).stdout)
