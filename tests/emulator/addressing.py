"""Finds the bytes that each active lane of a memory instruction refers to.

A locator is a function of a wave, a size and a permission. It gives one part for each address space
that the lanes reach: the lanes, the space's bytes, and a row of indices into those for each lane.
"""

import numpy as np

from emulator.memory import PRIVATE_APERTURE, SHARED_APERTURE
from emulator.operands import U32, U64, bits_reader

LOW_WORD = np.uint64(0xFFFFFFFF)


def in_global(wave, lanes, addresses, size, permission):
    return [(lanes, wave.memory.bytes, wave.memory.locate(addresses, size, permission))]


def in_lds(wave, lanes, addresses, size, permission):
    return [(lanes, wave.lds.bytes, wave.lds.locate(addresses & LOW_WORD, size, permission))]


def in_scratch(wave, lanes, addresses, size, permission):
    return [(lanes, wave.scratch.bytes, wave.scratch.locate(lanes, addresses & LOW_WORD, size))]


def in_flat(wave, lanes, addresses, size, permission):
    is_shared, is_private = addresses >> 32 == SHARED_APERTURE, addresses >> 32 == PRIVATE_APERTURE
    spaces = {in_lds: is_shared, in_scratch: is_private, in_global: ~(is_shared | is_private)}
    return [
        part
        for space, chosen in spaces.items()
        if chosen.any()
        for part in space(wave, lanes[chosen], addresses[chosen], size, permission)
    ]


SPACES = {"global": in_global, "ds": in_lds, "scratch": in_scratch, "flat": in_flat}


def locator(space, terms, offset):
    """An address is the sum of the offset and of the terms, which are operands or `off`."""
    readers = [
        bits_reader(text, U64 if ":" in text or text == "vcc" else U32)
        for text in terms
        if text != "off"
    ]

    def locate(wave, size, permission):
        lanes = np.flatnonzero(wave.active)
        addresses = np.full(len(lanes), offset % 2**64, U64)
        for read in readers:
            addresses += read(wave)[lanes]
        return SPACES[space](wave, lanes, addresses, size, permission)

    return locate
