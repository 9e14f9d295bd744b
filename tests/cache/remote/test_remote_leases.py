"""With Redis, one machine compiles while the others wait."""

from collections import Counter
from contextlib import ExitStack

import pytest

from rig.fleet import Holder, ask_later, connect, flush, kernel, wait_for
from rig.kiln import wait_until

pytestmark = pytest.mark.seeded("pch")


def ask_all(stack, nodes, kernels):
    """Every node asks for the same kernels at once. Returns the connections."""
    connections = [stack.enter_context(connect(kiln)) for kiln in nodes]
    for number in range(kernels):
        for connection in connections:
            connection.send(kernel(number), number)
    return connections


def check_all_agree(replies, kernels):
    assert Counter(reply.fields["status"] for reply in replies) == {"ok": len(replies)}
    assert len({(reply.id, reply.fields["key"], reply.data) for reply in replies}) == kernels


def test_eight_daemons_asking_for_twenty_kernels_make_twenty_compiles(redis, node):
    nodes = [node(redis, KILN_WORKERS="1") for _ in range(8)]
    with ExitStack() as stack:
        replies = [each.receive() for each in ask_all(stack, nodes, 20) for _ in range(20)]
    check_all_agree(replies, 20)
    assert Counter(reply.fields["cache"] for reply in replies) == {"miss": 20, "remote": 140}
    assert sum(kiln.stats()["compiles"] for kiln in nodes) == 20
    assert sum(flush(kiln)["writes"] for kiln in nodes) == 20
    assert redis.names("lease") == []


def test_killing_the_server_mid_run_loses_no_request(any_server, node):
    nodes = [node(any_server, KILN_WORKERS="1") for _ in range(2)]
    with ExitStack() as stack:
        connections = ask_all(stack, nodes, 6)
        replies = [each.receive() for each in connections]
        any_server.kill()
        replies += [each.receive() for each in connections for _ in range(5)]
    check_all_agree(replies, 6)


def test_killing_the_server_frees_those_who_wait(redis, node):
    holder, waiter = Holder(node(redis), kernel()), node(redis)
    result = ask_later(waiter, kernel())
    wait_for(waiter, "lease_waits")
    redis.kill()
    assert result()["cache"] == "miss"
    assert holder.finish()["status"] == "ok"


def test_when_the_holder_dies_one_waiter_takes_over(redis, node):
    holder = Holder(node(redis, KILN_REMOTE_LEASE_MS="3000"), kernel())
    waiters = [node(redis) for _ in range(3)]
    results = [ask_later(waiter, kernel()) for waiter in waiters]
    for waiter in waiters:
        wait_for(waiter, "lease_waits")
    holder.kill()
    assert Counter(result()["cache"] for result in results) == {"miss": 1, "remote": 2}


def test_a_living_holder_renews_its_lease(redis, node):
    holder = Holder(node(redis, KILN_REMOTE_LEASE_MS="3000"), kernel())
    [lease] = redis.names("lease")
    expiry_ms = int(redis.ask("PEXPIRETIME", lease))
    wait_until(lambda: int(redis.ask("PEXPIRETIME", lease)) > expiry_ms, "the lease is renewed")
    holder.finish()


def test_a_lease_that_has_passed_to_another_is_left_alone(redis, node):
    kiln = node(redis)
    holder = Holder(kiln, kernel())
    [lease] = redis.names("lease")
    redis.write(lease, b"a" * 64)
    holder.finish()
    flush(kiln)
    assert redis.read(lease) == b"a" * 64


@pytest.mark.parametrize("read_only", ["0", "1"])
def test_waiting_holds_no_worker(redis, node, read_only):
    holder = Holder(node(redis), kernel(1))
    waiter = node(redis, KILN_WORKERS="1", KILN_REMOTE_READ_ONLY=read_only)
    results = [ask_later(waiter, kernel(1)) for _ in range(2)]
    wait_for(waiter, "lease_waits")
    assert waiter.spec(kernel(2))["cache"] == "miss"
    holder.finish()
    assert {result()["cache"] for result in results} - {"hit"} == {"remote"}
    assert (waiter.stats()["compiles"], waiter.stats()["remote"]["hits"]) == (1, 1)


def test_wait_ms_holds_and_the_entry_arrives_later(redis, node):
    holder, waiter = Holder(node(redis), kernel()), node(redis)
    assert waiter.spec(kernel(wait_ms=200), code=1)["reason"]["class"] == "pending"
    holder.finish()
    waiter.settle()
    assert waiter.spec(kernel())["cache"] == "hit"
    assert waiter.stats()["compiles"] == 0


def test_a_stuck_holder_is_not_waited_for_beyond_the_timeout(redis, node):
    holder, waiter = Holder(node(redis), kernel(1)), node(redis)
    waiter.spec(kernel(2))
    assert waiter.spec(kernel(1, timeout_ms=6000))["cache"] == "miss"
    assert waiter.stats()["remote"]["lease_waits"] > 0
    holder.finish()


def test_a_client_that_cannot_compile_does_not_wait(redis, node):
    holder = Holder(node(redis), kernel())
    assert node(redis, KILN_FROZEN="1").spec(kernel(), code=1)["reason"]["class"] == "frozen"
    holder.finish()


def test_work_that_leaves_no_entry_is_not_queued_for_without_end(redis, node):
    holder, waiter = Holder(node(redis), kernel()), node(redis)
    result = ask_later(waiter, kernel())
    [lease] = redis.names("lease")
    for count, token in enumerate([b"a", b"b"], 1):
        wait_for(waiter, "lease_waits", count)
        redis.write(lease, token * 64)
    assert result()["cache"] == "miss"
    holder.finish()


def test_a_wait_ends_with_its_client(redis, node):
    holder, waiter = Holder(node(redis), kernel()), node(redis)
    with connect(waiter) as connection:
        connection.send(kernel())
        wait_for(waiter, "lease_waits")
    waiter.settle()
    assert waiter.stats()["compiles"] == 0
    holder.finish()
