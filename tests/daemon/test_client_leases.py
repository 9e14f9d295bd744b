"""A client that runs its own compiler gets a lease, and hands in the outcome."""

import os
import signal
from contextlib import ExitStack

import pytest

from rig import fleet, wire
from rig.kiln import wait_until
from rig.servers import Redis

OUTCOME = {"code": b"some code".hex(), "metadata": "{}", "compile_ms": 7}
FAILURE = {"class": "ptx_on_amd", "message": "it is PTX", "file": "k.py", "line": 3}


def spec(outcome=None, ir="one", **more):
    fields = {"name": "k", "inputs": {"version": "3.6.0", "ir": ir}}
    return {"triton": fields | ({"outcome": outcome} if outcome else {}), "arch": "gfx942", **more}


@pytest.fixture
def connect(kiln):
    """Opens connections, which close after the test."""
    path = wire.socket_of(kiln)
    with ExitStack() as stack:
        yield lambda **hello: stack.enter_context(wire.Connection(path, hello))


def take_lease(connection, **more):
    assert connection.ask(spec(**more)).fields["lease"]
    return connection


def wait_behind(kiln, connection):
    def count_waiters():
        return sum(job["waiters"] for job in kiln.stats()["compiling"])

    before = count_waiters()
    connection.send(spec())
    wait_until(lambda: count_waiters() == before + 1, "the request waits for the holder")
    return connection


def test_one_client_compiles_and_the_others_get_its_entry(kiln, connect):
    holder = take_lease(connect())
    waiters = [wait_behind(kiln, connect()) for _ in range(3)]
    assert [job["name"] for job in kiln.stats()["compiling"]] == ["k"]
    assert holder.ask(spec(OUTCOME)).fields["cache"] == "miss"
    for waiter in waiters:
        reply = waiter.receive()
        assert (reply.data, reply.fields["parts"]) == (b"some code", {"metadata": "{}"})
    assert connect().ask(spec()).fields["cache"] == "hit"
    stats = kiln.stats()
    assert (stats["requests"], stats["compiles"], stats["compile_ms"]) == (5, 1, 7)
    assert (stats["errors"], stats["workers"], stats["compiling"]) == (0, 0, [])


def test_a_lease_passes_on_and_after_two_are_lost_everyone_has_one(kiln, connect):
    first = take_lease(connect())
    second = wait_behind(kiln, connect())
    first.close()
    assert second.receive().fields["lease"]
    rest = [wait_behind(kiln, connect()) for _ in range(2)]
    second.close()
    assert [each.receive().fields["lease"] for each in rest] == [True, True]


def test_a_stuck_holder_loses_its_lease_and_may_still_hand_in(connect):
    stuck = take_lease(connect(), timeout_ms=300)
    take_lease(connect(), timeout_ms=300)
    assert stuck.ask(spec(OUTCOME)).data == b"some code"


def test_a_holder_that_is_suspended_loses_its_lease_at_once(connect):
    if (holder := os.fork()) == 0:
        try:
            take_lease(connect(), timeout_ms=3_600_000)
            os.kill(os.getpid(), signal.SIGSTOP)
        finally:
            os._exit(0)
    assert os.WIFSTOPPED(os.waitpid(holder, os.WUNTRACED)[1])
    try:
        take_lease(connect())
    finally:
        os.kill(holder, signal.SIGKILL)
        os.waitpid(holder, 0)


def test_a_daemon_stops_under_a_lease_and_the_next_takes_the_outcome(kiln, connect):
    holder = take_lease(connect())
    waiter = wait_behind(kiln, connect())
    kiln.stop()
    assert (holder.receive(), waiter.receive()) == (None, None)
    assert kiln.spec(spec(OUTCOME))["cache"] == "miss"
    assert kiln.spec(spec())["cache"] == "hit"


def test_a_failure_is_remembered_and_a_later_outcome_does_not_replace_an_entry(kiln):
    kiln.spec(spec({"reason": FAILURE, "metadata": "{}"}), code=1)
    kiln.stop()
    result = kiln.spec(spec(OUTCOME), code=1)
    assert (result["cache"], result["reason"]) == ("hit", FAILURE)


def test_a_client_in_another_container_gets_entries_but_adds_none(connect):
    foreign = connect(file_view="another container")
    for request in (spec(), spec(OUTCOME)):
        fields = foreign.ask(request).fields
        assert (fields["reason"]["class"], fields.get("lease")) == ("forbidden", None)
    connect().ask(spec(OUTCOME))
    assert foreign.ask(spec()).data == b"some code"


def test_a_frozen_client_gets_no_lease_and_adds_nothing(kiln, connect):
    frozen = connect(frozen=True)
    for request in (spec(), spec(OUTCOME)):
        assert frozen.ask(request).fields["reason"]["class"] == "frozen"
    assert kiln.stats()["entries"] == 0


def test_a_bad_spec_is_refused_by_name(connect):
    connection = connect()
    for request, words in [
        ({"triton": True, "arch": "gfx942"}, "triton"),
        ({"triton": {"name": "k"}, "arch": "gfx942"}, "'version' is missing"),
        (spec(wait_ms=1), "wait_ms"),
        (spec(arch="cpu"), "only for GPUs"),
        (spec(OUTCOME | {"code": "xyz"}), "in hex"),
        (spec(OUTCOME | {"code": ""}), "in hex"),
        (spec({"code": "00"}), "'metadata' is missing"),
        (spec(OUTCOME | {"reason": FAILURE | {"class": "blocked"}}), "'reason' needs"),
        (spec(["code"]), "outcome"),
    ]:
        reason = connection.ask(request).fields["reason"]
        assert reason["class"] == "bad_spec" and words in reason["message"], request


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path / "redis").start()
    yield server
    server.close()


def test_machines_share_one_lease_through_the_remote(redis, make_kiln):
    nodes = [make_kiln(**fleet.LONG_LIMITS, **redis.variables) for _ in range(3)]
    with ExitStack() as stack:
        first, second, third = (stack.enter_context(fleet.connect(kiln)) for kiln in nodes)
        take_lease(first)
        second.send(spec())
        fleet.wait_for(nodes[1], "lease_waits")
        first.close()
        assert second.receive().fields["lease"]
        third.send(spec())
        fleet.wait_for(nodes[2], "lease_waits")
        second.ask(spec(OUTCOME))
        reply = third.receive()
    assert (reply.fields["cache"], reply.data) == ("remote", b"some code")
    assert [kiln.stats()["compiles"] for kiln in nodes] == [0, 1, 0]
    wait_until(lambda: redis.names("lease") == [], "the lease is given up")
