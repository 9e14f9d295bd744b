"""Fixtures that give a test a cache and a daemon of its own. The helpers are in tests/rig/."""

import signal

import pytest

from rig.install import make
from rig.kiln import Kiln

# A shell starts background jobs with it ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def make_kiln(tmp_path):
    """Makes any number of caches, each with its daemon. Keywords are environment variables."""
    made = []

    def make_one(**variables):
        made.append(Kiln(tmp_path / f"cache{len(made)}", tmp_path, {"KILN_PCH": "0", **variables}))
        return made[-1]

    yield make_one
    for kiln in made:
        kiln.close()


@pytest.fixture
def kiln(make_kiln):
    """An empty cache, run from tmp_path. It builds no precompiled headers, to spare the cores."""
    return make_kiln()


@pytest.fixture(scope="session")
def shared_kiln(tmp_path_factory):
    """One warm cache with precompiled headers, for tests that count nothing and stop nothing."""
    folder = tmp_path_factory.mktemp("shared")
    kiln = Kiln(folder / "cache", folder, {})
    yield kiln
    kiln.close()


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of this build's `make install`."""
    prefix = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={prefix}")
    yield prefix
    make("uninstall", f"PREFIX={prefix}")
