"""Entries that were tampered with, signatures, credentials and TLS."""

import base64
import hashlib
import hmac

import pytest

from rig.fleet import flush, forge, kernel, publish
from rig.servers import Minio, Nginx, Redis, make_certificate

pytestmark = pytest.mark.seeded("pch")

SIGNED = {"KILN_REMOTE_SECRET": "a shared secret, hush"}


def check_refused_and_rebuilt(server, node, built, **variables):
    reader = node(server, **variables)
    assert publish(reader, kernel())["key"] == built["key"]
    assert reader.stats()["remote"]["refused"] > 0
    assert "refused kiln1-" in reader.log()
    assert node(server, **variables).spec(kernel())["cache"] == "remote"


@pytest.mark.seeded("toolchain")
@pytest.mark.parametrize("server_kind", [Redis, pytest.param(Nginx, marks=pytest.mark.matrix)])
@pytest.mark.parametrize("kind", ["index", "entry", "system"])
def test_a_flipped_bit_is_refused_and_rebuilt(serve, node, server_kind, kind):
    server = serve(server_kind)
    built = publish(node(server), kernel())
    [name] = server.names(kind)
    value = server.read(name)
    server.write(name, value[:-3] + bytes([value[-3] ^ 1]) + value[-2:])
    check_refused_and_rebuilt(server, node, built)


@pytest.mark.parametrize("variables", [{}, SIGNED], ids=["unsigned", "signed"])
def test_an_entry_under_the_name_of_another_is_refused(redis, node, variables):
    writer = node(redis, **variables)
    built, other = publish(writer, kernel()), publish(writer, kernel(1))
    redis.write(f"kiln1-entry-{built['key']}", redis.read(f"kiln1-entry-{other['key']}"))
    check_refused_and_rebuilt(redis, node, built, **variables)


FORGERIES = {
    "target": (lambda entry: entry.replace(b'"gfx942"', b'"gfx90a"'), {}),
    "files": (lambda entry: entry.replace(b'"files":{', b'"files":{"a":"%s"' % (b"0" * 64)), {}),
    "no object": (lambda entry: entry[: entry.index(b"\0") + 1], {}),
    "kind": (lambda entry: entry.replace(b'"kind":"kernel"', b'"kind":"pch"'), {}),
    "object": (lambda entry: entry[:-1] + b"\xff", SIGNED),
}


