"""The rows that the sweep's kernels work on, and the file of NVIDIA's results.

The file has a line for each call: its title, a colon, and its results in hexadecimal. For an exact
function there is only a digest of them.
"""

import hashlib
import struct
from pathlib import Path

HERE = Path(__file__).parent
RECORDING = HERE / "nvidia.txt"
ROW = struct.Struct("<4Q")


def pack_rows(rows):
    return b"".join(ROW.pack(*row, *[0] * (4 - len(row))) for row in rows)


def unpack_results(memory):
    return [row[0] for row in ROW.iter_unpack(memory)]


def text_of(call, results):
    text = " ".join(f"{word:x}" for word in results)
    return text if call.error else hashlib.sha256(text.encode()).hexdigest()[:16]


def read_recording():
    """The text of each call's results, by its title."""
    lines = RECORDING.read_text().splitlines()
    return dict(line.rsplit(": ", 1) for line in lines if not line.startswith("#"))
