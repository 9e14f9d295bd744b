"""Clients of one cache whose settings for the remote differ."""

import json
import os
import subprocess

import pytest

from rig import wire
from rig.fleet import connect, flush, forge, kernel, publish
from rig.kiln import KILND
from rig.servers import Nginx
from rig.sources import write

pytestmark = pytest.mark.seeded("pch")

SIGNED = {"KILN_REMOTE_SECRET": "hush"}


def test_a_client_with_no_remote_neither_uploads_nor_fetches(redis, node, tmp_path):
    publish(node(redis), kernel(1))
    names = redis.names()
    kiln = node(redis)
    pid = kiln.stats()["pid"]
    manifest = {"arch": ["gfx942"], "kernels": [{"source": kernel(2)["source"]}]}
    write(tmp_path / "kernels.json", json.dumps(manifest))
    assert kiln.spec(kernel(1), KILN_REMOTE=None)["cache"] == "miss"
    assert kiln.spec(kernel(2), KILN_REMOTE=None)["cache"] == "miss"
    kiln.run("prebuild", "kernels.json", KILN_REMOTE=None)
    assert (flush(kiln)["round_trips"], kiln.stats()["pid"]) == (0, pid)
    assert sorted(redis.names()) == sorted(names)


def test_a_daemon_in_the_foreground_gives_its_remote_to_every_client(redis, node):
    kiln = node(redis)
    with subprocess.Popen([KILND], env=kiln.environment(), stderr=subprocess.PIPE) as daemon:
        assert b" serves " in daemon.stderr.readline()
        kiln.spec(kernel(), KILN_REMOTE=None)
        for name, value in [
            *(("KILN_REMOTE_READ_ONLY", text) for text in ("1", "")),
            *(("KILN_REMOTE_SECRET", text) for text in ("hush", "")),
        ]:
            assert f"{name} is not that of" in kiln.run("stats", code=2, **{name: value}).stderr
        kiln.stop()
    assert len(redis.names("entry")) == 1


def test_a_client_with_another_remote_gets_a_daemon_that_has_it(redis, node):
    kiln = node(redis)
    kiln.json("stats", KILN_REMOTE=None)
    assert "notice" not in publish(kiln, kernel())
    pid = kiln.stats()["pid"]
    assert kiln.json("stats", KILN_REMOTE=f"redis://:hush@{redis.address}/")["pid"] == pid
    wishes = {"url": ("KILN_REMOTE", f"redis://{redis.address}/1")}
    wishes |= {
        "signed": ("KILN_REMOTE_SECRET", "hush"),
        "read_only": ("KILN_REMOTE_READ_ONLY", "1"),
    }
    for field, (name, value) in wishes.items():
        assert kiln.json("stats", **{name: value})["remote"][field] in (value, True)
        assert kiln.stats()["remote"][field] not in (value, True)


def test_it_is_refused_while_other_clients_use_the_daemons_remote(redis, node):
    kiln = node(redis)
    with connect(kiln) as connection:
        connection.socket.sendall(wire.frame(wire.COMMAND, {"command": "stats"}))
        pid = connection.receive().fields["pid"]
        refused = kiln.run("compile", "group_norm", "--arch", "gfx942", code=2, **SIGNED).stderr
        assert "KILN_REMOTE_SECRET is not that of the running daemon" in refused
        assert kiln.stats()["pid"] == pid


@pytest.mark.parametrize("earlier", [None, "an old secret"])
@pytest.mark.parametrize("remote", [{}, {"KILN_REMOTE": None}], ids=["remote", "no remote"])
def test_a_client_with_a_secret_gets_nothing_that_came_without_it(redis, node, earlier, remote):
    publish(node(redis, KILN_REMOTE_SECRET=earlier), kernel())
    kiln = node(redis, KILN_REMOTE_SECRET=earlier)
    assert [kiln.spec(kernel())["cache"] for _ in range(2)] == ["remote", "hit"]
    assert kiln.spec(kernel(), code=1, KILN_FROZEN="1", **SIGNED, **remote)["key"] is None
    assert [kiln.spec(kernel(), **SIGNED, **remote)["cache"] for _ in range(2)] == ["miss", "hit"]


def test_what_came_signed_stays_a_hit(redis, node):
    publish(node(redis, **SIGNED), kernel())
    kiln = node(redis, **SIGNED)
    assert kiln.spec(kernel())["cache"] == "remote"
    kiln.stop()
    assert kiln.spec(kernel(), KILN_REMOTE=None)["cache"] == "hit"


