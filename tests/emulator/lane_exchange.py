"""The instructions and modifiers that move values between the lanes of a wave."""

import re

import numpy as np

from emulator.errors import Unsupported
from emulator.operands import (
    U32,
    bits_reader,
    bits_writer,
    required_registers,
    scalar_reader,
    scalar_writer,
)

NO_LANE = -1


def within_row(lane, position):
    """The lane at that position in the same row of 16, if there is one."""
    return np.where((position >= 0) & (position < 16), lane & ~15 | position, NO_LANE)


def row_broadcast(lane, last):
    if last == 15:
        return np.where(lane >= 16, (lane & ~15) - 1, NO_LANE)
    return np.where(lane >= 32, 31, NO_LANE)


# For each control of DPP, the lane from which a lane takes its first source.
DPP_CONTROLS = {
    "quad_perm": lambda lane, *picks: lane & ~3 | np.array(picks)[lane & 3],
    "dpp8": lambda lane, *picks: lane & ~7 | np.array(picks)[lane & 7],
    "row_shl": lambda lane, n: within_row(lane, lane % 16 + n),
    "row_shr": lambda lane, n: within_row(lane, lane % 16 - n),
    "row_ror": lambda lane, n: within_row(lane, (lane - n) % 16),
    "row_share": lambda lane, n: lane & ~15 | n,
    "row_newbcast": lambda lane, n: lane & ~15 | n,
    "row_xmask": lambda lane, n: lane ^ n,
    "row_mirror": lambda lane: lane ^ 15,
    "row_half_mirror": lambda lane: lane ^ 7,
    "row_bcast": row_broadcast,
    "wave_shl": lambda lane, n: np.where(lane < 63, lane + 1, NO_LANE),
    "wave_shr": lambda lane, n: np.where(lane > 0, lane - 1, NO_LANE),
    "wave_rol": lambda lane, n: (lane + 1) % 64,
    "wave_ror": lambda lane, n: (lane - 1) % 64,
}


class Dpp:
    """A lane whose source is missing or inactive reads zero with bound_ctrl, and else is idle."""

    def __init__(self, instruction):
        control = next(iter(instruction.modifiers))
        if control not in DPP_CONTROLS:
            raise Unsupported(f"unknown modifier {control}")
        lane = np.arange(instruction.lanes)
        numbers = map(int, re.findall(r"\d+", instruction.take_text(control)))
        self.sources = DPP_CONTROLS[control](lane, *numbers)
        self.reads_zero = instruction.take_flag("bound_ctrl") or control == "dpp8"
        self.reads_inactive = instruction.take_flag("fi")
        rows = instruction.take_number("row_mask", 15) >> lane // 16
        banks = instruction.take_number("bank_mask", 15) >> lane // 4 % 4
        self.enabled = rows & banks & 1 == 1

    def has_source(self, wave):
        return (self.sources != NO_LANE) & (wave.active[self.sources] | self.reads_inactive)

    def reader(self, read):
        return lambda wave: read(wave)[self.sources] * self.has_source(wave)

    def written_lanes(self, wave):
        return wave.active & self.enabled & (self.has_source(wave) | self.reads_zero)


def gather(wave, values, sources):
    """Each lane takes another's value, which is zero if that lane is inactive."""
    return (values * wave.active)[sources]


def decode_permute(instruction):
    """With ds_bpermute_b32 a lane names its source, and with ds_permute_b32 its destination."""
    write = bits_writer(instruction.operands[0])
    read_address, read = (bits_reader(text, U32) for text in instruction.operands[1:])
    offset = instruction.take_number("offset")

    def execute(wave):
        others, active = (read_address(wave) + offset) // 4 % wave.lanes, wave.active
        if instruction.name == "ds_bpermute_b32":
            values = gather(wave, read(wave), others)
        else:
            values = np.zeros(wave.lanes, U32)
            values[others[active]] = read(wave)[active]
        write(wave, values, active)

    return execute


def swizzle_by_bits(lane, pattern):
    """Each of five letters sets a bit of the lane's number to 0 or 1, preserves or inverts it."""
    kept = int(pattern.translate(str.maketrans("01pi", "0011")), 2)
    flipped = int(pattern.translate(str.maketrans("01pi", "0101")), 2)
    return lane & (32 | kept) ^ flipped


SWIZZLES = {
    "QUAD_PERM": DPP_CONTROLS["quad_perm"],
    "BITMASK_PERM": swizzle_by_bits,
    "SWAP": lambda lane, size: lane ^ size,
    "REVERSE": lambda lane, size: lane ^ size - 1,
    "BROADCAST": lambda lane, size, position: lane & -size | position,
}


def decode_swizzle(instruction):
    text = instruction.take_text("offset") or 'swizzle(BITMASK_PERM,"00000")'
    mode, *words = text.removeprefix("swizzle(").removesuffix(")").split(",")
    if mode not in SWIZZLES:
        raise Unsupported(f"unknown modifier {text}")
    arguments = [int(word) if word.isdigit() else word.strip('"') for word in words]
    sources = SWIZZLES[mode](np.arange(instruction.lanes), *arguments)
    write, read = bits_writer(instruction.operands[0]), bits_reader(instruction.operands[1], U32)
    return lambda wave: write(wave, gather(wave, read(wave), sources), wave.active)


def decode_permute_rows(instruction):
    """Two scalars hold a position for each of 16 lanes, in the same row or in the other one."""
    write, read = bits_writer(instruction.operands[0]), bits_reader(instruction.operands[1], U32)
    read_low, read_high = (scalar_reader(text, U32) for text in instruction.operands[2:])
    reads_inactive, reads_zero = map(bool, instruction.take_list("op_sel", [0, 0])[:2])
    lane = np.arange(instruction.lanes)
    rows = lane & ~15 ^ (16 if instruction.name == "v_permlanex16_b32" else 0)

    def execute(wave):
        positions = np.where(lane & 8, read_high(wave), read_low(wave)) >> lane % 8 * 4 & 15
        sources = rows | positions
        has_source = wave.active[sources] | reads_inactive
        write(wave, read(wave)[sources] * has_source, wave.active & (has_source | reads_zero))

    return execute


def decode_read_first_lane(instruction):
    write, read = scalar_writer(instruction.operands[0]), bits_reader(instruction.operands[1], U32)
    return lambda wave: write(wave, int(read(wave)[wave.active.argmax()]))


def decode_read_lane(instruction):
    write, read = scalar_writer(instruction.operands[0]), bits_reader(instruction.operands[1], U32)
    read_lane = scalar_reader(instruction.operands[2], U32)
    return lambda wave: write(wave, int(read(wave)[read_lane(wave) % wave.lanes]))


def decode_write_lane(instruction):
    register, _ = required_registers(instruction.operands[0], "v")
    read, read_lane = (scalar_reader(text, U32) for text in instruction.operands[1:])

    def execute(wave):
        wave.vgprs[register, read_lane(wave) % wave.lanes] = read(wave)

    return execute


DECODERS = {
    "ds_bpermute_b32": decode_permute,
    "ds_permute_b32": decode_permute,
    "ds_swizzle_b32": decode_swizzle,
    "v_permlane16_b32": decode_permute_rows,
    "v_permlanex16_b32": decode_permute_rows,
    "v_readfirstlane_b32": decode_read_first_lane,
    "v_readlane_b32": decode_read_lane,
    "v_writelane_b32": decode_write_lane,
}
