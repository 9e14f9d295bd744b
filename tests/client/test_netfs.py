"""A cache folder on a network file system. Mounting one takes root, so statfs() is made to lie."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rig.fleet import kernel


@pytest.fixture
def pretend_nfs(tmp_path):
    """Gives a function from a folder to the variables under which it seems to be on NFS."""
    library = tmp_path / "pretend_nfs.so"
    source = Path(__file__).with_name("pretend_nfs.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    return lambda folder: {
        "LD_PRELOAD": library,
        "PRETEND_NFS": folder,
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }


def test_a_local_folder_stands_in(make_kiln, pretend_nfs, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    kiln = make_kiln(KILN_DIR=home / ".cache/kiln", **pretend_nfs(home))
    result = kiln.spec(kernel())
    stand_in = Path(kiln.json("doctor")["cache"])
    assert "on NFS" in result["notice"]
    assert str(stand_in) in result["notice"]

    kiln.stop()
    assert result["key"][:8] in kiln.run("ls").stdout
    assert kiln.spec(kernel())["cache"] == "hit"
    kiln.stop()
    assert list(home.iterdir()) == []
    shutil.rmtree(stand_in)


def test_with_no_local_folder_it_is_refused_with_advice(kiln, pretend_nfs):
    stderr = kiln.run("stats", code=3, **pretend_nfs("/")).stderr
    assert "is on NFS" in stderr
    assert "set KILN_DIR to a local disk" in stderr
    assert not kiln.cache.exists()
