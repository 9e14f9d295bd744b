"""The tests of one file share a daemon, which needs to hash the compiler only once."""

import pytest

from rig.cc import Project
from rig.kiln import Kiln


@pytest.fixture(scope="module")
def module_kiln(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cc")
    kiln = Kiln(folder / "cache", folder, getattr(request.module, "VARIABLES", {"KILN_PCH": "0"}))
    yield kiln
    kiln.close()


@pytest.fixture
def project(module_kiln, tmp_path):
    return Project(module_kiln, tmp_path)
