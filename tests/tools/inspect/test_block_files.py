"""Where blocks are kept, and what happens when those files are shared, damaged or out of reach."""

import json
import shutil

import pytest

from rig import wire
from rig.kiln import wait_until
from rig.sources import write

# An installed reference needs no compile.
SPEC = {"template": "scaled_residual_add", "params": {"dtype": "f16"}, "variant": "reference"}
KEY = "ab" * 32


def failure(kiln, **variables):
    return kiln.spec(SPEC, code=None, **variables).get("reason", {}).get("class")


def block(kiln, **variables):
    key = kiln.spec(SPEC, **variables)["key"]
    kiln.run("block", key, **variables)
    return key


def keys_in(path):
    return {block["key"] for block in json.loads(path.read_text())["blocks"]}


def test_blocks_are_the_users_state_and_hold_in_every_cache(make_kiln, tmp_path):
    one, other = (make_kiln(XDG_STATE_HOME=None, HOME=tmp_path) for _ in range(2))
    key = block(one)
    assert keys_in(tmp_path / ".local/state/kiln/blocks.json") == {key}
    assert failure(other) == "blocked"


@pytest.mark.parametrize("home", [None, "/proc/nobody", "/dev/null"])
def test_a_user_with_no_home_keeps_blocks_in_the_cache(make_kiln, home):
    kiln = make_kiln(XDG_STATE_HOME=None, HOME=home)
    assert {block(kiln)} == keys_in(kiln.cache / "blocks.json")
    assert failure(kiln) == "blocked"


def test_each_client_of_a_daemon_has_the_blocks_that_it_names(kiln, make_kiln):
    key = block(kiln, KILN_BLOCKS="shared.json")
    assert failure(kiln, KILN_BLOCKS="shared.json") == "blocked"
    other = make_kiln()
    assert (failure(other), failure(other, KILN_BLOCKS="shared.json")) == (None, "blocked")
    kiln.run("unblock", key, KILN_BLOCKS="shared.json")
    wait_until(
        lambda: failure(other, KILN_BLOCKS="shared.json") is None, "the other daemon has noticed"
    )
    assert "no folder" in kiln.run("stats", code=2, KILN_BLOCKS="unmounted/blocks.json").stderr


def test_a_block_holds_for_the_caches_clients_that_have_another_home(kiln, tmp_path):
    key = block(kiln)
    for service in ({"XDG_STATE_HOME": tmp_path / "other"}, {"XDG_STATE_HOME": None, "HOME": None}):
        kiln.stop()
        assert failure(kiln, **service) == "blocked"
        assert len(kiln.json("block", "--list", **service)) == 1
    kiln.run("unblock", key, **service)
    assert failure(kiln) is None


def test_blocks_in_the_cache_folder_are_copied_out_of_it(kiln, make_kiln):
    other = make_kiln()
    key = block(other)
    assert failure(kiln) is failure(kiln) is None
    shutil.copy(other.blocks, kiln.cache)
    wait_until(lambda: failure(kiln) == "blocked", "it is read")
    assert keys_in(kiln.blocks) == {key}
    kiln.run("unblock", key)
    kiln.stop()
    assert failure(kiln) is None

    kiln.stop()
    shutil.copy(other.blocks, kiln.cache)
    kiln.stats()
    kiln.stop()
    shutil.rmtree(kiln.cache)
    assert failure(kiln) == "blocked"


def test_two_daemons_on_one_cache_keep_each_others_blocks(make_kiln, tmp_path_factory):
    sockets = tmp_path_factory.mktemp("s")
    first = make_kiln(KILN_SOCKET=sockets / "1")
    second = make_kiln(**first.env | {"KILN_SOCKET": sockets / "2"})
    keys = [f"{number:064x}" for number in range(1, 41)]
    with wire.connect(first) as one, wire.connect(second) as two:
        for key, connection in zip(keys, [one, two] * 20, strict=True):
            command = {"command": "block", "key": key, "force": True}
            connection.socket.sendall(wire.frame(wire.COMMAND, command))
        answers = [connection.receive().fields for connection in [one, two] * 20]
    assert not any("unsaved" in answer for answer in answers)
    assert keys_in(first.blocks) == set(keys)


def test_a_shared_list_keeps_its_link_and_its_mode(kiln, tmp_path):
    shared = write(tmp_path / "shared.json", '{"blocks": []}')
    shared.chmod(0o664)
    kiln.blocks.parent.mkdir(parents=True)
    kiln.blocks.symlink_to(shared)
    assert {block(kiln)} == keys_in(shared)
    assert (kiln.blocks.is_symlink(), shared.stat().st_mode & 0o777) == (True, 0o664)


DAMAGE = {
    "empty": lambda path: path.write_text(""),
    "cut": lambda path: path.write_text('{"blocks": ['),
    "short key": lambda path: path.write_text('{"blocks": [{"key": "3f"}]}'),
    "folder": lambda path: path.mkdir(),
    "dangling link": lambda path: path.symlink_to("unmounted/blocks.json"),
    "link to itself": lambda path: path.symlink_to(path),
}


@pytest.mark.parametrize("is_in_cache", [False, True])
def test_a_list_that_cannot_be_read_lifts_nothing_in_silence(kiln, is_in_cache):
    path = kiln.cache / "blocks.json" if is_in_cache else kiln.blocks
    path.parent.mkdir(parents=True)
    for name, damage in DAMAGE.items():
        kiln.stop()
        damage(path)
        before = path.lstat()
        assert str(path) in kiln.spec(SPEC, code=3)["reason"]["message"], name
        kiln.run("block", KEY, "--force", code=3)
        kiln.run("block", "--list", code=3)
        assert (path.lstat().st_ino, path.lstat().st_size) == (before.st_ino, before.st_size)
        path.rmdir() if name == "folder" else path.unlink()
        assert failure(kiln) is None


def test_a_link_to_the_folder_may_not_dangle_either(kiln):
    assert failure(kiln) is None
    kiln.blocks.parents[1].symlink_to("unmounted")
    wait_until(lambda: failure(kiln) == "io_error", "the daemon has noticed")


def test_a_block_that_cannot_be_saved_holds_and_says_so(kiln):
    key = kiln.spec(SPEC)["key"]
    kiln.blocks.with_suffix(".json.lock").mkdir(parents=True)
    assert "only until the daemon stops" in kiln.run("block", key, code=3).stderr
    assert "kiln stop" in kiln.run("stats", code=2, KILN_REMOTE="redis://127.0.0.1:1").stderr
    assert failure(kiln) == "blocked"
    kiln.run("unblock", key)
    assert failure(kiln) is None


def test_a_block_that_cannot_be_registered_holds_for_other_clients_and_says_so(kiln, tmp_path):
    key = kiln.spec(SPEC)["key"]
    (kiln.cache / "blocks.json.files").symlink_to("unmounted/files")
    assert "other clients" in kiln.run("block", key, code=3).stderr
    assert keys_in(kiln.blocks) == {key}
    assert failure(kiln, XDG_STATE_HOME=tmp_path / "other") == "blocked"
