"""The gate lets a kernel serve only while it gives the same bits as the caller's own function."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ._call import Call
from ._frameworks import Framework

# A gate that never opens would otherwise go on remembering.
MAX_SIGNATURES, MAX_PIECES = 2**12, 2**19

# Once a kernel has passed, it serves this many calls alone before the next comparison.
CALLS_BETWEEN_CHECKS = (50, 150)

# Data is counted in pieces of a row, and a piece that has been seen before does not count again.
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
        # This has the hashes of the pieces that each tensor of a call has had.
        self._seen: defaultdict[int, set[int]] = defaultdict(set)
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

    def compare(
        self, call: Call, inputs: Iterable[Any], got: Sequence[Any], want: Sequence[Any]
    ) -> bool:
        """Records how the kernel did on a call. After one difference the gate stays shut."""
        framework = call.framework
        assert framework
        if len(got) != len(want) or not all(map(framework.same_bits, got, want)):
            self._has_failed = True
        if self._has_failed or len(self._passed) >= MAX_SIGNATURES:
            self._passed.clear()
        if self._has_failed:
            return False
        self._passed.add(call.signature())
        if self._missing_elements > 0:
            self._count(framework, inputs, got)
        if self._calls_left < 0:
            self._calls_left = self._random.randint(*CALLS_BETWEEN_CHECKS)
        return True

    def _count(self, framework: Framework, inputs: Iterable[Any], outputs: Sequence[Any]) -> None:
        """An input of zeros makes most roundings exact, however varied the outputs are. So a call
        counts only as far as each input of an output's shape is new too."""
        first = outputs[0]
        large = [
            each for each in inputs if isinstance(each, type(first)) and each.shape == first.shape
        ]
        counts = []
        for index, tensor in enumerate([*outputs, *large]):
            counts.append(
                self._count_new(self._seen[index], framework.to_bytes(tensor), tensor.shape)
            )
        most = min(counts[len(outputs) :], default=math.inf)
        self._missing_elements -= sum(min(count, most) for count in counts[: len(outputs)])
        if self._missing_elements <= 0:
            self._seen.clear()

    def _count_new(self, seen: set[int], data: bytes, shape: Sequence[int]) -> int:
        if len(seen) >= MAX_PIECES:
            seen.clear()
        count = 0
        for piece, elements in _pieces(data, shape):
            if count >= self._missing_elements:
                break
            count += 0 if hash(piece) in seen else elements
            seen.add(hash(piece))
        return count
