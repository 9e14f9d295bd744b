"""A remote that is down, slow or wrong fails no request."""

import socket
import threading
import time
from contextlib import suppress

import pytest

from rig.fleet import connect, flush, kernel, publish
from rig.kiln import wait_until
from rig.servers import LOOPBACK, Nginx, Redis

pytestmark = pytest.mark.seeded("pch")

SHORT_TIMEOUT = {"KILN_REMOTE_TIMEOUT_MS": "300", "KILN_REMOTE_RETRY_MS": "3600000"}


def check_left_alone(kiln, words):
    for number in range(3):
        assert kiln.spec(kernel(number))["status"] == "ok"
    remote = flush(kiln)
    assert (remote["state"], remote["round_trips"], remote["lost_writes"]) == ("down", 1, 3)
    assert words in remote["problem"]


def test_a_silent_server_costs_one_time_out(any_server, node):
    any_server.freeze()
    check_left_alone(node(any_server, **SHORT_TIMEOUT), "did not answer in time")


def test_stats_and_doctor_say_that_it_is_down_until_it_is_back(redis, node):
    redis.kill()
    kiln = node(redis, KILN_REMOTE_RETRY_MS="3600000")
    check_left_alone(kiln, "cannot connect")
    assert "down: cannot connect" in kiln.run("stats").stdout
    assert "kiln_remote_lost_writes_total 3\n" in kiln.run("stats", "--prometheus").stdout
    assert f"remote redis://{redis.address}: cannot connect" in kiln.run("doctor", code=3).stderr
    assert kiln.log().count("cannot connect") == 1

    redis.start()
    assert kiln.json("doctor")["remote"]["state"] == "ok"
    publish(kiln, kernel(3))


def test_it_is_tried_again_after_a_while(redis, node):
    redis.kill()
    kiln = node(redis, KILN_REMOTE_RETRY_MS="100")
    kiln.spec(kernel())
    assert flush(kiln)["state"] == "down"
    redis.start()
    publish(node(redis), kernel(1))
    wait_until(
        lambda: kiln.spec(kernel(1), code=None, KILN_FROZEN="1")["cache"] == "remote",
        "the remote is read again",
    )


def test_a_restart_between_two_requests_is_no_failure(any_server, node):
    kiln = node(any_server)
    publish(kiln, kernel(1))
    any_server.kill()
    any_server.start()
    publish(kiln, kernel(2))
    assert kiln.stats()["remote"]["failures"] == 0


def test_a_local_hit_does_not_wait_for_the_network(redis, node):
    kiln = node(redis, KILN_WORKERS="1")
    publish(kiln, kernel())
    redis.freeze()
    with connect(kiln) as connection:
        for number in range(1, 40):
            connection.send(kernel(number), number)
        wait_until(lambda: kiln.stats()["queued"] == 39, "all of them wait for the remote")
        assert kiln.spec(kernel())["cache"] == "hit"
        assert kiln.stats()["remote"]["failures"] == 0
    redis.thaw()


@pytest.mark.parametrize(
    ("kind", "options"),
    [(Redis, ["--maxmemory", "1"]), (Nginx, [""])],
    ids=["full Redis", "nginx without PUT"],
)
def test_a_server_that_denies_writes_is_still_read(serve, node, kind, options):
    kiln = node(serve(kind, *options), KILN_REMOTE_RETRY_MS="3600000")
    kiln.spec(kernel(1))
    before = flush(kiln)
    assert (before["state"], before["lost_writes"]) == ("writes_denied", 1)
    kiln.spec(kernel(2))
    after = flush(kiln)
    assert after["round_trips"] > before["round_trips"]
    assert after["failures"] == before["failures"]


def test_a_server_that_denies_leases_is_still_written(redis, node):
    redis.ask("ACL", "SETUSER", "default", "-eval")
    kiln = node(redis)
    kiln.spec(kernel())
    assert flush(kiln)["state"] == "leases_denied"
    assert node(redis).spec(kernel())["cache"] == "remote"


def test_an_entry_that_is_too_large_is_lost_alone(serve, node):
    kiln = node(serve(Nginx, "dav_methods PUT; client_max_body_size 8k;"))
    table = ",".join(str(pow(3, n, 2**31 - 1)) for n in range(4000))
    kiln.spec({"source": f"__device__ int table[] = {{{table}}};" + kernel("table[*x]")["source"]})
    assert flush(kiln)["lost_writes"] == 1
    publish(kiln, kernel())
    assert kiln.stats()["remote"]["writes"] == 1


@pytest.mark.parametrize("directive", ["return 500;", "return 302 /elsewhere;"])
def test_a_web_server_in_trouble(serve, node, directive):
    check_left_alone(node(serve(Nginx, directive)), f"HTTP {directive[7:10]}")


def test_a_web_server_that_answers_everything_with_a_page(serve, node):
    kiln = node(serve(Nginx, 'return 200 "Please sign in to this network before you go on";'))
    assert kiln.spec(kernel())["status"] == "ok"
    assert flush(kiln)["refused"] > 0


class TricklingServer:
    """A server that greets one connection, and then sends a byte at a time for ever."""

    def __init__(self, scheme, greeting):
        listener = socket.create_server((LOOPBACK, 0))
        self.variables = {"KILN_REMOTE": f"{scheme}://{LOOPBACK}:{listener.getsockname()[1]}"}
        threading.Thread(target=self.talk, args=(listener, greeting), daemon=True).start()

    @staticmethod
    def talk(listener, greeting):
        with listener, listener.accept()[0] as connection, suppress(OSError):
            connection.recv(4096)
            connection.sendall(greeting)
            while connection.send(b"x"):
                time.sleep(0.02)


@pytest.mark.parametrize(
    ("scheme", "greeting", "words"),
    [
        ("redis", b"$1000000\r\n", "did not answer in time"),
        ("http", b"HTTP/1.1 200 OK\r\n\r\n", "did not answer in time"),
        ("redis", b"HTTP/1.1 400 Bad Request\r\n", "does not answer as Redis does"),
        ("redis", b"*2000000000\r\n", "does not answer as Redis does"),
    ],
)
def test_a_server_that_trickles_or_talks_nonsense(node, scheme, greeting, words):
    limits = SHORT_TIMEOUT if "in time" in words else {}
    check_left_alone(node(TricklingServer(scheme, greeting), **limits), words)
