"""Toolchains that a test may change."""

import os
import shutil


def copy_toolchain(kiln, folder):
    """Fills a folder with links to the real toolchain and a copy of hipRTC. Returns that copy."""
    hiprtc = kiln.json("doctor")["toolchain"]["library"]
    folder.mkdir()
    for library in os.scandir(os.path.dirname(hiprtc)):
        if not library.name.startswith(("libhiprtc.", "ld-linux")):
            (folder / library.name).symlink_to(library.path)
        elif library.name.startswith("ld-linux"):
            shutil.copy(library.path, folder)
    return shutil.copy(hiprtc, folder / "libhiprtc.so")
