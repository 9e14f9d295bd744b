"""Servers, and daemons that use them."""

import os

import pytest

from rig.fleet import PATIENT
from rig.servers import Minio, Nginx, Redis


@pytest.fixture(autouse=True)
def own_servers_only(monkeypatch):
    """Whoever runs the tests may have credentials, an endpoint or a proxy set."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def serve(tmp_path):
    """Starts a server of a kind."""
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
    return lambda server, **variables: make_kiln(**{**PATIENT, **server.variables, **variables})
