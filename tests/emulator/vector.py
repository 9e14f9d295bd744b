"""Joins a row of vector arithmetic to its operands, in the plain, SDWA, DPP and dual encodings."""

import numpy as np

from emulator import ieee, lane_exchange, operands, vector_float, vector_integer
from emulator.errors import OutOfBounds, Unsupported
from emulator.instruction import Instruction
from emulator.operands import F32, I64, MASK, U32, bits_of
from emulator.wave import M0

OPERATIONS = vector_integer.OPERATIONS | vector_float.OPERATIONS

# The part of a register that SDWA selects, as a shift and a width.
SDWA_FIELDS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (16, 16)}
SDWA_FIELDS |= {f"BYTE_{n}": (8 * n, 8) for n in range(4)}
KEEPS_SOURCES, KEEPS_RESULTS = 1, 2


def in_denormal_mode(wave, values, keeps):
    """Floats have two bits of the mode, and halves and doubles share the other two."""
    mode = wave.denormal_mode if values.dtype == F32 else wave.denormal_mode >> 2
    return values if mode & keeps or values.dtype.kind != "f" else ieee.flush(values)


def clamped(operation):
    """The operation's function, with a result between 0 and 1 or within its integer type."""
    dtype = operation.results[0]

    def saturate(*sources):
        exact = operation.function(*(source.astype(I64) for source in sources))
        return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)

    def clamp(*sources):
        result = operation.function(*sources)
        return np.where(result > 0, np.minimum(result, 1), 0)

    if dtype.kind != "f" and not operation.saturates:
        raise Unsupported("unknown modifier clamp")
    return clamp if dtype.kind == "f" else saturate


def evaluator(operation, readers, has_clamp):
    """A function of a wave that gives the operation's results, each in its type."""
    function = clamped(operation) if has_clamp else operation.function

    def evaluate(wave):
        sources = [read(wave) for read in readers]
        may_flush = wave.denormal_mode != 0xF
        if may_flush and not operation.keeps_denormals:
            sources = [in_denormal_mode(wave, source, KEEPS_SOURCES) for source in sources]
        results = function(*sources)
        if len(operation.results) == 1:
            results = [results.astype(operation.results[0], copy=False)]
        else:
            results = list(map(np.ndarray.astype, results, operation.results))
        if may_flush:
            results[0] = in_denormal_mode(wave, results[0], KEEPS_RESULTS)
        return results

    return evaluate


def source_reader(instruction, position, text, dtype, selects_high, exchange):
    if dtype == MASK:
        return operands.mask_reader(text)
    text, negate, absolute = operands.split_sign_modifiers(text)
    is_signed = text.startswith("sext(")
    text, is_high = operands.split_half(text[5:-1] if is_signed else text)
    read = operands.bits_reader(text, dtype)
    if exchange and position == 0:
        read = exchange.reader(read)
    if field := instruction.take_text(f"src{position}_sel"):
        read = operands.select_field(read, *SDWA_FIELDS[field], is_signed)
    elif is_high or selects_high:
        read = operands.select_field(read, 16, 16)
    return operands.as_type(read, dtype, negate, absolute)


def keeps_other_half(instruction, operation):
    """On CDNA, the 16-bit instructions that older GPUs had still clear the high half."""
    if instruction.is_rdna or instruction.name in ("v_add_i16", "v_sub_i16"):
        return True
    return len(operation.sources) == 3 and "legacy" not in instruction.name


def result_writer(instruction, operation, text, dtype, selects_high):
    if dtype == MASK:
        return operands.mask_writer(text)
    text, is_high = operands.split_half(text)
    if field := instruction.take_text("dst_sel"):
        unused = instruction.take_text("dst_unused")
        if unused not in ("UNUSED_PAD", "UNUSED_PRESERVE"):
            raise Unsupported(f"unknown modifier {unused}")
        write = operands.field_writer(text, *SDWA_FIELDS[field], unused == "UNUSED_PRESERVE")
    elif dtype.itemsize == 2:
        shift = 16 if is_high or selects_high else 0
        write = operands.field_writer(text, shift, 16, keeps_other_half(instruction, operation))
    else:
        write = operands.bits_writer(text)
    if dtype.kind == "u":
        return write
    return lambda wave, values, active: write(wave, bits_of(values), active)


