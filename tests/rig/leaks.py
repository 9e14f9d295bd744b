"""Sources that make a compiler quote them, and a way to see all that a packed value holds."""

import ctypes
import sqlite3
from contextlib import closing

from rig.sources import kernel

DIGEST_BYTES = 32
SECRET = b"hush"
PLAIN = {"source": kernel()}
WARNS = {
    "source": "#define HALF(x) (x / 0) // hush\n#warning mind this // hush\n"
    + kernel(body='*x = HALF(3); /* hush */ asm volatile(".warning \\"odd\\" ; hush");')
}
# Each failure's message quotes its assembly, in a way of its own.
FAILS = [
    {"source": source, "fallback": PLAIN, "allow_fallback": True, **fields}
    for source, fields in [
        (kernel(body='asm volatile("v_hush v0, v1");'), {}),
        (kernel(body='asm("hush.f32 %0;" : "=f"(*(float *)x));'), {"dialect": "cuda"}),
        (kernel(body=r'asm("v_mov_b32 %z0, hush ; a\'\n hush" : "=v"(*x));'), {}),
    ]
]


def unpack(packed):
    """Returns the contents of a value of a store or a bundle: a zstd frame behind its digest."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    frame, contents = packed[DIGEST_BYTES:], ctypes.create_string_buffer(1 << 20)
    sizes = ctypes.c_size_t(len(contents)), ctypes.c_size_t(len(frame))
    size = zstd.ZSTD_decompress(contents, sizes[0], frame, sizes[1])
    assert size > 0
    return contents.raw[:size]


def contents_of(bundle):
    """Returns a bundle's bytes, and after them all that is packed in it."""
    with closing(sqlite3.connect(bundle)) as database:
        rows = database.execute("SELECT packed, source FROM payloads").fetchall()
    return bundle.read_bytes() + b"".join(unpack(value) for row in rows for value in row if value)
