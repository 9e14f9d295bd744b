"""The state of one wave."""

import functools

import numpy as np

from emulator.memory import Scratch, garbage

# The special scalar registers follow the numbered ones. VCC and EXEC each take two.
VCC, M0, EXEC, SCALAR_REGISTERS = 106, 124, 126, 128
# The accumulation registers a0 to a255 follow v0 to v255.
FIRST_ACCUMULATOR, VECTOR_REGISTERS = 256, 512


@functools.lru_cache(maxsize=4096)
def flags_of(mask, lanes):
    """Turns a lane mask into one bool for each lane."""
    octets = np.frombuffer(mask.to_bytes(8, "little"), np.uint8)
    return np.unpackbits(octets, count=lanes, bitorder="little").view(bool)


def mask_of(flags):
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class Wave:
    def __init__(self, lanes, memory, lds, scratch_bytes):
        self.lanes = lanes
        self.memory = memory
        self.lds = lds
        self.scratch = Scratch(lanes, scratch_bytes)
        self.sgprs = garbage(4 * SCALAR_REGISTERS).view(np.uint32).tolist()
        self.vgprs = garbage(4 * VECTOR_REGISTERS * lanes).view(np.uint32).reshape(-1, lanes)
        self.scc = 1
        # EXEC as one bool for each lane. When every lane is active, this is `all_lanes` itself.
        self.active = self.all_lanes = np.ones(lanes, bool)
        self.pc = None
        # Bits 4 to 7 of the MODE register: whether operands and results keep their denormals.
        self.denormal_mode = 0
        # While s_set_gpr_idx_on is in force, these are added to the operands' register numbers.
        self.register_offsets = None
        self.at_barrier = False
        # After s_sleep the other waves get a turn, since this one is waiting for them.
        self.gives_way = False
        self.has_ended = False

    def read_scalar(self, first, count):
        if count == 1:
            return self.sgprs[first]
        return self.sgprs[first] | self.sgprs[first + 1] << 32

    def write_scalar(self, first, count, value):
        for index in range(count):
            self.sgprs[first + index] = value >> 32 * index & 0xFFFFFFFF
        if first >= EXEC:
            mask = self.read_scalar(EXEC, self.lanes // 32)
            is_full = mask.bit_count() == self.lanes
            self.active = self.all_lanes if is_full else flags_of(mask, self.lanes)
