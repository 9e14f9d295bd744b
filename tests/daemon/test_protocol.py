"""The socket, as a client in another language sees it."""

import socket

import pytest

from rig import wire
from rig.sources import ENDLESS, kernel, reason

pytestmark = [pytest.mark.core, pytest.mark.seeded("pch")]

SPEC = {"source": kernel(), "arch": "gfx942"}


@pytest.mark.seeded("toolchain")
def test_a_reply_has_the_result_and_the_object(kiln, tmp_path):
    expected = kiln.spec(SPEC, "-o", "probe.co")
    with wire.connect(kiln) as connection:
        for request_id in (7, 2**63, 7):
            connection.send(SPEC, request_id)
            reply = connection.receive()
            assert (reply.id, reply.status) == (request_id, 0)
            assert reply.fields == {**expected, "cache": "hit"}
            assert reply.data == (tmp_path / "probe.co").read_bytes()


def test_a_hit_overtakes_a_compile(kiln):
    kiln.spec(SPEC)
    with wire.connect(kiln) as connection:
        connection.send({"source": ENDLESS, "arch": "gfx942"}, 1)
        connection.send(SPEC, 2)
        assert connection.receive().id == 2


def test_frames_may_come_in_any_pieces_and_are_answered_after_a_half_close(kiln):
    with wire.connect(kiln) as connection:
        stream = b"".join(wire.frame(wire.COMPILE, SPEC, index) for index in range(3))
        for start in range(0, len(stream), 5):
            connection.socket.sendall(stream[start : start + 5])
        connection.socket.shutdown(socket.SHUT_WR)
        assert sorted(connection.receive().id for _ in range(3)) == [0, 1, 2]
        assert connection.receive() is None


@pytest.mark.parametrize("text", [b"", b"{", b"[]", b'{"arch": 3}', b'{"source": "\xff"}'])
def test_a_bad_spec_is_a_result_and_the_connection_goes_on(kiln, text):
    with wire.connect(kiln) as connection:
        reply = connection.ask(text)
        assert (reply.status, reason(reply.fields), reply.data) == (2, "bad_spec", b"")
        connection.socket.sendall(wire.frame(wire.COMMAND, {"command": "stats"}))
        assert connection.receive().fields["requests"] == 1


def test_an_unknown_command_gets_the_nearest(kiln):
    with wire.connect(kiln) as connection:
        connection.socket.sendall(wire.frame(wire.COMMAND, {"command": "stast"}))
        assert "stats" in connection.receive().fields["reason"]["message"]


@pytest.mark.parametrize(
    "opening",
    [
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
        wire.frame(wire.HELLO, {}, version=99),
        wire.frame(wire.COMPILE, SPEC),
        wire.frame(wire.HELLO, b"[]"),
        wire.frame(wire.HELLO, {"template_path": [1]}),
        wire.frame(wire.HELLO, {}) * 2,
    ],
)
def test_a_stream_that_cannot_go_on_ends_with_the_reason(kiln, opening):
    with wire.Connection(wire.socket_of(kiln), hello=None) as connection:
        connection.socket.sendall(opening)
        last_reply = connection.receive()
        assert (last_reply.id, last_reply.fields["status"]) == (wire.CLOSING_ID, "error")
        assert connection.receive() is None
