"""Real use fits within each limit, and a client that exceeds a limit harms no other client."""

import os
import resource
import select
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

from rig import wire
from rig.faults import inline, open_files, resident_bytes, skip_if_sanitized
from rig.kiln import KILND, wait_until
from rig.sources import ENDLESS, kernel, reason, write

pytestmark = pytest.mark.seeded("pch")

MIB = 1 << 20


def ask_command(connection, name):
    connection.socket.sendall(wire.frame(wire.COMMAND, {"command": name}))
    return connection.receive()


@contextmanager
def only_worker_paused(kiln):
    """The next compile holds the daemon's only worker, as an endless one would, but uses no CPU."""
    kiln.spec(inline("first"))
    (worker,) = kiln.workers()
    os.kill(worker, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)


@pytest.fixture
def keep_open():
    """Raises the limit on descriptors. Gives a function that closes a connection after the test."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (before[1], before[1]))
    with ExitStack() as stack:
        yield stack.enter_context
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_a_source_of_several_megabytes(kiln):
    spec = {"source": ("//" + "x" * 98 + "\n") * 80_000 + kernel()}
    assert [kiln.spec(spec)["cache"] for _ in range(2)] == ["miss", "hit"]


def test_a_thousand_connections(kiln, keep_open):
    first = keep_open(wire.connect(kiln))
    expected = first.ask(inline()).data
    path, hello = first.socket.getpeername(), {"rocm": kiln.env.get("KILN_ROCM")}
    connections = [keep_open(wire.Connection(path, hello)) for _ in range(1000)]
    for connection in connections:
        connection.send(inline())
    assert {connection.receive().data for connection in connections} == {expected}


def test_connections_past_the_limit_are_busy_and_leave_descriptors_for_a_compile(kiln, keep_open):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160))

    start = [KILND, "--background"]
    subprocess.run(start, env=kiln.environment(), preexec_fn=lower_limit, check=True, stderr=-1)
    with ExitStack() as stack:
        first = stack.enter_context(wire.connect(kiln))
        path = first.socket.getpeername()
        others = [stack.enter_context(wire.Connection(path, hello=None)) for _ in range(200)]
        last_reply = others[-1].receive()
        assert (last_reply.id, reason(last_reply.fields)) == (wire.CLOSING_ID, "busy")
        assert first.ask(inline()).fields["status"] == "ok"
    wait_until(lambda: kiln.run("stats", code=None).returncode == 0, "there is room again")


def test_a_frame_that_is_too_large_is_refused_at_its_header(kiln):
    with wire.connect(kiln) as connection:
        connection.socket.sendall(wire.HEADER.pack(b"KILN", 1, wire.COMPILE, 0, 0, 64 * MIB, 1))
        assert reason(connection.receive().fields) == "too_large"


def nest(depth):
    spec = {"source": "x"}
    for _ in range(depth):
        spec = {"source": "x", "fallback": spec}
    return spec


TOO_LARGE = {
    "rungs": {**nest(8), "arch": "gfx942"},
    "headers": inline(headers={f"{n}.h": "" for n in range(10_001)}),
    "names": inline(names=[f"k<{n}>" for n in range(10_001)]),
    "folders": inline(include_dirs=[f"/{n}" for n in range(257)]),
    "option": inline(options=["-W" + "a" * 255]),
}


@pytest.mark.parametrize("what", TOO_LARGE)
def test_a_spec_that_is_too_large(shared_kiln, what):
    with wire.connect(shared_kiln) as connection:
        assert reason(connection.ask(TOO_LARGE[what]).fields) == "too_large"


def test_brackets_and_commas_in_text_count_for_nothing(shared_kiln):
    source = '// "\\' + "[" * 100 + "," * 1_000_001 + "\n" + kernel()
    assert shared_kiln.spec({"source": source})["status"] == "ok"


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["a", "1", "-", "/", "(", "a,"])
def test_a_megabyte_in_any_field_gets_an_answer(shared_kiln, filler):
    text = filler * MIB
    changes = [{field: text} for field in ("arch", "name", "dialect")]
    changes += [{field: [text]} for field in ("names", "include_dirs", "kernels")]
    changes += [{"defines": {text: text}}, {"headers": {text: ""}}, {text: 1}]
    for flag in ("", "-W", "-D", "-I", "-t=", "-mllvm=-", "-Xcompiler=", "-include="):
        changes += [{"options": [flag + text]}, {"options": [flag.rstrip("=-"), text]}]
    for options in ([text], ["-mllvm", f"-{text}"], [f"-ferror-limit={text}"], [f"-D{text}"]):
        changes += [{"verbatim": True, "options": options}]
    specs = [inline(cached_only=True) | change for change in changes]
    specs += [{"file": text}, {"template": text}, {"template": "group_norm", "variant": text}]
    specs += [
        {"template": "group_norm", "params": params} for params in ({text: 1}, {"dtype": text})
    ]
    with wire.connect(shared_kiln) as connection:
        for spec in specs:
            assert connection.ask({"arch": "gfx942", **spec}, "/").fields["status"] == "error"


def test_a_source_file_that_is_too_large(kiln, tmp_path):
    with write(tmp_path / "huge.hip", "").open("r+") as file:
        file.truncate(64 * MIB + 1)
    assert reason(kiln.compile("huge.hip", "--arch", "gfx942", code=2)) == "too_large"


def test_a_log_keeps_its_start_and_its_end(shared_kiln):
    noise = "".join(f"#warning {n} {'x' * 500}\n" for n in range(1000))
    result = shared_kiln.spec({"source": noise + "#error the end\n"}, code=1)
    assert len(result["log"]) <= 256 << 10
    assert "warning: 0 x" in result["log"]
    assert result["reason"]["message"] == "the end"


@pytest.mark.once
@pytest.mark.parametrize("size", [270 * MIB, 2000 * MIB], ids=["finished", "cut short"])
def test_an_object_that_is_too_large(make_kiln, size):
    """The larger object would exceed the worker's memory, if it were ever written whole."""
    kiln = make_kiln(KILN_WORKER_MEMORY="1900M")
    filling = rf'asm volatile(".pushsection .rodata\n.zero {size}\n.popsection");'
    assert reason(kiln.spec({"source": kernel(body=filling)}, code=2)) == "too_large"