@pytest.mark.parametrize(("edit", "variables"), FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_with_a_correct_digest_is_refused(redis, node, edit, variables):
    built = publish(node(redis, **variables), kernel())
    [name] = redis.names("entry")
    redis.write(name, forge(redis.read(name), edit))
    check_refused_and_rebuilt(redis, node, built, **variables)


@pytest.mark.parametrize("secret", [None, "another secret"])
def test_only_what_is_signed_with_the_secret_is_taken(redis, node, secret):
    built = publish(node(redis, KILN_REMOTE_SECRET=secret), kernel())
    check_refused_and_rebuilt(redis, node, built, **SIGNED)


def test_the_signature_is_as_documented(redis, node):
    publish(node(redis, **SIGNED), kernel())
    assert len(redis.names()) == 3
    for name in redis.names():
        value = redis.read(name)
        claim = f"{name} {hashlib.sha256(value[32:]).hexdigest()}".encode()
        assert value[:32] == hmac.digest(SIGNED["KILN_REMOTE_SECRET"].encode(), claim, "sha256")


def test_a_secret_is_the_same_in_a_file_as_an_editor_saves_it(redis, node, tmp_path):
    publish(node(redis, **SIGNED), kernel())
    (tmp_path / "secret").write_text(f"\ufeff{SIGNED['KILN_REMOTE_SECRET']}\r\n", encoding="utf-8")
    reader = node(redis, KILN_REMOTE_SECRET_FILE="secret")
    assert reader.spec(kernel())["cache"] == "remote"
    assert reader.stats()["remote"]["signed"]


def check_credentials(node, server, right, wrong, message):
    """Checks good and bad credentials. Each holds the word 'hush', which no output may show."""
    admitted, rejected = node(server, **right, **SIGNED), node(server, **wrong, **SIGNED)
    publish(admitted, kernel())
    assert rejected.spec(kernel())["cache"] == "miss"
    assert message in flush(rejected)["problem"]
    for kiln in admitted, rejected:
        said = [kiln.run(*words.split(), code=None) for words in ("doctor", "stats --json")]
        assert "hush" not in kiln.log() + "".join(each.stdout + each.stderr for each in said)


def test_redis_with_a_password_in_the_url(serve, node):
    server = serve(Redis, "--requirepass", "p@ss/hush")
    right = {"KILN_REMOTE": f"redis://:p%40ss%2Fhush@{server.address}"}
    wrong = {"KILN_REMOTE": f"redis://:hush@{server.address}"}
    check_credentials(node, server, right, wrong, "refuses the credentials")


def test_redis_with_a_user_a_database_and_a_password_in_a_file(redis, node, tmp_path):
    redis.ask("ACL", "SETUSER", "ci", "on", ">hush", "~kiln1-*", *["+get", "+set", "+select"])
    redis.ask("ACL", "SETUSER", "ci", *["+eval", "+pexpire", "+del"])
    (tmp_path / "password").write_text("hush\n")
    url = {"KILN_REMOTE": f"redis://ci@{redis.address}/3"}
    right = {**url, "KILN_REMOTE_PASSWORD_FILE": "password"}
    check_credentials(node, redis, right, {**url, "KILN_REMOTE_PASSWORD": "hush!"}, "WRONGPASS")
    assert (redis.ask("DBSIZE"), redis.ask("-n", 3, "DBSIZE")) == (b"0", b"3")


def test_a_redis_that_repeats_the_password_is_not_quoted(serve, node):
    kiln = node(serve(Redis, "--rename-command", "AUTH", ""), KILN_REMOTE_PASSWORD="hush")
    assert "refuses the credentials" in kiln.run("doctor", code=3).stderr
    assert "hush" not in kiln.log()


@pytest.mark.parametrize(
    ("user", "header"),
    [("", "Bearer hush"), ("ci@", "Basic " + base64.b64encode(b"ci:hush").decode())],
)
def test_http_with_a_token_or_a_password(serve, node, user, header):
    server = serve(
        Nginx, f'dav_methods PUT; if ($http_authorization != "{header}") {{return 401;}}'
    )
    url = {"KILN_REMOTE": f"http://{user}{server.address}/kernels/"}
    right, wrong = ({**url, "KILN_REMOTE_PASSWORD": word} for word in ("hush", "hush!"))
    check_credentials(node, server, right, wrong, "HTTP 401")


@pytest.mark.s3
def test_s3_checks_the_signature_of_a_request(serve, node):
    check_credentials(node, serve(Minio), {}, {"AWS_SECRET_ACCESS_KEY": "hush"}, "HTTP 403")


@pytest.mark.parametrize("kind", [Redis, Nginx])
def test_tls_is_verified(serve, node, tmp_path, kind):
    certificate, of_another_host = (
        make_certificate(tmp_path),
        make_certificate(tmp_path, "127.0.0.2"),
    )
    server = serve(kind, certificate=certificate)
    publish(node(server, KILN_REMOTE_CA_FILE=certificate[0].name), kernel())
    assert node(server, KILN_REMOTE_CA_FILE=certificate[0]).spec(kernel())["cache"] == "remote"

    impostor = serve(kind, certificate=of_another_host)
    for kiln in node(server), node(impostor, KILN_REMOTE_CA_FILE=of_another_host[0]):
        assert kiln.spec(kernel(), code=1, KILN_FROZEN="1")["cache"] == "miss"
        assert "certificate is not trusted" in kiln.stats()["remote"]["problem"]
