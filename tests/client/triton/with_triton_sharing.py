"""One compile serves every process and machine, and no trouble of Kiln's stops a compile."""

import json
import os
import signal
import sys

import pytest

from rig import fleet
from rig.install import run
from rig.kiln import BUILD, CASES, ROOT, wait_until
from rig.servers import Redis
from rig.triton import PYTHON, Program, finish, triton_folder

THREE_KERNELS = "say([digest(build(scale, BY=by)) for by in (2, 3, 4)], len(stages))"
ONE_KERNEL = "say(digest(build(scale, BY=2)), len(stages))"


def test_eight_cold_processes_compile_each_kernel_once(kiln, tmp_path):
    program = Program(tmp_path / "program.py", THREE_KERNELS)
    said = [finish(process) for process in [program.start(kiln) for _ in range(8)]]
    assert len({tuple(digests) for digests, _ in said}) == 1
    assert sum(compiled for _, compiled in said) == 3
    stats = kiln.stats()
    assert (stats["compiles"], stats["hits"] + stats["joined"]) == (3, 21)


def test_threads_and_forked_workers_share_compiles(kiln, tmp_path):
    text = """
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context

def work(by):
    return digest(build(scale, BY=by))

first = work(2)
with get_context("fork").Pool(3) as pool:
    forked = pool.map(work, [2, 3, 3, 3])
say([first, *forked, *ThreadPoolExecutor(3).map(work, [3, 4, 4, 4])])
"""
    [digests] = Program(tmp_path / "program.py", text).run(kiln, PYTHONWARNINGS="ignore")
    assert [digests.index(each) for each in digests] == [0, 0, 2, 2, 2, 2, 6, 6, 6]
    assert kiln.stats()["compiles"] == 3


@pytest.mark.parametrize("ending", ["os.kill(os.getpid(), 9)", "1 / 0"], ids=["dies", "raises"])
def test_a_holder_that_fails_frees_its_lease_even_if_it_has_forked(kiln, tmp_path, ending):
    text = f"""
def hold():
    if os.fork() == 0:
        os.read(int(sys.argv[1]), 1)
        os._exit(0)
    say("holding")
    input()
    {ending}

sys.argv.append(os.open(sys.argv.pop(), os.O_RDONLY))
on_compile(hold)
try:
    build(scale, BY=2)
except ZeroDivisionError as kept:
    os.read(sys.argv[1], 1)
"""
    os.mkfifo(tmp_path / "gate")
    gate = os.open(tmp_path / "gate", os.O_RDWR)
    holder = Program(tmp_path / "holder.py", text).start(kiln, tmp_path / "gate")
    try:
        assert "holding" in holder.stdout.readline()
        assert len(kiln.stats()["compiling"]) == 1
        print(file=holder.stdin, flush=True)
        wait_until(lambda: not kiln.stats()["compiling"], "the lease is free")
    finally:
        os.close(gate)
        holder.communicate()
    assert kiln.stats()["entries"] == 0


def test_a_new_machine_with_only_a_bundle_compiles_nothing(make_kiln, tmp_path):
    def build(kiln, script):
        return kiln.run(
            "exec", "--", PYTHON, script, 3, TRITON_CACHE_DIR=triton_folder(kiln)
        ).stdout

    builder, script = make_kiln(), CASES / "bench/triton_kernels.py"
    built = build(builder, script)
    [entry] = [each for each in builder.json("ls") if each["name"] == "rms_norm"]
    assert "BLOCK=4096" in builder.run("ls").stdout
    assert "Triton 3." in builder.run("show", entry["key"]).stdout
    assert "tl.rsqrt" in builder.run("show", entry["key"], "--source").stdout
    builder.run("export", "kernels.db")
    shown = builder.run("show", entry["key"], "--source", "--bundle", "kernels.db", code=None)
    assert "tl.rsqrt" not in shown.stdout

    server = make_kiln(KILN_BUNDLES=tmp_path / "kernels.db")
    (tmp_path / "moved.py").write_text(script.read_text())
    assert build(server, tmp_path / "moved.py") == built
    stats = server.stats()
    assert (stats["compiles"], stats["hits_by_tier"]["bundle"]) == (0, 3)
    assert not list(triton_folder(server).glob("*/*.llir"))