def split_operands(instruction, operation):
    """The destinations and the sources, with those that the text leaves out."""
    texts = instruction.operands
    if instruction.is_rdna and instruction.name.startswith("v_cmpx_"):
        texts = ["exec_lo", *texts]
    if operation.accumulates:
        texts = [*texts, texts[0]]
    if instruction.name.startswith(("v_div_fmas_", "v_dual_cndmask_")):
        texts = [*texts, "vcc"]
    count = len(operation.results)
    if len(texts) != count + len(operation.sources):
        raise Unsupported(f"unknown form of {instruction.name}")
    return texts[:count], texts[count:]


def find_operation(instruction):
    name = instruction.name.replace("v_dual_", "v_").replace("v_cmpx_", "v_cmp_")
    if name == "v_dot4_i32_iu8":
        # Here neg_lo tells which of the two sources holds signed bytes.
        signs = instruction.take_list("neg_lo", [0, 0])[:2]
        function = vector_integer.dot_product(*("i1" if sign else "u1" for sign in signs))
        return OPERATIONS["v_dot4_i32_i8"]._replace(function=function)
    if name not in OPERATIONS:
        raise Unsupported(f"unknown instruction {instruction.name}")
    return OPERATIONS[name]


def decode_in_two_steps(instruction):
    """Gives one function that computes the results, and another that stores them."""
    operation = find_operation(instruction)
    destinations, sources = split_operands(instruction, operation)
    # op_sel has a flag for each source, and then one for the destination.
    op_sel = instruction.take_list("op_sel", [0])
    exchange = lane_exchange.Dpp(instruction) if instruction.mnemonic.endswith("_dpp") else None
    readers = [
        source_reader(instruction, n, text, dtype, op_sel[:-1][n : n + 1] == [1], exchange)
        for n, (text, dtype) in enumerate(zip(sources, operation.sources, strict=True))
    ]
    writers = [
        result_writer(instruction, operation, text, dtype, op_sel[-1])
        for text, dtype in zip(destinations, operation.results, strict=True)
    ]

    def store(wave, results):
        active = exchange.written_lanes(wave) if exchange else wave.active
        for n, write in enumerate(writers):
            write(wave, results[n], active)

    return evaluator(operation, readers, instruction.take_flag("clamp")), store


def decode(instruction):
    evaluate, store = decode_in_two_steps(instruction)

    def execute(wave):
        if wave.register_offsets:
            move_indexed(wave, instruction, *wave.register_offsets[:2])
        else:
            store(wave, evaluate(wave))

    return execute


def decode_dual(text, lanes):
    """Both halves of RDNA's `x :: y` read their sources before either writes."""
    halves = [Instruction(half, lanes) for half in text.split(" :: ")]
    (evaluate_x, store_x), (evaluate_y, store_y) = map(decode_in_two_steps, halves)
    for half in halves:
        half.check_all_taken()

    def execute(wave):
        x, y = evaluate_x(wave), evaluate_y(wave)
        store_x(wave, x)
        store_y(wave, y)

    return execute


def move_indexed(wave, instruction, destination_offset, source_offset):
    """Moves to or from an array that the compiler keeps in registers."""
    if instruction.name not in ("v_mov_b32", "v_movrels_b32", "v_movreld_b32"):
        raise Unsupported(f"unknown instruction {instruction.name} with indexed registers")
    destination, source = instruction.operands
    if source_offset:
        source = indexed_register(source, source_offset)
    values = operands.bits_reader(source, U32)(wave)
    write = operands.bits_writer(indexed_register(destination, destination_offset))
    write(wave, values, wave.active)


def indexed_register(text, offset):
    number = operands.required_registers(text, "v")[0] + offset
    if number > 255:
        raise OutOfBounds(f"there is no register v{number}")
    return f"v{number}"


def decode_swap(instruction):
    one, other = instruction.operands
    move = instruction.name.replace("swap", "mov")
    return decode_dual(f"{move} {one}, {other} :: {move} {other}, {one}", instruction.lanes)


DECODERS = {
    "v_swap_b32": decode_swap,
    "v_swap_b16": decode_swap,
    "v_movrels_b32": lambda i: lambda wave: move_indexed(wave, i, 0, wave.sgprs[M0]),
    "v_movreld_b32": lambda i: lambda wave: move_indexed(wave, i, wave.sgprs[M0], 0),
}
