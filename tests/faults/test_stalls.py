"""Nothing waits for long on a daemon that is suspended, or on a compile that nobody wants."""

import itertools
import json
import os
import resource
import signal
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest

from rig import wire
from rig.faults import inline
from rig.kiln import KILN, TIMEOUT_SECONDS, is_running, wait_until
from rig.sources import ENDLESS, kernel, reason, write

pytestmark = pytest.mark.seeded("pch")


def pause(stack, pid):
    os.kill(pid, signal.SIGSTOP)
    stack.callback(os.kill, pid, signal.SIGCONT)


def start_clients(kiln):
    """Starts three clients: one waits, one sends more than a socket holds, and one polls."""
    write(kiln.cwd / "small.json", json.dumps(inline("small")))
    large = inline() | {"source": "//" + "x" * 4_000_000 + "\n" + kernel()}
    write(kiln.cwd / "large.json", json.dumps(large))
    write(
        kiln.cwd / "all.json", json.dumps({"arch": ["gfx942"], "kernels": [{"source": kernel()}]})
    )
    commands = ["compile --spec small.json", "compile --spec large.json", "prebuild all.json"]
    return [kiln.start(*command.split()) for command in commands]


def test_clients_give_up_on_a_stopped_daemon_and_wait_for_a_long_compile(make_kiln):
    """The slow daemon's clients are past their own limit by the time that the others give up."""
    stopped = make_kiln(KILN_STALL_SECONDS="4")
    slow = make_kiln(KILN_STALL_SECONDS="3", KILN_WORKERS="1")
    slow.spec(inline("warm"))
    with ExitStack() as stack:
        pause(stack, *slow.workers())
        waiting = start_clients(slow)
        wait_until(lambda: slow.stats()["queued"] == 2, "all three wait")
        pause(stack, stopped.stats()["pid"])
        for client in start_clients(stopped):
            _, stderr = client.communicate(timeout=TIMEOUT_SECONDS)
            assert (client.returncode, "no sign of life" in stderr) == (3, True), stderr
        assert [client.poll() for client in waiting] == [None] * 3
    for client in waiting:
        _, stderr = client.communicate(timeout=TIMEOUT_SECONDS)
        assert client.returncode == 0, stderr
    assert stopped.spec(inline())["status"] == "ok"


@pytest.mark.parametrize(("pulse", "kind"), [(True, wire.PULSE), (False, wire.REPLY)])
def test_pulses_come_only_if_asked_for(kiln, pulse, kind):
    with wire.connect(kiln, pulse=pulse) as connection:
        connection.send({"source": ENDLESS, "arch": "gfx942", "timeout_ms": 2500})
        assert wire.HEADER.unpack(connection.stream.read(wire.HEADER.size))[2] == kind


# With this limit, a client that waited for it would fail its test.
PATIENT = {"KILN_STALL_SECONDS": "100000"}


def test_wait_ms_holds_against_a_suspended_daemon(make_kiln):
    kiln = make_kiln(**PATIENT)
    spec = inline() | {"wait_ms": 100}
    large = spec | {"source": "//" + "x" * 4_000_000 + "\n" + kernel()}
    with ExitStack() as stack:
        pause(stack, kiln.stats()["pid"])
        for each in (spec, large):
            result = kiln.spec(each, code=1)
            assert (reason(result), "SIGCONT" in result["reason"]["message"]) == ("pending", True)


def test_stop_ends_a_suspended_daemon(make_kiln):
    kiln = make_kiln(**PATIENT)
    pid = kiln.stats()["pid"]
    os.kill(pid, signal.SIGSTOP)
    kiln.stop()
    assert not is_running(pid)
    assert "stopping as a client asked" in kiln.log()


def test_a_request_that_outlasts_a_stop_goes_to_the_next_daemon(kiln):
    kiln.spec(inline("warm"))
    [worker] = kiln.workers()
    os.kill(worker, signal.SIGSTOP)
    write(kiln.cwd / "live.hip", kernel("live"))
    client = kiln.start("compile", "live.hip", "--arch", "gfx942")
    wait_until(lambda: kiln.stats()["compiling"], "it compiles")
    kiln.stop()
    _, stderr = client.communicate(timeout=TIMEOUT_SECONDS)
    assert client.returncode == 0, stderr
    assert kiln.log().count(" serves ") == 2


@pytest.mark.parametrize("has_finished_sending", [False, True])
def test_compiles_whose_clients_have_gone_give_way(make_kiln, has_finished_sending):
    kiln = make_kiln(KILN_WORKERS="2")
    with wire.connect(kiln) as connection:
        for index in range(2):
            connection.send({"source": f"{ENDLESS}// {index}", "arch": "gfx942"}, index)
        if has_finished_sending:
            connection.socket.shutdown(socket.SHUT_WR)
        wait_until(lambda: len(kiln.stats()["compiling"]) == 2, "they hold both workers")
    assert kiln.spec(inline())["status"] == "ok"
    stats = kiln.stats()
    assert (len(stats["compiling"]), stats["queued"]) == (1, 0)


