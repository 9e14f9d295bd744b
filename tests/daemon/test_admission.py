"""A client's setting is followed, or the client is refused. So is a cache that is not its own."""

import os

import pytest

from rig import wire
from rig.kiln import is_running, wait_until
from rig.sources import kernel, reason
from rig.toolchain import copy_toolchain

pytestmark = pytest.mark.seeded("pch")

NOBODY = 65534


def test_a_daemon_of_another_cache_refuses_the_client(make_kiln, tmp_path, tmp_path_factory):
    kiln = make_kiln(KILN_SOCKET=tmp_path_factory.mktemp("s") / "socket")
    key = kiln.spec({"source": kernel()})["key"]
    refused = kiln.run("compile", "group_norm", "--arch", "gfx942", code=2, KILN_DIR="other")
    assert f"KILN_DIR is {tmp_path}/other, but the daemon" in refused.stderr
    (tmp_path / "link").symlink_to(kiln.cache)
    for folder in (None, "link"):
        assert kiln.spec({"source": kernel()}, KILN_DIR=folder)["cache"] == "hit"
        assert [row["key"] for row in kiln.json("ls", KILN_DIR=folder, HOME=tmp_path)] == [key]


@pytest.mark.parametrize("value", [True, "1", "true"])
def test_a_hello_is_frozen_however_it_says_so(kiln, value):
    with wire.connect(kiln, frozen=value) as connection:
        assert reason(connection.ask({"source": kernel(), "arch": "gfx942"}).fields) == "frozen"


def test_a_hello_that_cannot_be_followed_is_refused(kiln):
    path = wire.socket_of(kiln)
    for hello in (
        {"frozen": "maybe"},
        {"frozen": ["1"]},
        {"bundles": "/kernels.db"},
        {"bundles": ["kernels.db"]},
        {"blocks": "blocks.json"},
        {"force_reference": "all"},
        {"remote": "redis://127.0.0.1:1"},
    ):
        with wire.Connection(path, hello) as connection:
            reply = connection.receive()
            assert (reply.id, reason(reply.fields)) == (wire.CLOSING_ID, "bad_spec"), hello


def test_one_client_can_do_without_precompiled_headers(kiln):
    assert kiln.spec({"source": kernel("one")})["pch"]
    assert "pch" not in kiln.spec({"source": kernel("two")}, KILN_PCH="0")


def test_an_override_of_the_gpus_version_is_named(kiln):
    override = {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}
    assert (
        "HSA_OVERRIDE_GFX_VERSION is '11.0.0'"
        in kiln.spec({"source": kernel()}, **override)["notice"]
    )
    doctor = kiln.run("doctor", **override)
    assert "HSA_OVERRIDE_GFX_VERSION is '11.0.0'" in doctor.stdout + doctor.stderr
    assert "notice" not in kiln.spec({"source": kernel()})


@pytest.mark.seeded("toolchain")
def test_a_miss_that_is_due_to_the_toolchain_says_so(kiln, tmp_path):
    with open(copy_toolchain(kiln, tmp_path / "rocm"), "ab") as library:
        library.write(b"a later build")
    kiln.spec({"source": kernel()})
    missed = kiln.spec({"source": kernel()}, KILN_ROCM=tmp_path / "rocm")
    assert "because of the toolchain" in missed["notice"]
    assert str(tmp_path / "rocm") in missed["notice"]
    assert "notice" not in kiln.spec({"source": kernel()}, KILN_ROCM=tmp_path / "rocm")
    assert "notice" not in kiln.spec({"source": kernel("fresh")}, KILN_ROCM=tmp_path / "rocm")


def check_refused(kiln, words):
    for command in (["compile", "group_norm", "--arch", "gfx942"], ["export", "out.db"]):
        refused = kiln.run(*command, code=None)
        assert (refused.returncode in (2, 3), words in refused.stderr) == (True, True), refused


@pytest.mark.parametrize(("name", "mode"), [(".", 0o777), (".", 0o775), ("cache.db", 0o666)])
def test_a_cache_that_others_can_write_is_refused(kiln, name, mode):
    kiln.cache.chmod(0o755)
    pid = kiln.stats()["pid"]
    (kiln.cache / name).chmod(mode)
    wait_until(lambda: not is_running(pid), "the daemon has left")
    check_refused(kiln, "other users can write")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("name", [".", "cache.db", "pch"])
def test_a_cache_that_another_user_owns_is_refused(kiln, name):
    os.chown(kiln.cache / name, NOBODY, NOBODY)
    check_refused(kiln, f"belongs to user {NOBODY}")


@pytest.mark.seeded(None)
def test_an_empty_volume_is_made_private(kiln):
    kiln.cache.mkdir()
    kiln.cache.chmod(0o777)
    kiln.stats()
    assert kiln.cache.stat().st_mode & 0o777 == 0o755
