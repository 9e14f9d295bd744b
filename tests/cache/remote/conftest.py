"""Servers, and daemons that use them."""

import os

import pytest

from rig.fleet import LONG_LIMITS
from rig.servers import Minio, Nginx, Redis


@pytest.fixture(autouse=True)
def own_servers_only(monkeypatch):
    """Removes any credentials, endpoint or proxy of the person who runs the tests."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def serve(tmp_path):
    """Gives a function that starts a server of a class. The servers stop after the test."""
    started = []

    def start(kind, *arguments, **options):
        started.append(kind(tmp_path / f"server{len(started)}", *arguments, **options).start())
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def redis(serve):
    return serve(Redis)


@pytest.fixture(
    params=[Redis, Nginx, pytest.param(Minio, marks=pytest.mark.s3)], ids=lambda kind: kind.__name__
)
def any_server(serve, request):
    return serve(request.param)


@pytest.fixture
def node(serve, make_kiln):
    """Makes a cache whose daemon uses a server. The daemons stop before the servers do."""
    return lambda server, **variables: make_kiln(**{**LONG_LIMITS, **server.variables, **variables})