def test_a_prebuild_signs_only_what_it_can_vouch_for(redis, node, tmp_path):
    publish(node(redis), kernel())
    kiln = node(redis)
    assert kiln.spec(kernel())["cache"] == "remote"
    manifest = {"arch": ["gfx942"], "kernels": [{"source": kernel()["source"]}]}
    write(tmp_path / "kernels.json", json.dumps(manifest))
    assert "left out: 1" in kiln.run("export", "kernels.db", code=2, **SIGNED).stderr
    kiln.run("prebuild", "kernels.json", **SIGNED)
    assert kiln.json("stats", **SIGNED)["compiles"] == 1
    assert node(redis, **SIGNED).spec(kernel())["cache"] == "remote"


def test_a_bundle_gets_the_copy_that_the_client_trusts(redis, node, tmp_path):
    spec = {"source": kernel()["source"]}
    write(tmp_path / "kernels.json", json.dumps({"arch": ["gfx942"], "kernels": [spec]}))
    node(redis).run("prebuild", "kernels.json", "-o", "trusted.db")
    [name] = redis.names("entry")
    redis.write(name, forge(redis.read(name), lambda entry: entry[:-1] + b"\xff"))
    kiln = node(redis)
    assert kiln.spec(spec)["cache"] == "remote"
    signed = SIGNED | {"KILN_REMOTE": None, "KILN_BUNDLES": "trusted.db"}
    kiln.run("prebuild", "kernels.json", "-o", "out.db", **signed)
    assert (tmp_path / "out.db").read_bytes() == (tmp_path / "trusted.db").read_bytes()


def test_secrets_that_come_through_a_pipe_are_told_apart(redis, node, tmp_path):
    publish(node(redis, **SIGNED), kernel())
    os.mkfifo(tmp_path / "pipe")
    kiln = node(redis, KILN_REMOTE_SECRET_FILE=tmp_path / "pipe", KILN_FROZEN="1")
    for secret, status in [("hush", "ok"), ("another", "error")]:
        with subprocess.Popen(["sh", "-c", f"echo {secret} >pipe"], cwd=tmp_path):
            assert kiln.spec(kernel(), code=None)["status"] == status
        kiln.stop()


def test_a_secret_that_the_client_cannot_read_is_not_the_running_daemons(redis, node, tmp_path):
    kiln = node(redis, **SIGNED)
    os.mkfifo(tmp_path / "pipe")
    unread = {"KILN_REMOTE_SECRET": None, "KILN_REMOTE_SECRET_FILE": tmp_path / "absent"}
    publish(kiln, kernel(1))
    kiln.spec(kernel(2), **unread)
    assert "cannot read" in kiln.json("stats", **unread)["remote"]["problem"]
    assert len(redis.names("entry")) == 1

    kiln = node(redis, **SIGNED, KILN_FROZEN="1")
    kiln.stats()
    unread["KILN_REMOTE_SECRET_FILE"] = tmp_path / "pipe"
    with subprocess.Popen(["sh", "-c", "echo another >pipe"], cwd=tmp_path) as writer:
        status = kiln.spec(kernel(1), code=None, **unread)["status"]
        writer.kill()
    assert status == "error"


def test_what_came_under_a_secret_from_a_pipe_goes_into_bundles(redis, node, tmp_path):
    spec = {"source": kernel()["source"]}
    write(tmp_path / "kernels.json", json.dumps({"arch": ["gfx942"], "kernels": [spec]}))
    node(redis, **SIGNED).run("prebuild", "kernels.json")
    os.mkfifo(tmp_path / "pipe")
    kiln = node(redis, KILN_REMOTE_SECRET_FILE=tmp_path / "pipe")
    with subprocess.Popen(["sh", "-c", "echo hush >pipe"], cwd=tmp_path):
        assert kiln.json("prebuild", "kernels.json", "-o", "a.db")["bundle"]["entries"] == 1
    assert (kiln.json("export", "b.db")["entries"], kiln.stats()["compiles"]) == (1, 0)


def test_a_client_with_another_s3_server_does_not_use_the_first_ones(serve, make_kiln):
    first, second = serve(Nginx), serve(Nginx)
    kiln = make_kiln(KILN_REMOTE="s3://kernels")
    pids = [
        kiln.json("stats", AWS_ENDPOINT_URL=f"http://{server.address}", AWS_REGION=region)["pid"]
        for server, region in [(first, "a"), (first, "a"), (second, "a"), (second, "b")]
    ]
    assert (pids[0] == pids[1], len(set(pids))) == (True, 3)
