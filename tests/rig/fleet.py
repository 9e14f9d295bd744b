"""Helpers for the tests of the remote tier, in which several daemons share one server."""

import ctypes
import hashlib
import json
import os
import re
import signal
from contextlib import suppress

from rig.kiln import wait_until
from rig.wire import COMMAND, Connection, frame

# These limits outlast any test, so that on a busy machine no request or lease times out.
LONG_LIMITS = {"KILN_REMOTE_TIMEOUT_MS": "120000", "KILN_REMOTE_LEASE_MS": "600000"}


def kernel(number=0, **fields):
    """The spec of a kernel that compiles in a moment."""
    source = f'extern "C" __global__ void k(int *x) {{ *x = {number}; }}'
    return {"source": source, "arch": "gfx942", **fields}


def connect(kiln):
    """Like wire.connect(), but it does not run `doctor`, which would probe the remote."""
    remote = kiln.stats()["remote"] or {}
    path = re.findall(r" serves .* at (.*)", kiln.log())[-1]
    return Connection(path, {"rocm": kiln.env.get("KILN_ROCM"), "remote": remote.get("url")})


def flush(kiln):
    """Waits for the background writes, and returns the state of the remote."""
    with connect(kiln) as connection:
        connection.socket.sendall(frame(COMMAND, {"command": "flush"}))
        return connection.receive().fields["remote"]


def publish(kiln, spec, **options):
    """Compiles a spec here, and waits until the remote has it."""
    result = kiln.spec(spec, **options)
    assert result["cache"] == "miss"
    assert flush(kiln)["problem"] is None
    return result


def ask_later(kiln, spec):
    """Starts a compile, and returns a function that waits for its result."""
    process = kiln.start("compile", "--json", "--spec", "-")
    process.stdin.write(json.dumps(spec))
    process.stdin.close()
    process.stdin = None
    return lambda: json.loads(process.communicate()[0])


def wait_for(kiln, counter, value=1):
    wait_until(lambda: kiln.stats()["remote"][counter] >= value, f"{counter} is {value}")


class Holder:
    """A daemon that has won the lease on a spec, and whose compiler is halted."""

    def __init__(self, kiln, spec):
        publish(kiln, kernel(-1))
        [self.worker] = kiln.workers()
        self.pid = kiln.stats()["pid"]
        os.kill(self.worker, signal.SIGSTOP)
        self.connection = connect(kiln)
        self.connection.send(spec)
        wait_for(kiln, "leases_won", 2)

    def finish(self):
        """Lets the compile go on, and returns its result."""
        os.kill(self.worker, signal.SIGCONT)
        with self.connection:
            return self.connection.receive().fields

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        with suppress(ProcessLookupError):
            os.kill(self.worker, signal.SIGKILL)
        self.connection.close()


def probe(kiln, **variables):
    """Has a new daemon try the remote, and returns the remote's state. It compiles nothing.

    Every credential of the tests holds the word 'hush', which no output may show.
    """
    kiln.stop()
    doctor = kiln.run("doctor", "--json", code=None, KILN_ROCM="none", **variables)
    stats = kiln.run("stats", code=None, KILN_ROCM="none", **variables)
    assert "hush" not in doctor.stdout + doctor.stderr + stats.stdout + stats.stderr + kiln.log()
    return json.loads(doctor.stdout)["remote"]


ZSTD = ctypes.CDLL("libzstd.so.1")


def with_zstd(function, data, *level):
    output = ctypes.create_string_buffer(1 << 20)
    size = function(output, ctypes.c_size_t(len(output)), data, ctypes.c_size_t(len(data)), *level)
    assert size > 0
    return output.raw[:size]


def forge(value, edit):
    """Returns an edited value with a correct digest, as anyone with write access could make."""
    contents = with_zstd(ZSTD.ZSTD_decompress, value[64:])
    assert edit(contents) != contents
    frame = with_zstd(ZSTD.ZSTD_compress, edit(contents), 1)
    return value[:32] + hashlib.sha256(frame).digest() + frame
