"""Memory and descriptors stay flat under mixed requests. `make test-soak` sends a million."""

import os
import random
from collections import Counter

import pytest

from rig import wire
from rig.faults import inline, open_files, resident_bytes, skip_if_sanitized
from rig.sources import kernel, write

pytestmark = pytest.mark.slow

REQUESTS = int(os.environ.get("SOAK_REQUESTS", "10000"))
BATCH = 200
MARKS = 10
# A connection to the store has two descriptors. Each of the daemon's threads may come to need one.
MAX_STORE_DESCRIPTORS = 20
# New kernels are large, so that the daemon's entries in memory turn over several times in a run.
TABLE = "__device__ int table[1 << 16] = {1};\n"


def large_kernel(name):
    return {"source": TABLE + kernel(name, "x[0] = table[x[1]]++;"), "arch": "gfx942"}


def mixture(folder):
    """Returns rows of a weight, the expected status, and a function from a number to a spec."""
    write(folder / "value.h", "#define VALUE 1\n")
    write(folder / "k.hip", '#include "value.h"\n' + kernel(body="x[0] = VALUE;"))
    template = {"template": "group_norm", "params": {"dtype": "f16"}, "arch": "gfx942"}
    broken = {"source": "#error broken\n", "arch": "gfx942"}
    return [
        (4000, "ok", lambda n: inline()),
        (1500, "ok", lambda n: template),
        (1500, "ok", lambda n: {"file": "k.hip", "arch": "gfx942"}),
        (800, "ok", lambda n: inline(timeout_ms=600_000 + n)),
        (200, "ok", lambda n: {**template, "timeout_ms": 600_000 + n}),
        (500, "fallback", lambda n: {**broken, "fallback": {"source": kernel()}}),
        (500, "error", lambda n: broken),
        (500, "error", lambda n: inline(f"k{n}", cached_only=True)),
        (300, "error", lambda n: {f"field{n}": 1}),
        (200, "error", lambda n: b'{"cut": "%d' % n),
        (2, "ok", lambda n: large_kernel(f"k{n}")),
    ]


def run_batch(path, hello, folder, chosen, first):
    """Sends a batch on a new connection, which it leaves with a reply unread and half a frame."""
    with wire.Connection(path, hello) as connection:
        specs = [make(first + index) for index, (_, _, make) in enumerate(chosen)]
        frames = [wire.frame(wire.COMPILE, s, i, bytes(folder)) for i, s in enumerate(specs)]
        connection.socket.sendall(b"".join(frames))
        replies = sorted(connection.receive() for _ in chosen)
        assert [reply.fields["status"] for reply in replies] == [row[1] for row in chosen]
        connection.socket.sendall(wire.frame(wire.COMMAND, {"command": "stats"}))
        assert connection.receive().fields["requests"] > 0
        connection.socket.sendall(frames[0] + frames[1][:30])
    return Counter(reply.fields["cache"] for reply in replies)


def test_memory_and_descriptors_stay_flat(make_kiln, tmp_path):
    kiln = make_kiln(KILN_PCH=None, KILN_WORKERS="2")
    path, daemon = wire.socket_of(kiln), kiln.stats()["pid"]
    rows, chance = mixture(tmp_path), random.Random(1)
    memory, descriptors, tiers = [], [], Counter()
    for first in range(0, REQUESTS, BATCH):
        hello = {"rocm": kiln.env.get("KILN_ROCM"), "client": first // (5 * BATCH)}
        chosen = chance.choices(rows, [row[0] for row in rows], k=BATCH)
        tiers += run_batch(path, hello, tmp_path, chosen, first)
        if (first + BATCH) % (REQUESTS // MARKS) == 0:
            kiln.settle()
            memory.append(resident_bytes(daemon))
            files = open_files(daemon)
            descriptors.append(sum("cache.db" not in name for name in files))
            assert len(files) - descriptors[-1] <= MAX_STORE_DESCRIPTORS, files
    print(f"\n{dict(tiers)}\nKiB {[size >> 10 for size in memory]}\ndescriptors {descriptors}")
    assert max(descriptors[MARKS // 2 :]) <= max(descriptors[: MARKS // 2]) + 4
    skip_if_sanitized()
    # A short run ends while caches still fill.
    allowance = 2 << 20 if REQUESTS >= 1_000_000 else 16 << 20
    assert memory[-1] <= max(memory[: MARKS // 2]) + allowance
