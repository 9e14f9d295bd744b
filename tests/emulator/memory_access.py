"""Loads, stores and atomics, in global memory, LDS and scratch."""

import operator

import numpy as np

from emulator import ieee
from emulator.addressing import locator
from emulator.errors import Unsupported
from emulator.instruction import by_name
from emulator.memory import READABLE, WRITABLE
from emulator.operands import (
    F16,
    F32,
    F64,
    I32,
    I64,
    U16,
    U32,
    U64,
    field_writer,
    required_registers,
    scalar_reader,
    scalar_writer,
    split_half,
)

CACHE_HINTS = ["glc", "slc", "dlc", "sc0", "sc1", "nt"]
LOW, HIGH = 0, 16

# The end of a load's or a store's name gives the type of its elements, their count, and the half of
# the register if it uses only one.
FORMATS = by_name(
    {
        "ubyte byte u8 b8": ("u1", 1, None),
        "sbyte i8": ("i1", 1, None),
        "ushort short u16 b16": ("u2", 1, None),
        "sshort i16": ("i2", 1, None),
        "dword b32": ("u4", 1, None),
        "dwordx2 b64": ("u4", 2, None),
        "dwordx3 b96": ("u4", 3, None),
        "dwordx4 b128": ("u4", 4, None),
        "ubyte_d16 u8_d16 d16_u8": ("u1", 1, LOW),
        "sbyte_d16 i8_d16 d16_i8": ("i1", 1, LOW),
        "short_d16 u16_d16 d16_b16": ("u2", 1, LOW),
        "ubyte_d16_hi byte_d16_hi u8_d16_hi b8_d16_hi d16_hi_u8 d16_hi_b8": ("u1", 1, HIGH),
        "sbyte_d16_hi i8_d16_hi d16_hi_i8": ("i1", 1, HIGH),
        "short_d16_hi u16_d16_hi b16_d16_hi d16_hi_b16": ("u2", 1, HIGH),
    }
)
# LDS can move two elements at once. Each row has their format, and the unit of their offsets.
PAIRS = by_name(
    {
        "2_b32 _2addr_b32": ("b32", 4),
        "2_b64 _2addr_b64": ("b64", 8),
        "2st64_b32 _2addr_stride64_b32": ("b32", 256),
        "2st64_b64 _2addr_stride64_b64": ("b64", 512),
    }
)
SCALAR_LOADS = "dword dwordx2 dwordx4 dwordx8 dwordx16 b32 b64 b128 b256 b512"


def integer_atomics(unsigned, integer, cdna_suffix):
    n, x = 8 * unsigned.itemsize, cdna_suffix
    return {
        f"swap{x} swap_b{n} wrxchg_b{n} storexchg_b{n}": (unsigned, lambda old, new: new),
        f"add{x} add_u{n}": (unsigned, operator.add),
        f"sub{x} sub_u{n}": (unsigned, operator.sub),
        f"and{x} and_b{n}": (unsigned, operator.and_),
        f"or{x} or_b{n}": (unsigned, operator.or_),
        f"xor{x} xor_b{n}": (unsigned, operator.xor),
        f"umin{x} min_u{n}": (unsigned, np.minimum),
        f"umax{x} max_u{n}": (unsigned, np.maximum),
        f"smin{x} min_i{n}": (integer, np.minimum),
        f"smax{x} max_i{n}": (integer, np.maximum),
        f"inc{x} inc_u{n}": (unsigned, lambda old, limit: np.where(old >= limit, 0, old + 1)),
        f"dec{x} dec_u{n}": (unsigned, lambda old, limit: np.minimum(old - 1, limit)),
        f"cmpswap{x} cmpswap_b{n} cmpstore_b{n}": (unsigned, compare_and_swap),
        f"cmpst_b{n}": (unsigned, lambda old, expected, new: compare_and_swap(old, new, expected)),
    }


def compare_and_swap(old, new, expected):
    return np.where(old == expected, new, old)


def add_bfloat16_pairs(old, new):
    """A float has so many more bits that rounding the sum twice does no harm."""
    a, b = ((pairs.view(U16).astype(U32) << 16).view(F32) for pairs in (old, new))
    bits = (a + b).view(U32)
    rounded = np.where(np.isnan(a + b), bits, bits + 0x7FFF + (bits >> 16 & 1))
    return (rounded >> 16).astype(U16).view(U32)


# Each row has the type, and the new value as a function of the old one and the instruction's data.
ATOMICS = by_name(
    {
        **integer_atomics(U32, I32, ""),
        **integer_atomics(U64, I64, "_x2"),
        "add_f32": (F32, operator.add),
        "add_f64": (F64, operator.add),
        "min_f32": (F32, ieee.minimum),
        "max_f32": (F32, ieee.maximum),
        "min_f64": (F64, ieee.minimum),
        "max_f64": (F64, ieee.maximum),
        "pk_add_f16": (U32, lambda old, new: (old.view(F16) + new.view(F16)).view(U32)),
        "pk_add_bf16": (U32, add_bfloat16_pairs),
    }
)


def take_address(instruction, texts):
    """Splits the operands after any destination into a locator, and those that hold data."""
    space = instruction.name.partition("_")[0]
    for hint in CACHE_HINTS:
        instruction.take_flag(hint)
    has_scalar_base = space in ("global", "scratch")
    terms, data = (
        ([texts[0], texts[-1]], texts[1:-1]) if has_scalar_base else (texts[:1], texts[1:])
    )
    return locator(space, terms, instruction.take_number("offset")), data


