"""Turns the text of an operand into a function that reads or writes it in a wave.

A scalar value is a Python int. A vector value is an array with one element for each lane.
"""

import functools
import re

import numpy as np

from emulator.errors import Unsupported
from emulator.memory import PRIVATE_APERTURE, SHARED_APERTURE
from emulator.wave import EXEC, FIRST_ACCUMULATOR, M0, VCC, flags_of, mask_of

U16, U32, U64 = np.dtype("u2"), np.dtype("u4"), np.dtype("u8")
I16, I32, I64 = np.dtype("i2"), np.dtype("i4"), np.dtype("i8")
F16, F32, F64 = np.dtype("f2"), np.dtype("f4"), np.dtype("f8")
MASK = np.dtype(bool)  # One bit for each lane, in scalar registers.
UNSIGNED = {2: U16, 4: U32, 8: U64}

REGISTERS = re.compile(r"([sva])(?:(\d+)|\[(\d+):(\d+)\])")
NAMED_REGISTERS = {
    "vcc": (VCC, 2),
    "vcc_lo": (VCC, 1),
    "vcc_hi": (VCC + 1, 1),
    "exec": (EXEC, 2),
    "exec_lo": (EXEC, 1),
    "exec_hi": (EXEC + 1, 1),
    "m0": (M0, 1),
}
NAMED_CONSTANTS = {
    "null": 0,
    "src_shared_base": SHARED_APERTURE << 32,
    "src_private_base": PRIVATE_APERTURE << 32,
}


def bits_of(values):
    return values.view(UNSIGNED[values.itemsize])


def registers(text, files):
    """The first register and the count, or None if the operand is in none of those files."""
    if "s" in files and text in NAMED_REGISTERS:
        return NAMED_REGISTERS[text]
    match = REGISTERS.fullmatch(text)
    if not match or match[1] not in files:
        return None
    first, last = int(match[2] or match[3]), int(match[2] or match[4])
    return first + (FIRST_ACCUMULATOR if match[1] == "a" else 0), last - first + 1


def required_registers(text, files):
    found = registers(text, files)
    if not found:
        raise Unsupported(f"unknown operand {text}")
    return found


def constant(text, dtype):
    """The bits of a constant as an operand of that type. There are at least 32 of them."""
    all_ones = 2**64 - 1 if dtype.itemsize == 8 else 2**32 - 1
    if text in NAMED_CONSTANTS:
        return NAMED_CONSTANTS[text] & all_ones
    if re.fullmatch(r"-?\d+", text):
        return int(text) & all_ones
    if re.fullmatch(r"-?\d\.\d+", text) and dtype not in (U16, I16):
        return int(bits_of(np.array(float(text), f"f{dtype.itemsize}")))
    digits = text.removeprefix("lit(").removesuffix(")")
    if not re.fullmatch(r"0x[0-9a-f]{1,8}", digits):
        raise Unsupported(f"unknown operand {text}")
    # A literal has 32 bits. They are the high half of a double, and the low half of an integer.
    literal = int(digits, 16)
    if dtype == F64:
        return literal << 32
    return signed(literal, 32) & all_ones if dtype == I64 else literal


def signed(value, width):
    """The low `width` bits of an int, as a two's complement number."""
    sign = 1 << width - 1
    return (value & 2 * sign - 1 ^ sign) - sign


def scalar_reader(text, dtype):
    """Reads the operand's bits, as a number that is never negative."""
    if found := registers(text, "s"):
        first, count = found
        return lambda wave: wave.read_scalar(first, count)
    value = constant(text, dtype)
    return lambda wave: value


def scalar_writer(text):
    first, count = (0, 0) if text == "null" else required_registers(text, "s")
    return lambda wave, value: wave.write_scalar(first, count, value)


@functools.lru_cache(maxsize=4096)
def in_every_lane(value, lanes, dtype):
    return np.full(lanes, value, dtype)


def bits_reader(text, dtype):
    """Reads whole registers: 64 bits for each lane if the type has 64, and otherwise 32."""
    is_wide = dtype.itemsize == 8
    if found := registers(text, "va"):
        first = found[0]
        if is_wide:
            return lambda wave: wave.vgprs[first + 1].astype(U64) << 32 | wave.vgprs[first]
        return lambda wave: wave.vgprs[first]
    read = scalar_reader(text, dtype)
    return lambda wave: in_every_lane(read(wave), wave.lanes, U64 if is_wide else U32)


def mask_reader(text):
    read = scalar_reader(text, U64)
    return lambda wave: flags_of(read(wave), wave.lanes)


def mask_writer(text):
    """Inactive lanes get a zero bit."""
    write = scalar_writer(text)
    return lambda wave, flags, active: write(wave, mask_of(flags & active))


def bits_writer(text):
    """Writes 32 or 64 bits to each active lane."""
    first, count = required_registers(text, "va")

    def write_narrow(wave, bits, active):
        if active is wave.all_lanes:  # This is the usual case, and much the faster one.
            wave.vgprs[first] = bits
        else:
            np.copyto(wave.vgprs[first], bits, where=active)

    def write_wide(wave, bits, active):
        np.copyto(wave.vgprs[first : first + 2], bits.view(U32).reshape(-1, 2).T, where=active)

    return write_narrow if count == 1 else write_wide


def field_writer(text, shift, width, keeps_rest):
    """Writes some bits of a register, and either keeps or clears the others."""
    read, write = bits_reader(text, U32), bits_writer(text)
    field = np.uint32(2**width - 1 << shift)

    def write_field(wave, bits, active):
        placed = bits.astype(U32) << shift & field
        write(wave, read(wave) & ~field | placed if keeps_rest else placed, active)

    return write_field


def then(read, change):
    """A reader that passes another reader's value through a function."""
    return lambda wave: change(read(wave))


def select_field(read, shift, width, is_signed=False):
    def select(bits):
        topmost = (bits << 32 - shift - width).view(I32 if is_signed else U32)
        return (topmost >> 32 - width).view(U32)

    return then(read, select)


def split_half(text):
    """Takes RDNA's .l or .h from a register, and tells whether it was the high half."""
    return text.removesuffix(".l").removesuffix(".h"), text.endswith(".h")


def split_sign_modifiers(text):
    """Takes -x, neg(x) and |x| from an operand. Gives the rest, `negate` and `absolute`."""
    negated = re.fullmatch(r"neg\((.*)\)|-(\D.*)", text)
    text = negated[1] or negated[2] if negated else text
    return text.strip("|"), bool(negated), text.startswith("|")


def as_type(read, dtype, negate=False, absolute=False):
    """Makes a reader of bits into a reader of numbers."""
    unsigned = UNSIGNED[dtype.itemsize]
    sign = unsigned.type(1 << 8 * dtype.itemsize - 1)
    if dtype.itemsize == 2:
        read = then(read, lambda bits: bits.astype(U16))
    if absolute:
        read = then(read, lambda bits: bits & ~sign)
    if negate:
        read = then(read, lambda bits: bits ^ sign)
    return read if dtype == unsigned else then(read, lambda bits: bits.view(dtype))