def test_a_full_queue_is_busy_and_hits_go_on(make_kiln):
    kiln = make_kiln(KILN_WORKERS="1")
    kiln.spec(inline())
    with wire.connect(kiln) as connection:
        endless = {"source": ENDLESS, "arch": "gfx942", "wait_ms": 0}
        reasons = []
        for start in range(0, 10_500, 500):
            for number in range(start, start + 500):
                connection.send({**endless, "defines": {"N": number}})
            reasons += [reason(connection.receive().fields) for _ in range(500)]
        assert (reasons.count("pending"), reasons.count("busy")) == (10_000, 500)
        assert connection.ask(inline()).fields["cache"] == "hit"


@pytest.mark.matrix
@pytest.mark.once
def test_compiles_that_nobody_waits_for_hold_a_gibibyte_at_most(make_kiln):
    """The limit is reached only if both the source and the macro of each request count.

    tests/daemon/test_scheduler.c checks the same limit without sending a gibibyte.
    """
    kiln = make_kiln(KILN_WORKERS="1")
    source, macro = "x" * (50 * MIB), "x" * (2 * MIB)
    spec = {"source": source, "defines": {"X": macro}, "names": ["k00"], "wait_ms": 0}
    request = wire.frame(wire.COMPILE, {"arch": "gfx942", **spec})
    with wire.connect(kiln) as connection, only_worker_paused(kiln):
        connection.ask(inline("ahead", wait_ms=0))
        reasons = []
        for number in range(21):
            connection.socket.sendall(request.replace(b"k00", b"k%02d" % number, 1))
            reasons.append(reason(connection.receive().fields))
    assert reasons == ["pending"] * 20 + ["busy"]


def test_half_frames_hold_bounded_memory_and_delay_nobody(kiln, keep_open):
    good = keep_open(wire.connect(kiln))
    good.ask(inline())
    half = wire.HEADER.pack(b"KILN", 1, wire.COMPILE, 0, 0, 63 * MIB, 0) + bytes(33 * MIB)
    stalled = [keep_open(wire.Connection(good.socket.getpeername())) for _ in range(20)]
    for connection in stalled:
        connection.socket.sendall(half)
        assert good.ask(inline()).fields["cache"] == "hit"
    assert [reason(connection.receive().fields) for connection in stalled[:4]] == ["busy"] * 4
    assert not select.select([connection.socket for connection in stalled[4:]], [], [], 0)[0]


