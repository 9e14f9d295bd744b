"""The fixtures that give a test its caches and daemons. The helpers are in tests/rig/."""

import fcntl
import os
import signal
from contextlib import contextmanager, suppress

import pytest

from rig import seeds
from rig.install import make
from rig.kiln import BUILD, Kiln

# A shell starts background jobs with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Puts the files that have a slow test first, so that no core is idle at the end of a run."""
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A temporary folder that all the processes of this pytest run share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture
def make_kiln(request, run_folder, tmp_path):
    """Makes any number of caches, each with its daemon. Keywords are environment variables.

    The caches are empty and build no precompiled headers, unless the test is marked `seeded`.
    """
    mark = request.node.get_closest_marker("seeded")
    seed = mark.args[0] if mark else None
    made = []

    def make_one(**variables):
        cache = tmp_path / f"cache{len(made)}"
        if seed:
            seeds.copy_seed(seed, run_folder, cache)
        made.append(Kiln(cache, tmp_path, seeds.VARIABLES[seed] | variables))
        return made[-1]

    yield make_one
    for kiln in made:
        kiln.close()


@pytest.fixture
def kiln(make_kiln):
    """A cache of the test's own. Its commands run in tmp_path."""
    return make_kiln()


@contextmanager
def share_kiln(folder, **variables):
    """Gives all the processes of a run one Kiln.

    Each process holds a shared lock while it may use the daemon, and the last to leave stops it.
    """
    folder.mkdir(exist_ok=True)
    kiln = Kiln(folder / "cache", folder, variables)
    with (folder / "users.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield kiln
        fcntl.flock(lock, fcntl.LOCK_UN)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            kiln.close()


@pytest.fixture(scope="session")
def shared_kiln(run_folder):
    """One warm cache for the whole run, for tests that count nothing and stop nothing."""
    # With a worker to spare, precompiled headers get built even while every test is compiling.
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")) + 1
    with share_kiln(run_folder / "shared", KILN_WORKERS=workers) as kiln:
        yield kiln


@pytest.fixture(scope="session")
def plain_kiln(run_folder):
    """Like shared_kiln, but without precompiled headers.

    A request with a target, options or first includes of its own is quicker here, because
    shared_kiln would go on to build a precompiled header that no other request uses.
    """
    with share_kiln(run_folder / "plain", KILN_PCH="0") as kiln:
        yield kiln


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of this build's `make install`. A fetched toolchain is linked, not copied."""
    prefix = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={prefix}", "WITH_ROCM=no")
    fetched = BUILD / "libexec/kiln/rocm"
    if fetched.exists():
        (prefix / "libexec/kiln/rocm").symlink_to(fetched.resolve())
    return prefix
