"""Processes are killed at random moments under load. `make test-kills` runs 200 rounds."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress

from rig.faults import assert_store_is_sound, query, scratch_of
from rig.kiln import TIMEOUT_SECONDS, is_running, wait_until
from rig.sources import kernel, names, reason, write

ROUNDS = int(os.environ.get("KILL_ROUNDS", "9"))
SEED = int(os.environ.get("KILL_SEED", "1"))
SOURCE = '#include "value.h"\n' + kernel("NAME", "x[0] = VALUE;")
BROKEN = 0


class Load:
    """Clients that ask for new kernels, old ones and a broken one, and check what they get."""

    def __init__(self, kiln, chance):
        self.kiln = kiln
        self.chance = chance
        self.made = 1
        self.objects = {}
        write(kiln.cwd / "value.h", "#if !N\n#error broken\n#endif\n#define VALUE N\n")
        write(kiln.cwd / "k.hip", SOURCE)

    def start_one(self, number, output, kiln=None):
        defines = [f"-DN={number}", f"-DNAME=k{number}"]
        arguments = ["compile", "k.hip", *defines, "--arch", "gfx942", "--json", "-o", output]
        return number, output, (kiln or self.kiln).start(*arguments)

    def start(self):
        self.made += 1
        numbers = [self.made, self.made, *self.chance.choices(range(self.made), k=3)]
        return [self.start_one(number, f"{i}.co") for i, number in enumerate(numbers)]

    def check(self, number, output, client):
        stdout, stderr = client.communicate(timeout=TIMEOUT_SECONDS)
        if client.returncode == -signal.SIGKILL:
            return
        result = json.loads(stdout)
        if number == BROKEN:
            assert reason(result) == "compile_error", stderr
            return
        assert names(result) == [f"k{number}"], stderr
        code = (self.kiln.cwd / output).read_bytes()
        assert self.objects.setdefault(number, code) == code


def find_processes(*how):
    found = subprocess.run(["pgrep", *map(str, how)], capture_output=True, text=True)
    return [pid for pid in map(int, found.stdout.split()) if is_running(pid)]


def test_nothing_hangs_is_wrong_or_is_left(make_kiln):
    kiln = make_kiln(KILN_PCH=None, KILN_WORKERS="2")
    chance = random.Random(SEED)
    load = Load(kiln, chance)
    seen, folders, kills = set(), set(), dict.fromkeys(["daemon", "worker", "client"], 0)
    round_seconds = 0.5
    while sum(kills.values()) < ROUNDS:
        folders.add(scratch_of(kiln))
        daemon = kiln.stats()["pid"]
        began = time.monotonic()
        clients = load.start()
        time.sleep(chance.uniform(0, round_seconds))
        workers = find_processes("-P", daemon)
        seen |= {daemon, *workers}
        kind = min(kills, key=kills.get)
        busy = [client.pid for _, _, client in clients if client.poll() is None]
        candidates = {"daemon": [daemon], "worker": workers, "client": busy}[kind]
        if candidates and busy:
            kills[kind] += 1
            with suppress(ProcessLookupError):
                os.kill(chance.choice(candidates), signal.SIGKILL)
        for client in clients:
            load.check(*client)
        # The moments of the kills must spread over a whole round, however fast the machine is.
        round_seconds = time.monotonic() - began if busy else round_seconds / 2

    folders.add(scratch_of(kiln))
    assert kiln.json("fsck")["problems"] == []
    kiln.stop()
    assert_store_is_sound(kiln)
    assert not list(kiln.cache.glob("*.damaged"))
    assert query(kiln, "SELECT count(*) > 0 FROM entries") == [(1,)]
    wait_until(lambda: not any(map(is_running, seen)), "no process is left")
    assert not [folder for folder in folders if folder.exists()]

    undisturbed = make_kiln(KILN_PCH=None)
    for number in sorted(load.objects):
        load.check(*load.start_one(number, "plain.co", undisturbed))
    print(f"\n{kills}, {len(load.objects)} kernels")
