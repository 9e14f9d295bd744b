"""Credentials that are empty or in the wrong place, and client certificates."""

import subprocess

import pytest

from rig.fleet import kernel, probe, publish
from rig.servers import Nginx, Redis, make_certificate

MAY_NOT_BE_EMPTY = [
    *("KILN_REMOTE_SECRET", "KILN_REMOTE_SECRET_FILE"),
    *("KILN_REMOTE_PASSWORD", "KILN_REMOTE_PASSWORD_FILE"),
    *("KILN_REMOTE_CA_FILE", "KILN_REMOTE_CERT_FILE", "KILN_REMOTE_KEY_FILE"),
    *("KILN_REMOTE_READ_ONLY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY_FILE"),
]


def as_s3(server):
    return {"KILN_REMOTE": "s3://kernels", "AWS_ENDPOINT_URL": f"http://{server.address}"}


@pytest.mark.seeded("pch")
def test_an_empty_secret_never_means_unsigned(redis, node):
    publish(node(redis), kernel())
    kiln = node(redis)
    for secret in {"KILN_REMOTE_SECRET": ""}, {"KILN_REMOTE_SECRET_FILE": ""}:
        kiln.stop()
        done = kiln.spec(kernel(), code=None, KILN_FROZEN="1", **secret)
        assert done["status"] != "ok"
        assert "is set but empty" in str(done)


def test_no_setting_is_weakened_by_being_empty(serve, node):
    server = serve(Nginx)
    kiln = node(server, **as_s3(server))
    for name, value in [*((name, "") for name in MAY_NOT_BE_EMPTY), ("KILN_REMOTE_SECRET", " \n")]:
        remote = probe(kiln, **{name: value})
        assert remote["state"] == "misconfigured"
        assert remote["problem"].startswith(name)
    assert (server.folder / "access.log").read_text() == ""

    # An empty variable does no harm beside the one that holds the value, nor does an empty token.
    harmless = {
        "KILN_REMOTE_SECRET": "hush",
        "KILN_REMOTE_SECRET_FILE": "",
        "AWS_SESSION_TOKEN": "",
    }
    remote = probe(kiln, **harmless)
    assert (remote["state"], remote["signed"]) == ("ok", True)


def test_a_redis_user_with_no_password_does_not_become_the_default_user(redis, node):
    kiln = node(redis, KILN_REMOTE=f"redis://ci@{redis.address}")
    redis.ask("ACL", "SETUSER", "ci", "on", ">hush", "~*", "+get")
    assert "WRONGPASS" in probe(kiln)["problem"]
    redis.ask("ACL", "SETUSER", "ci", "nopass")
    assert probe(kiln)["state"] == "ok"


def test_a_credential_in_the_wrong_place_is_not_shown(serve, node):
    """tests/client/test_url.c has many more ways to write one."""
    server = serve(Nginx)
    kiln = node(server)
    for mistake in (
        {"KILN_REMOTE": f"{server.address},password=hush"},
        {"KILN_REMOTE": f"redis://{server.address},password=hush"},
        {"KILN_REMOTE": f"redis://{server.address}/hush"},
        {"KILN_REMOTE": f"http://{server.address}/kernels;token=hush"},
        {**as_s3(server), "AWS_ENDPOINT_URL": f"http://{server.address}/ key=hush"},
        {**as_s3(server), "AWS_REGION": "us-east-1,key=hush"},
        {"KILN_REMOTE_SECRET_FILE": "hush"},
        {"KILN_REMOTE_KEY_FILE": "-----BEGIN PRIVATE KEY-----\nhush"},
    ):
        assert probe(kiln, **mistake)["state"] == "misconfigured"

    assert probe(kiln, KILN_REMOTE=f"http://{server.address}/token/hush")["state"] == "ok"
    assert "GET /token/hush/kiln1-" in (server.folder / "access.log").read_text()


@pytest.fixture
def identity(tmp_path):
    """The variables that give a client a certificate, which is its own authority."""
    certificate, key = make_certificate(tmp_path, "127.0.0.2")
    return {"KILN_REMOTE_CERT_FILE": certificate, "KILN_REMOTE_KEY_FILE": key}


@pytest.fixture
def demanding(serve, tmp_path, identity):
    """Gives a function that starts a server which admits only the client with `identity`."""

    def start(kind, *options):
        own = make_certificate(tmp_path)
        authority = identity["KILN_REMOTE_CERT_FILE"]
        server = serve(kind, *options, certificate=own, client_authority=authority)
        server.variables["KILN_REMOTE_CA_FILE"] = own[0]
        return server

    return start


@pytest.mark.seeded("pch")
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Redis, []),
        (Nginx, []),
        pytest.param(Redis, ["--tls-protocols", "TLSv1.2"], marks=pytest.mark.matrix),
    ],
)
def test_a_client_certificate_is_sent(demanding, node, identity, tmp_path, kind, options):
    server = demanding(kind, *options)
    publish(node(server, **identity), kernel())
    both = tmp_path / "both.pem"
    both.write_text("".join(path.read_text() for path in identity.values()))
    assert node(server, KILN_REMOTE_CERT_FILE=both.name).spec(kernel())["cache"] == "remote"

    kiln = node(server)
    assert "wants a client certificate, set KILN_REMOTE_CERT_FILE" in probe(kiln)["problem"]
    stranger = dict(zip(identity, make_certificate(tmp_path, "127.0.0.3"), strict=True))
    assert "check that it trusts the client certificate" in probe(kiln, **stranger)["problem"]


def test_a_client_certificate_that_cannot_be_used(demanding, node, identity, tmp_path):
    server = demanding(Redis)
    kiln = node(server, **identity)
    lock = ["openssl", "pkey", "-aes128", "-passout", "pass:hush", "-out", tmp_path / "locked"]
    subprocess.run([*lock, "-in", identity["KILN_REMOTE_KEY_FILE"]], check=True)
    for mistake, words in (
        ({"KILN_REMOTE_CERT_FILE": None}, "needs KILN_REMOTE_CERT_FILE"),
        ({"KILN_REMOTE": f"redis://{server.address}"}, "needs a server with TLS"),
        ({"KILN_REMOTE_KEY_FILE": None}, "a certificate and its key"),
        ({"KILN_REMOTE_KEY_FILE": "127.0.0.1.key"}, "a certificate and its key"),
        ({"KILN_REMOTE_KEY_FILE": "locked"}, "no passphrase"),
    ):
        assert words in probe(kiln, **mistake)["problem"]