def test_a_compile_that_gave_way_is_still_stored_if_it_was_wanted(make_kiln):
    kiln = make_kiln(KILN_WORKERS="1")
    kiln.spec(inline("warm"))
    [worker] = kiln.workers()
    os.kill(worker, signal.SIGSTOP)
    assert reason(kiln.spec(inline("later") | {"wait_ms": 1}, code=1)) == "pending"
    assert kiln.spec(inline("now"))["status"] == "ok"
    kiln.settle()
    assert kiln.spec(inline("later"))["cache"] == "hit"


@pytest.mark.parametrize("first_wait", [{}, {"wait_ms": 0}], ids=["awaited", "unawaited"])
def test_they_also_give_way_to_a_client_that_polls_and_to_a_prebuild(make_kiln, first_wait):
    kiln = make_kiln(KILN_WORKERS="1")
    with wire.connect(kiln) as connection:
        connection.send({"source": ENDLESS, "arch": "gfx942", **first_wait})
        wait_until(lambda: kiln.stats()["compiling"], "it holds the worker")
    polled = inline("polled") | {"wait_ms": 0}
    wait_until(lambda: kiln.spec(polled, code=None)["status"] == "ok", "it is compiled")
    manifest = {"arch": ["gfx942"], "kernels": [{"source": kernel("prebuilt")}]}
    kiln.run("prebuild", write(kiln.cwd / "all.json", json.dumps(manifest)))


def test_compiles_go_on_under_a_stream_of_new_kernels_that_nobody_waits_for(make_kiln):
    kiln = make_kiln(KILN_WORKERS="1")
    specs = (inline() | {"source": f"{ENDLESS}// {index}"} for index in itertools.count())

    def one_compile_outlasts_later_requests():
        kiln.spec(next(specs) | {"wait_ms": 0}, code=1)
        time.sleep(0.3)
        return any(row["elapsed_ms"] > 1800 for row in kiln.stats()["compiling"])

    wait_until(one_compile_outlasts_later_requests, "a compile is left to run")


def daemon_started_under(kiln, *launcher):
    command = [*launcher, KILN, "stats", "--json"]
    stats = subprocess.run(command, env=kiln.environment(), capture_output=True, check=True).stdout
    return json.loads(stats)["pid"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")
def test_the_daemon_is_not_pinned_as_its_first_client_is(kiln):
    cores = os.sched_getaffinity(0)
    pid = daemon_started_under(kiln, "taskset", "-c", str(min(cores)), "chrt", "--batch", "0")
    assert os.sched_getaffinity(pid) >= cores
    assert os.sched_getscheduler(pid) == os.SCHED_OTHER
    pinned = kiln.json("doctor", KILN_ROCM="none", code=None)["max_workers"]
    kiln.stop()
    assert kiln.json("doctor", KILN_ROCM="none", code=None)["max_workers"] == pinned


@pytest.mark.parametrize("is_privileged", [True, False])
def test_no_client_is_served_at_the_first_clients_niceness(kiln, is_privileged):
    """Without privileges a daemon cannot raise its priority, so it hands over to a new one."""
    lowers = ["setpriv", "--bounding-set=-sys_nice"] if os.geteuid() == 0 else []
    first = daemon_started_under(kiln, *([] if is_privileged else lowers), "nice", "-n", "19")
    serving = kiln.stats()["pid"]
    assert os.getpriority(os.PRIO_PROCESS, serving) <= max(os.nice(0), 0)
    assert daemon_started_under(kiln, "nice", "-n", "19") == serving
    wait_until(lambda: first == serving or not is_running(first), "only one daemon is left")


@pytest.mark.parametrize("limit", ["--fsize=51200", "--fsize=51200:", "--cpu=1000"])
def test_no_client_is_served_under_the_first_clients_limits(kiln, limit):
    daemon_started_under(kiln, "prlimit", limit)
    for kind in resource.RLIMIT_FSIZE, resource.RLIMIT_CPU:
        assert resource.prlimit(kiln.stats()["pid"], kind)[0] == resource.getrlimit(kind)[1]


def test_higher_limits_count_for_more_than_a_higher_priority(kiln):
    limited = daemon_started_under(kiln, "prlimit", "--cpu=1000")
    serving = daemon_started_under(kiln, "nice", "-n", "5")
    limits = resource.prlimit(serving, resource.RLIMIT_CPU)
    assert limits[0] == resource.getrlimit(resource.RLIMIT_CPU)[1]
    assert daemon_started_under(kiln, "prlimit", "--cpu=1000") == serving
    wait_until(lambda: limited == serving or not is_running(limited), "only one daemon is left")
