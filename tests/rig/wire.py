"""The socket protocol, written from docs/protocol.md alone."""

import json
import socket
import struct
from collections import namedtuple

from rig.kiln import TIMEOUT_SECONDS

HELLO, COMPILE, COMMAND, REPLY, PULSE = 1, 2, 3, 4, 5
CLOSING_ID = 2**64 - 1
HEADER = struct.Struct("<4sHBBQII")

Reply = namedtuple("Reply", "id status fields data")


def frame(kind, fields, request_id=0, data=b"", version=1):
    text = fields if isinstance(fields, bytes) else json.dumps(fields).encode()
    return HEADER.pack(b"KILN", version, kind, 0, request_id, len(text), len(data)) + text + data


class Connection:
    """A connection to a cache's daemon. With `hello=None`, nothing is sent."""

    def __init__(self, path, hello=b"{}"):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT_SECONDS)
        self.socket.connect(str(path))
        self.stream = self.socket.makefile("rb")
        if hello is not None:
            self.socket.sendall(frame(HELLO, hello))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, spec, request_id=0, folder=""):
        self.socket.sendall(frame(COMPILE, spec, request_id, str(folder).encode()))

    def receive(self):
        """The next reply, or None once the daemon has closed the connection."""
        try:
            header = self.stream.read(HEADER.size)
        except ConnectionResetError:
            return None
        if not header:
            return None
        magic, version, kind, status, request_id, json_size, data_size = HEADER.unpack(header)
        assert (magic, version, kind) == (b"KILN", 1, REPLY)
        fields = json.loads(self.stream.read(json_size))
        return Reply(request_id, status, fields, self.stream.read(data_size))

    def ask(self, spec, folder=""):
        self.send(spec, folder=folder)
        return self.receive()


def socket_of(kiln):
    """Returns the daemon's socket, starting it if need be. With no toolchain, nothing compiles."""
    return kiln.json("doctor", code=None, KILN_ROCM="none", KILN_CUDA="none")["socket"]


def connect(kiln, **settings):
    """Opens a connection whose hello names the tests' toolchain, and has these settings."""
    if "KILN_ROCM" in kiln.env:
        settings.setdefault("rocm", kiln.env["KILN_ROCM"])
    return Connection(socket_of(kiln), settings)
