"""Blocks and `kiln why`, with a remote tier."""

import json

import pytest

from rig.fleet import kernel, publish

pytestmark = pytest.mark.seeded("pch")


def test_a_block_overrides_the_remote(redis, node):
    key = publish(node(redis), kernel())["key"]
    server = node(redis)
    server.run("block", key, "--force")
    assert server.spec(kernel(), code=1)["reason"]["class"] == "blocked"
    server.run("unblock", key)
    assert server.spec(kernel())["key"] == key
    assert server.stats()["compiles"] == 0


def test_why_does_not_ask_the_remote_or_promise_a_frozen_server_a_compile(redis, node):
    publish(node(redis), kernel())
    answer = node(redis).json("why", "--spec", "-", stdin=json.dumps(kernel()), KILN_FROZEN=1)
    assert (answer["misses"], answer["compiles"]) == (True, False)
    assert answer["rungs"][0]["reason"]["class"] == "frozen"
