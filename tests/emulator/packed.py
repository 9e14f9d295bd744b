"""The vector instructions that take halves of their operands: v_pk_* and v_fma_mix*."""

import numpy as np

from emulator import ieee, operands
from emulator.errors import Unsupported
from emulator.operands import F16, F32, U32, U64, bits_of
from emulator.operation import Operation
from emulator.vector import OPERATIONS, evaluator

# Each of these does to both halves what the instruction without `pk_` does to one value.
PACKED = """
    add_u16 add_i16 sub_u16 sub_i16 mul_lo_u16 mad_u16 mad_i16 min_u16 min_i16 max_u16 max_i16
    lshlrev_b16 lshrrev_b16 ashrrev_i16 add_f16 mul_f16 fma_f16 min_f16 max_f16
    add_f32 mul_f32 fma_f32
"""


def half_reader(text, dtype, is_high):
    """Reads the bits of one half: 16 of a register, or one register of a pair."""
    if dtype.itemsize == 2:
        read = operands.bits_reader(text, F16 if dtype == F16 else U32)
        return operands.select_field(read, 16, 16) if is_high else read
    if operands.registers(text, "sva"):
        read = operands.bits_reader(text, U64)
        return operands.then(read, lambda bits: (bits >> 32 if is_high else bits).astype(U32))
    if is_high and text != "0":
        raise Unsupported(f"unknown high half of {text}")
    return operands.bits_reader(text, dtype)


def pair_writer(text):
    write = operands.bits_writer(text)

    def write_pair(wave, low, high):
        pairs = np.stack([bits_of(low), bits_of(high)], axis=1)
        write(wave, pairs.view(operands.UNSIGNED[2 * low.itemsize]).ravel(), wave.active)

    return write_pair


def decode_packed(instruction):
    operation = OPERATIONS[instruction.name.replace("pk_", "")]
    destination, *sources = instruction.operands
    has_clamp = instruction.take_flag("clamp")

    def evaluator_of_half(selector, default, negation):
        selects = instruction.take_list(selector, [default] * len(sources))
        negates = instruction.take_list(negation, [0] * len(sources))
        rows = zip(sources, operation.sources, selects, negates, strict=True)
        readers = [
            operands.as_type(half_reader(text, dtype, is_high), dtype, negate)
            for text, dtype, is_high, negate in rows
        ]
        return evaluator(operation, readers, has_clamp)

    low = evaluator_of_half("op_sel", 0, "neg_lo")
    high = evaluator_of_half("op_sel_hi", 1, "neg_hi")
    write = pair_writer(destination)
    return lambda wave: write(wave, *low(wave), *high(wave))


def decode_packed_move(instruction):
    """The low word comes from the first source and the high word from the second."""
    destination, *sources = instruction.operands
    selects = instruction.take_list("op_sel", [0, 0])
    low, high = map(half_reader, sources, [U32, U32], selects)
    write = pair_writer(destination)
    return lambda wave: write(wave, low(wave), high(wave))


def mixed_reader(text, is_half, is_high):
    text, negate, absolute = operands.split_sign_modifiers(text)
    if not is_half:
        return operands.as_type(operands.bits_reader(text, F32), F32, negate, absolute)
    return operands.as_type(half_reader(text, F16, is_high), F16, negate, absolute)


def decode_mixed(instruction):
    """A float's fma, in which op_sel_hi tells the sources that are halves."""
    destination, *sources = instruction.operands
    are_halves = instruction.take_list("op_sel_hi", [0] * 3)
    readers = list(map(mixed_reader, sources, are_halves, instruction.take_list("op_sel", [0] * 3)))
    if instruction.name == "v_fma_mix_f32":
        result, write = F32, operands.bits_writer(destination)
    else:
        shift = 16 if instruction.name == "v_fma_mixhi_f16" else 0
        result, write = F16, operands.field_writer(destination, shift, 16, keeps_rest=True)

    def fma(*values):
        return ieee.fma(*(value.astype(F32) for value in values))

    operation = Operation([result], [F16 if is_half else F32 for is_half in are_halves], fma)
    evaluate = evaluator(operation, readers, instruction.take_flag("clamp"))
    return lambda wave: write(wave, bits_of(*evaluate(wave)), wave.active)


DECODERS = {
    **{f"v_pk_{name}": decode_packed for name in PACKED.split()},
    "v_pk_mov_b32": decode_packed_move,
    "v_fma_mix_f32": decode_mixed,
    "v_fma_mixlo_f16": decode_mixed,
    "v_fma_mixhi_f16": decode_mixed,
}
