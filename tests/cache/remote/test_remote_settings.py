"""Mistakes in naming a remote, and what the daemon is told of one."""

import socket
from pathlib import Path

import pytest

from rig.fleet import kernel
from rig.wire import HEADER

pytestmark = pytest.mark.seeded("pch")

MISTAKES = [
    ({"KILN_REMOTE": "HOST"}, "expected SCHEME://"),
    ({"KILN_REMOTE": "memcached://ci:hush@HOST"}, "expected redis://"),
    ({"KILN_REMOTE": "redis://ci:hush/hush@HOST"}, "percent-encoded"),
    ({"KILN_REMOTE": "http://HOST/?token=hush@hush"}, "percent-encoded"),
    ({"KILN_REMOTE": "redis://HOST/kernels"}, "a database's number"),
    ({"KILN_REMOTE": "s3://kernels"}, "needs AWS_ENDPOINT_URL"),
    ({"KILN_REMOTE": "s3://ci:hush@kernels"}, "expected s3://BUCKET"),
    (
        {"KILN_REMOTE": "s3://k", "AWS_ENDPOINT_URL": "http://HOST", "AWS_ACCESS_KEY_ID": "hush"},
        "set both",
    ),
    ({"KILN_REMOTE_SECRET_FILE": "absent"}, "KILN_REMOTE_SECRET_FILE: cannot"),
    ({"KILN_REMOTE_SECRET_FILE": "empty"}, "expected one line"),
    ({"KILN_REMOTE_SECRET_FILE": "utf-16"}, "UTF-8"),
    ({"KILN_REMOTE_SECRET_FILE": "empty", "KILN_REMOTE_SECRET": "hush"}, "not both"),
    ({"KILN_REMOTE_PASSWORD": "hush\r\nHeader: hush"}, "expected one line"),
    ({"KILN_REMOTE_CA_FILE": "absent"}, "KILN_REMOTE_CA_FILE: cannot read"),
    ({"KILN_REMOTE_TIMEOUT_MS": "2s"}, "expected milliseconds"),
]


def test_a_mistake_is_named_and_the_remote_is_not_used(redis, node, tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "utf-16").write_text("hush", encoding="utf-16")
    kiln = node(redis)
    kiln.spec(kernel(), KILN_REMOTE=None)
    redis.ask("CONFIG", "RESETSTAT")
    for mistake, words in MISTAKES:
        kiln.stop()
        variables = {name: text.replace("HOST", redis.address) for name, text in mistake.items()}
        result = kiln.spec(kernel(), **variables)
        assert result["status"] == "ok"
        assert words in result["notice"]
        doctor = kiln.run("doctor", code=3, KILN_ROCM="none", **variables)
        assert "misconfigured" in doctor.stdout
        assert "hush" not in doctor.stdout + doctor.stderr + kiln.log()
    assert b"total_connections_received:1\r" in redis.ask("INFO", "stats")


def test_credentials_do_not_travel_to_the_daemon(kiln, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "socket")
    with socket.create_server(path, family=socket.AF_UNIX) as listener:
        client = kiln.start(
            "doctor",
            KILN_SOCKET=path,
            KILN_AUTOSTART="0",
            KILN_REMOTE="redis://hush:hush@127.0.0.1:1/2",
            KILN_REMOTE_SECRET="hush",
            KILN_REMOTE_PASSWORD="hush",
        )
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            hello = stream.read(HEADER.unpack(stream.read(HEADER.size))[-2])
            client.kill()
            client.communicate()
    assert b'"redis://127.0.0.1:1/2"' in hello
    assert b"hush" not in hello


@pytest.mark.parametrize("has_remote", [False, True])
def test_libcurl_is_loaded_only_for_a_remote(redis, node, has_remote):
    kiln = node(redis) if has_remote else node(redis, KILN_REMOTE=None)
    stats = kiln.stats()
    assert (stats["remote"] is not None) == has_remote
    assert ("libcurl.so" in Path(f"/proc/{stats['pid']}/maps").read_text()) == has_remote
