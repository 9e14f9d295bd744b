"""hipcc, run by itself and through Kiln."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rig.kiln import ROOT, TIMEOUT_SECONDS

HIPCC = Path(shutil.which("hipcc") or ROOT / ".deps/hipcc/bin/hipcc")
TARGET = "--offload-arch=gfx942"
SAME_CUID = "-cuid=kiln832"  # The stand-in gives this to every pass.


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


def diagnostics(run):
    """What a run wrote to standard error, without the command that hipcc repeats on a failure."""
    return run.stderr.partition("failed to execute:")[0]


def without_cuid(path):
    """An object's bytes, with zeros for the CUIDs of its host and its GPU code."""
    data = Path(path).read_bytes()
    for cuid in set(re.findall(rb"__hip_cuid_([0-9a-f]+)", data)):
        data = data.replace(cuid, b"0" * len(cuid))
    return data


# With these options and this header in place of HIP's, a compile takes a tenth of the time.
BARE = ("-nogpuinc", "-nogpulib")
BARE_HEADER = """\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""


class Project:
    """A folder of sources, and a cache that builds them. Its counts start at zero."""

    def __init__(self, kiln, folder):
        self.kiln = kiln
        self.folder = folder
        self.before = kiln.stats()
        self.options = ()  # compare() adds these to each command.
        self.write("bare.h", BARE_HEADER)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def write_kernel(self, name="a.hip", head="", value="1"):
        """Writes a bare source. It names its folder, so that no other test's entry serves it."""
        kernel = f"__global__ void store(int *x) {{ *x = {value}; }}\n"
        return self.write(name, f'#include "bare.h"\n{head}\n{kernel}// {self.folder}\n')

    def hipcc(self, *arguments, **options):
        return hipcc(self.kiln, *arguments, **{"cwd": self.folder} | options)

    def compare(self, *arguments, code=0, bare=True, **variables):
        """Compiles with and without Kiln, and checks that the two agree. Returns Kiln's run."""
        arguments = ("-c", *(BARE if bare else ()), *self.options, *arguments)
        if not any(str(word).startswith("--offload-arch") for word in arguments):
            arguments += (TARGET,)
        ours = self.hipcc(*arguments, "-o", "kiln.o", code=code, **variables)
        theirs = plain_hipcc(
            *arguments, SAME_CUID, "-o", "plain.o", cwd=self.folder, code=code, **variables
        )
        if code == 0:
            assert without_cuid(self.folder / "kiln.o") == without_cuid(self.folder / "plain.o")
            assert ours.stderr == theirs.stderr
        else:
            assert diagnostics(ours).startswith(diagnostics(theirs))
        return ours

    def counts(self):
        """What has been counted since the start or the last call, without the zeros."""
        before, now = self.before, self.kiln.stats()
        self.before = now
        counts = {name: now[name] - before[name] for name in ("compiles", "pchs")}
        counts |= {name: now["cc"][name] - before["cc"][name] for name in ("served", "hits")}
        for reason, count in now["cc"]["passed_by_reason"].items():
            counts[reason] = count - before["cc"]["passed_by_reason"].get(reason, 0)
        return {name: count for name, count in counts.items() if count}