def test_a_blocked_kernel_raises_until_it_is_unblocked(kiln, tmp_path):
    text = """
from triton.runtime.errors import PTXASError
try:
    say(build(scale, BY=2).name)
except PTXASError as error:  # Autotuners catch this, and go on to the next configuration.
    say(error.kind, "wrong sums" in str(error))
"""
    program = Program(tmp_path / "program.py", text)
    assert program.run(kiln) == ["scale"]
    [entry] = kiln.json("ls")
    kiln.run("block", entry["key"], "--message", "wrong sums")
    assert program.run(kiln) == ["blocked", True]
    blocks = kiln.blocks.read_text()
    kiln.blocks.write_text(blocks[:-9])  # A list that cannot be read may hold any kernel.
    assert program.run(kiln) == ["io_error", False]
    kiln.blocks.write_text(blocks)
    kiln.run("unblock", entry["key"])
    assert program.run(kiln) == ["scale"]


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path / "redis").start()
    yield server
    server.close()


def test_another_machine_gets_the_kernel_from_the_remote(redis, make_kiln, tmp_path):
    first, second = (make_kiln(**fleet.LONG_LIMITS, **redis.variables) for _ in range(2))
    program = Program(tmp_path / "program.py", ONE_KERNEL)
    digest, _ = program.run(first)
    fleet.flush(first)
    assert program.run(second) == [digest, 0]
    assert second.stats()["hits_by_tier"]["remote"] == 1


def test_metadata_that_could_reach_a_launcher_or_a_path_is_refused(make_kiln, tmp_path):
    """Each planted entry has the right key, as one that a hostile remote serves would."""
    text = """
from _kiln_triton import daemon
ask = daemon.Connection.ask

def plant(connection, spec):
    if outcome := spec["triton"].get("outcome"):
        outcome["metadata"] = json.dumps(json.loads(outcome["metadata"]) | change)
    return ask(connection, spec)

daemon.Connection.ask = plant
served = []
for by, change in enumerate(json.loads(sys.argv[1]), 2):
    honest = build(scale, BY=by).metadata
    served.append(build(scale, BY=by).metadata == honest)
say(*served)
"""
    changes = [
        {"warp_size": '64; system("id")'},
        {"name": "../../elsewhere"},
        {"target": {"backend": "cpu", "arch": "x86", "warp_size": 1}},
        {"tensordesc_meta": [{"block_size": [1] * 64}]},
        {"class": 1},  # Triton cannot make a named tuple of this.
        {"shared": 1234},  # This one is plain, and shows that planting works.
    ]
    process = Program(tmp_path / "program.py", text).start(make_kiln(), json.dumps(changes))
    stdout, stderr = process.communicate()
    assert json.loads(stdout) == [True] * 5 + [False], stderr
    assert stderr.count("cannot use an entry") == 5


def test_a_stalled_daemon_is_waited_for_only_once(kiln, tmp_path):
    pid = kiln.stats()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        program = Program(tmp_path / "program.py", THREE_KERNELS)
        assert program.run(kiln, KILN_STALL_SECONDS=3, warning="no sign of life")[1] == 3
    finally:
        os.kill(pid, signal.SIGCONT)
    assert kiln.stats()["requests"] <= 1


def test_the_benchmark_reports_its_rows():
    command = [sys.executable, "-m", "tools.bench.host", "--build", BUILD, "--quick", "--json"]
    report = run(*command, "triton", cwd=ROOT, env=os.environ | {"TRITON_PYTHON": str(PYTHON)})
    assert [row["beside"] for row in json.loads(report)["rows"]] == ["plain Triton"] * 3