@pytest.mark.once
def test_a_large_frame_leaves_no_large_buffer(kiln, keep_open):
    daemon = kiln.stats()["pid"]
    before = resident_bytes(daemon)
    for _ in range(4):
        assert reason(keep_open(wire.connect(kiln)).ask(b"x" * (40 * MIB)).fields) == "bad_spec"
    assert resident_bytes(daemon) < before + 60 * MIB


@pytest.mark.slow
def test_a_client_that_never_reads_holds_bounded_memory_and_delays_nobody(kiln, keep_open):
    good, deaf = keep_open(wire.connect(kiln)), keep_open(wire.connect(kiln))
    expected = good.ask(inline()).data
    daemon = ask_command(good, "stats").fields["pid"]
    before, descriptors = resident_bytes(daemon), len(open_files(daemon))
    deaf.socket.settimeout(1)
    requests = wire.frame(wire.COMPILE, inline()) * 1000
    with suppress(TimeoutError):
        for _ in range(1000):
            deaf.socket.sendall(requests)
    assert good.ask(inline()).data == expected
    assert ask_command(good, "stats").fields["requests"] < 2000
    growth = resident_bytes(daemon) - before
    assert deaf.receive().data == expected
    deaf.close()
    wait_until(lambda: len(open_files(daemon)) < descriptors + 16, "it is let go")
    skip_if_sanitized()
    assert growth < 16 * MIB


@pytest.mark.slow
def test_clients_that_leave_too_much_unread_are_hung_up_on(kiln, keep_open):
    filling = r'asm volatile(".pushsection .rodata\n.zero 2000000\n.popsection");'
    spec = {"source": kernel(body=filling), "arch": "gfx942"}
    good = keep_open(wire.connect(kiln))
    good.ask(spec)
    path, hello = good.socket.getpeername(), {"rocm": kiln.env.get("KILN_ROCM")}
    poller = select.poll()
    for _ in range(20):
        deaf = keep_open(wire.Connection(path, hello))
        deaf.socket.sendall(wire.frame(wire.COMPILE, spec) * 40)
        poller.register(deaf.socket, select.POLLHUP)
    wait_until(lambda: poller.poll(0), "one is hung up on")
    assert good.ask(spec).fields["cache"] == "hit"


@pytest.mark.slow
def test_requests_past_a_gibibyte_are_busy(make_kiln, keep_open):
    kiln = make_kiln(KILN_WORKERS="1")
    waiting = wire.frame(wire.COMPILE, inline(), data=bytes(63 * MIB))
    connections = [keep_open(wire.connect(kiln)) for _ in range(17)]
    with only_worker_paused(kiln):
        for connection in connections:
            connection.socket.sendall(waiting)
        (ready,) = select.select([connection.socket for connection in connections], [], [], 60)[0]
    (refused,) = [connection for connection in connections if connection.socket is ready]
    assert reason(refused.receive().fields) == "busy"


@pytest.mark.parametrize(
    "broken", ["#error broken", '#include "absent.h"', "#pragma clang __debug crash"]
)
def test_a_hundred_requests_for_a_broken_kernel_cause_one_compile(make_kiln, broken):
    """A missing header is not remembered, so the requests must queue together behind a compile."""
    kiln = make_kiln(KILN_WORKERS="1")
    with wire.connect(kiln) as connection, only_worker_paused(kiln):
        before = kiln.stats()["compiles"]
        connection.send(inline("ahead", timeout_ms=2000), 100)
        wait_until(lambda: kiln.stats()["compiling"], "the worker is taken")
        for index in range(100):
            connection.send({"source": f"{broken}\n", "arch": "gfx942"}, index)
        replies = [connection.receive() for _ in range(101)]
    assert len({reason(reply.fields) for reply in replies if reply.id < 100}) == 1
    assert kiln.stats()["compiles"] == before + 2


def test_a_diagnostic_of_any_shape_is_read(shared_kiln):
    place = ":" + "1" * 20_000
    result = shared_kiln.spec({"source": f'#line 1 "{place}"\n#error {place}\n'}, code=1)
    assert reason(result) == "compile_error"
