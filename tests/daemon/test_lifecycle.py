"""One daemon for each cache: how it starts, shares its workers, and leaves."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from rig import wire
from rig.kiln import CASES, KILND, is_running, wait_until
from rig.sources import ENDLESS, kernel, names, reason, write

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]


def inline(source, **more):
    return {"source": source, "arch": "gfx942", **more}


def daemons_of(kiln):
    found = subprocess.run(["pgrep", "-f", f"kilnd .*--dir {kiln.cache} "], capture_output=True)
    return [pid for pid in map(int, found.stdout.split()) if is_running(pid)]


@pytest.mark.seeded(None)
def test_32_racing_clients_cause_one_daemon_and_one_compile(kiln):
    arguments = ["compile", CASES / "bench" / "saxpy.hip", "--arch", "gfx942", "--json"]
    clients = [kiln.start(*arguments) for _ in range(32)]
    results = [json.loads(client.communicate()[0]) for client in clients]
    assert len({result["key"] for result in results}) == 1
    assert [result["cache"] for result in results].count("miss") == 1
    stats = kiln.stats()
    assert (stats["requests"], stats["compiles"]) == (32, 1)
    assert daemons_of(kiln) == [stats["pid"]]
    assert kiln.log().count(" serves ") == 1


def test_a_request_that_joins_another_trees_compile_gets_its_own_headers(kiln, tmp_path):
    with wire.connect(kiln) as connection:
        for index, name in enumerate(["one", "two", "one"]):
            write(tmp_path / str(index) / "name.h", f"#define NAME {name}\n")
            write(tmp_path / str(index) / "main.hip", '#include "name.h"\n' + kernel("NAME"))
        for index in range(3):
            connection.send({"file": "main.hip", "arch": "gfx942"}, index, tmp_path / str(index))
        replies = sorted(connection.receive() for _ in range(3))
    assert [names(reply.fields) for reply in replies] == [["one"], ["two"], ["one"]]
    assert kiln.stats()["compiles"] == 2


def test_the_pool_is_bounded_and_its_workers_stay_warm(make_kiln):
    kiln = make_kiln(KILN_WORKERS="2")
    with wire.connect(kiln) as connection:
        for index in range(5):
            connection.send(inline(kernel(f"k{index}")), index)
        assert {connection.receive().fields["status"] for _ in range(5)} == {"ok"}
    workers = kiln.workers()
    assert len(workers) == 2
    kiln.spec({"source": kernel("later")})
    assert kiln.workers() == workers


def test_background_work_leaves_a_worker_for_whoever_waits(make_kiln):
    kiln = make_kiln(KILN_WORKERS="2")
    with wire.connect(kiln) as connection:
        for index in range(3):
            connection.send(inline(f"{ENDLESS}// {index}", background=True), index)
        wait_until(lambda: kiln.stats()["queued"] == 2, "two are queued")
        assert kiln.spec({"source": kernel()})["status"] == "ok"
    wait_until(lambda: kiln.stats()["queued"] == 0, "what nobody waits for is dropped")


def test_a_shorter_timeout_does_not_end_anothers_compile(kiln):
    with wire.connect(kiln) as connection:
        connection.send(inline(ENDLESS), 1)
        wait_until(lambda: kiln.stats()["compiling"], "it compiles")
        assert reason(connection.ask(inline(ENDLESS, timeout_ms=50)).fields) == "timeout"
        assert len(kiln.stats()["compiling"]) == 1


def test_a_worker_is_replaced_after_an_llvm_option(make_kiln):
    kiln = make_kiln(KILN_WORKERS="1")
    kiln.spec({"source": kernel()})
    before = kiln.workers()
    kiln.spec({"source": kernel(), "options": ["-mllvm", "-amdgpu-early-inline-all=true"]})
    wait_until(lambda: not is_running(before[0]), "the worker is gone")


def test_stop_returns_once_the_daemon_and_its_workers_are_gone(kiln):
    kiln.spec({"source": kernel()})
    processes = [kiln.stats()["pid"], *kiln.workers()]
    socket = Path(wire.socket_of(kiln))
    assert kiln.json("stop") == {"stopped": True}
    assert not any(map(is_running, processes))
    assert not list(socket.parent.glob(f"{socket.name}*"))
    assert kiln.json("stop") == {"stopped": False}
    assert not daemons_of(kiln)


def test_a_killed_daemon_leaves_no_lock_and_no_worker(kiln):
    kiln.spec({"source": kernel()})
    killed, workers = kiln.stats()["pid"], kiln.workers()
    os.kill(killed, signal.SIGKILL)
    assert kiln.spec({"source": kernel()})["cache"] == "hit"
    assert kiln.stats()["pid"] != killed
    wait_until(lambda: not any(map(is_running, workers)), "its workers are gone")


def test_it_leaves_when_idle(make_kiln):
    kiln = make_kiln(KILN_IDLE_SECONDS="1")
    pid = kiln.stats()["pid"]
    wait_until(lambda: not is_running(pid), "it has left")
    assert "stopping when idle" in kiln.log()


def test_it_runs_in_the_foreground_and_only_once(kiln):
    assert "KILN_AUTOSTART=0" in kiln.run("doctor", code=3, KILN_AUTOSTART="0").stderr
    with subprocess.Popen([KILND], env=kiln.environment(), stderr=subprocess.PIPE) as daemon:
        assert b" serves " in daemon.stderr.readline()
        assert kiln.json("stats", KILN_AUTOSTART="0")["pid"] == daemon.pid
        second = subprocess.run([KILND], env=kiln.environment(), capture_output=True, text=True)
        assert (second.returncode, "already serves" in second.stderr) == (3, True)
        daemon.terminate()
        assert daemon.wait() == 0


def test_a_bad_setting_of_the_daemon_reaches_the_client(kiln):
    assert "KILN_WORKERS is 'many'" in kiln.run("stats", code=3, KILN_WORKERS="many").stderr


def test_each_client_is_served_by_its_own_settings(kiln):
    spec = {"source": kernel()}
    assert reason(kiln.spec(spec, code=1, KILN_FROZEN="1")) == "frozen"
    assert reason(kiln.spec(spec, code=1, KILN_ROCM="none")) == "no_toolchain"
    assert kiln.spec(spec)["cache"] == "miss"
    assert kiln.spec(spec, KILN_FROZEN="1")["cache"] == "hit"
    assert kiln.spec(spec, KILN_ROCM="none")["cache"] == "hit"
    assert kiln.log().count(" serves ") == 1
