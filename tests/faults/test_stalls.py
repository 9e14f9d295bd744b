"""A client tells a daemon that is stopped from one whose compile is merely long."""

import json
import os
import signal
from contextlib import ExitStack

import pytest

from rig import wire
from rig.faults import inline
from rig.kiln import TIMEOUT_SECONDS, wait_until
from rig.sources import ENDLESS, kernel, write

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
