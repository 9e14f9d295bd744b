"""Running a program that was built without sanitizers on a library that may have them."""

import re
import subprocess

from rig.kiln import BUILD


def sanitizer_settings():
    """Returns variables that preload the sanitizer's runtime and ignore the program's leaks."""
    library = BUILD / "lib/libkiln.so"
    needed = subprocess.run(["ldd", library], capture_output=True, text=True, check=True).stdout
    runtimes = re.findall(r"=> (\S+/lib[at]san\.so\S*)", needed)
    return {"LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"} if runtimes else {}
