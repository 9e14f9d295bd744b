"""The gate lets a kernel serve only while it gives the same bits as the caller's own function."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

from ._call import Call

MAX_SIGNATURES = 4096

# Once a kernel has passed, it serves this many calls alone before the next comparison.
CALLS_BETWEEN_CHECKS = (50, 150)

# Output is counted in pieces of a row, and a piece that has been seen before does not count again.
# Rows that are shorter than the least length are taken as one long row.
MOST_PIECE_ELEMENTS, LEAST_PIECE_ELEMENTS = 256, 16


def _pieces(data: bytes, shape: Sequence[int]) -> Iterator[tuple[bytes, int]]:
    """Yields each piece of a tensor, and how many elements it has."""
    elements = math.prod(shape)
    if elements == 0:
        return
    size = len(data) // elements
    row = shape[-1] if shape and shape[-1] >= LEAST_PIECE_ELEMENTS else elements
    for row_start in range(0, elements, row):
        for start in range(row_start, row_start + row, MOST_PIECE_ELEMENTS):
            end = min(start + MOST_PIECE_ELEMENTS, row_start + row)
            yield data[start * size : end * size], end - start


def _is_capturing(call: Call) -> bool:
    assert call.framework
    return call.framework.is_capturing(call.device_type, call.device_number)


class Gate:
    """Keeps the evidence for one kernel, in one mode of autocast. Threads may share it."""

    def __init__(self, elements: int) -> None:
        self._has_failed = False
        self._missing_elements: float = elements
        self._seen: set[int] = set()
        self._passed: set[bytes] = set()
        # The gaps vary, or a model might have the same layer checked every time. The seed is fixed,
        # so all ranks check at the same calls.
        self._random = random.Random(0)
        self._calls_left = -1

    def admits(self, call: Call) -> bool:
        """Tells whether the kernel may serve this call without a comparison."""
        if self._missing_elements > 0 or call.signature() not in self._passed:
            return False
        self._calls_left -= 1
        return self._calls_left >= 0 or _is_capturing(call)

    def can_compare(self, call: Call) -> bool:
        """Comparing waits for the device, which is not allowed while a graph is being captured."""
        return not self._has_failed and not _is_capturing(call)

    def compare(self, call: Call, got: Sequence[Any], want: Sequence[Any]) -> bool:
        """Records how the kernel did on a call. After one difference the gate stays shut."""
        assert call.framework
        if len(got) != len(want) or not all(map(call.framework.same_bits, got, want)):
            self._has_failed, self._missing_elements = True, math.inf
            return False
        if len(self._passed) >= MAX_SIGNATURES:
            self._passed.clear()
        self._passed.add(call.signature())
        for output in got:
            if self._missing_elements > 0:
                self._count(_pieces(call.framework.to_bytes(output), output.shape))
        if self._calls_left < 0:
            self._calls_left = self._random.randint(*CALLS_BETWEEN_CHECKS)
        return True

    def _count(self, pieces: Iterator[tuple[bytes, int]]) -> None:
        for piece, elements in pieces:
            if self._missing_elements <= 0:
                break
            if hash(piece) not in self._seen:
                self._seen.add(hash(piece))
                self._missing_elements -= elements