def load(wave, locate, element, count):
    """Gives a row of words for each register."""
    words = np.zeros((count, wave.lanes), U32)
    for lanes, memory, indices in locate(wave, np.dtype(element).itemsize * count, READABLE):
        words[:, lanes] = memory[indices].view(element).astype(U32).T
    return words


def store(wave, locate, element, words):
    for lanes, memory, indices in locate(wave, np.dtype(element).itemsize * len(words), WRITABLE):
        memory[indices] = words[:, lanes].T.astype(element, order="C").view(np.uint8)


def register_rows(text):
    first, count = required_registers(split_half(text)[0], "va")
    return slice(first, first + count)


def decode_load(instruction, element, count, half):
    locate, _ = take_address(instruction, instruction.operands[1:])
    rows = register_rows(instruction.operands[0])
    if half is None:
        return lambda wave: np.copyto(
            wave.vgprs[rows], load(wave, locate, element, count), where=wave.active
        )
    # With ECC, which CDNA has, a load of one half clears the other.
    write = field_writer(split_half(instruction.operands[0])[0], half, 16, instruction.is_rdna)
    return lambda wave: write(wave, load(wave, locate, element, 1)[0], wave.active)


def decode_store(instruction, element, count, half):
    locate, (data,) = take_address(instruction, instruction.operands)
    rows = register_rows(data)
    return lambda wave: store(wave, locate, element, wave.vgprs[rows] >> (half or 0))


def pair_locators(instruction, address, unit):
    return [locator("ds", [address], unit * instruction.take_number(f"offset{n}")) for n in (0, 1)]


def decode_load_pair(instruction, format_name, unit):
    element, count, _ = FORMATS[format_name]
    rows = register_rows(instruction.operands[0])
    locators = pair_locators(instruction, instruction.operands[1], unit)

    def execute(wave):
        words = np.vstack([load(wave, locate, element, count) for locate in locators])
        np.copyto(wave.vgprs[rows], words, where=wave.active)

    return execute


def decode_store_pair(instruction, format_name, unit):
    address, *data = instruction.operands
    locators, sources = pair_locators(instruction, address, unit), list(map(register_rows, data))

    def execute(wave):
        for locate, rows in zip(locators, sources, strict=True):
            store(wave, locate, FORMATS[format_name][0], wave.vgprs[rows])

    return execute


def decode_atomic(instruction, dtype, function):
    """The lanes take their turns from the lowest to the highest."""
    returns = "_rtn_" in instruction.name or bool({"glc", "sc0"} & set(instruction.modifiers))
    locate, data = take_address(instruction, instruction.operands[returns:])
    destination, sources = (
        register_rows(instruction.operands[0]) if returns else None,
        list(map(register_rows, data)),
    )

    def execute(wave):
        words = np.vstack([wave.vgprs[rows] for rows in sources])
        arguments = words.T.copy().view(dtype)
        for lanes, memory, indices in locate(wave, dtype.itemsize, WRITABLE):
            if (indices[:, 0] % dtype.itemsize).any():
                raise Unsupported("an atomic's address is not aligned")
            for lane, place in zip(lanes, indices, strict=True):
                old = memory[place].view(dtype)
                memory[place] = function(old, *arguments[lane, :, None]).view(np.uint8)
                if returns:
                    wave.vgprs[destination, lane] = old.view(U32)

    return execute


def decode_scalar_load(instruction):
    """The hardware ignores the two low bits of the address."""
    destination, base, offset = instruction.operands
    instruction.take_flag("glc")
    instruction.take_flag("dlc")
    size, write = 4 * required_registers(destination, "s")[1], scalar_writer(destination)
    fixed = instruction.take_number("offset")
    if offset.startswith(("0x", "-0x")):
        fixed, offset = fixed + int(offset, 16), "null"
    read_base, read_offset = scalar_reader(base, U64), scalar_reader(offset, U32)

    def execute(wave):
        address = (read_base(wave) + read_offset(wave) + fixed) % 2**64 & ~3
        write(wave, int.from_bytes(wave.memory.read(address, size), "little"))

    return execute


def decoders(prefixes, rows, decode):
    """One decoder for each prefix and row, which passes the row's fields to `decode`."""
    return {
        prefix + name: lambda instruction, row=row: decode(instruction, *row)
        for prefix in prefixes.split()
        for name, row in rows.items()
    }


# An atomic in LDS that returns the old value has `rtn` before its type.
RETURNING_ATOMICS = {"_rtn_".join(name.rsplit("_", 1)): row for name, row in ATOMICS.items()}

DECODERS = {
    **decoders("global_load_ flat_load_ scratch_load_ ds_load_ ds_read_", FORMATS, decode_load),
    **decoders("global_store_ flat_store_ scratch_store_", FORMATS, decode_store),
    **decoders("ds_store_ ds_write_", FORMATS, decode_store),
    **decoders("ds_load ds_read", PAIRS, decode_load_pair),
    **decoders("ds_store ds_write", PAIRS, decode_store_pair),
    **decoders("global_atomic_ flat_atomic_ ds_", ATOMICS, decode_atomic),
    **decoders("ds_", RETURNING_ATOMICS, decode_atomic),
    **{f"s_load_{name}": decode_scalar_load for name in SCALAR_LOADS.split()},
}
