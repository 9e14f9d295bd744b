"""The scalar instructions: arithmetic, comparisons, branches and the control of a wave."""

import operator
import re

from emulator.errors import Trap, Unsupported
from emulator.instruction import by_name
from emulator.operands import I32, I64, U32, U64, scalar_reader, scalar_writer, signed
from emulator.wave import EXEC, VCC


def bit_field(value, control, width, is_signed):
    offset, length = control % width, control >> 16 & 0x7F
    if length == 0:
        return 0
    return signed(value >> offset, length) if is_signed else value >> offset & 2**length - 1


def leading_zeros(value, width):
    return width - value.bit_length() if value else -1


def trailing_zeros(value):
    return (value & -value).bit_length() - 1


def reverse_bits(value, width):
    return int(f"{value:0{width}b}"[::-1], 2)


def pack(low, high):
    return low & 0xFFFF | high << 16


# What an instruction leaves in SCC, from its result before that is cut to the destination's width.
def unchanged(result, width, sources):
    return None


def nonzero(result, width, sources):
    return result % 2**width != 0


def carry(result, width, sources):
    return result >> width != 0


def overflow(result, width, sources):
    return result != signed(result, width)


def took_first(result, width, sources):
    return result != sources[1]


SCC = None  # As a source's type, this stands for the SCC bit, which the text does not name.

BITWISE = by_name(
    {
        "and": operator.and_,
        "or": operator.or_,
        "xor": operator.xor,
        "nand": lambda a, b: ~(a & b),
        "nor": lambda a, b: ~(a | b),
        "xnor": lambda a, b: ~(a ^ b),
        "andn1 and_not0": lambda a, b: ~a & b,
        "andn2 and_not1": lambda a, b: a & ~b,
        "orn1 or_not0": lambda a, b: ~a | b,
        "orn2 or_not1": lambda a, b: a | ~b,
    }
)


def rows_of_width(n, bits, integer):
    """The instructions that exist for both 32 and 64 bits."""
    return {
        **{f"s_{name}_b{n}": ([bits, bits], nonzero, how) for name, how in BITWISE.items()},
        f"s_mov_b{n}": ([bits], unchanged, lambda a: a),
        f"s_not_b{n}": ([bits], nonzero, operator.invert),
        f"s_cselect_b{n}": ([bits, bits, SCC], unchanged, lambda a, b, scc: a if scc else b),
        f"s_lshl_b{n}": ([bits, U32], nonzero, lambda a, b: a << b % n),
        f"s_lshr_b{n}": ([bits, U32], nonzero, lambda a, b: a >> b % n),
        f"s_ashr_i{n}": ([integer, U32], nonzero, lambda a, b: a >> b % n),
        f"s_bfe_u{n}": ([bits, U32], nonzero, lambda a, b: bit_field(a, b, n, False)),
        f"s_bfe_i{n}": ([integer, U32], nonzero, lambda a, b: bit_field(a, b, n, True)),
        f"s_bfm_b{n}": ([U32, U32], unchanged, lambda a, b: 2 ** (a % n) - 1 << b % n),
        f"s_bitset0_b{n}": ([bits, U32], unchanged, lambda old, a: old & ~(1 << a % n)),
        f"s_bitset1_b{n}": ([bits, U32], unchanged, lambda old, a: old | 1 << a % n),
        f"s_brev_b{n}": ([bits], unchanged, lambda a: reverse_bits(a, n)),
        f"s_bcnt1_i32_b{n}": ([bits], nonzero, int.bit_count),
        f"s_ff1_i32_b{n} s_ctz_i32_b{n}": ([bits], unchanged, trailing_zeros),
        f"s_flbit_i32_b{n} s_clz_i32_u{n}": ([bits], unchanged, lambda a: leading_zeros(a, n)),
    }


# Each row has the sources' types, the rule for SCC and the function. Where the text has one source
# too few, the destination is the first source.
ARITHMETIC = by_name(
    {
        **rows_of_width(32, U32, I32),
        **rows_of_width(64, U64, I64),
        "s_add_u32": ([U32, U32], carry, operator.add),
        "s_sub_u32": ([U32, U32], carry, operator.sub),
        "s_addc_u32": ([U32, U32, SCC], carry, lambda a, b, scc: a + b + scc),
        "s_subb_u32": ([U32, U32, SCC], carry, lambda a, b, scc: a - b - scc),
        "s_add_i32": ([I32, I32], overflow, operator.add),
        "s_sub_i32": ([I32, I32], overflow, operator.sub),
        "s_mul_i32": ([I32, I32], unchanged, operator.mul),
        "s_mul_hi_u32": ([U32, U32], unchanged, lambda a, b: a * b >> 32),
        "s_mul_hi_i32": ([I32, I32], unchanged, lambda a, b: a * b >> 32),
        "s_min_u32": ([U32, U32], took_first, min),
        "s_min_i32": ([I32, I32], took_first, min),
        "s_max_u32": ([U32, U32], took_first, max),
        "s_max_i32": ([I32, I32], took_first, max),
        "s_abs_i32": ([I32], nonzero, abs),
        "s_absdiff_i32": ([I32, I32], nonzero, lambda a, b: abs(signed(a - b, 32))),
        "s_lshl1_add_u32": ([U32, U32], carry, lambda a, b: (a << 1) + b),
        "s_lshl2_add_u32": ([U32, U32], carry, lambda a, b: (a << 2) + b),
        "s_lshl3_add_u32": ([U32, U32], carry, lambda a, b: (a << 3) + b),
        "s_lshl4_add_u32": ([U32, U32], carry, lambda a, b: (a << 4) + b),
        "s_flbit_i32 s_cls_i32": ([I32], unchanged, lambda a: leading_zeros(max(a, ~a), 32)),
        "s_sext_i32_i8": ([U32], unchanged, lambda a: signed(a, 8)),
        "s_sext_i32_i16 s_movk_i32": ([U32], unchanged, lambda a: signed(a, 16)),
        "s_addk_i32": ([I32, U32], overflow, lambda old, a: old + signed(a, 16)),
        "s_mulk_i32": ([I32, U32], unchanged, lambda old, a: old * signed(a, 16)),
        "s_pack_ll_b32_b16": ([U32, U32], unchanged, pack),
        "s_pack_lh_b32_b16": ([U32, U32], unchanged, lambda a, b: pack(a, b >> 16)),
        "s_pack_hl_b32_b16": ([U32, U32], unchanged, lambda a, b: pack(a >> 16, b)),
        "s_pack_hh_b32_b16": ([U32, U32], unchanged, lambda a, b: pack(a >> 16, b >> 16)),
    }
)


def comparisons(name, holds):
    return {
        f"s_cmp_{name}_u32": ([U32, U32], holds),
        f"s_cmp_{name}_i32": ([I32, I32], holds),
        f"s_cmp_{name}_u64": ([U64, U64], holds),
        f"s_cmpk_{name}_u32": ([U32, U32], lambda a, b: holds(a, b & 0xFFFF)),
        f"s_cmpk_{name}_i32": ([I32, U32], lambda a, b: holds(a, signed(b, 16))),
    }


COMPARISONS = {
    **comparisons("eq", operator.eq),
    **comparisons("lg", operator.ne),
    **comparisons("lt", operator.lt),
    **comparisons("le", operator.le),
    **comparisons("gt", operator.gt),
    **comparisons("ge", operator.ge),
    "s_bitcmp0_b32": ([U32, U32], lambda a, b: ~a >> b % 32 & 1),
    "s_bitcmp1_b32": ([U32, U32], lambda a, b: a >> b % 32 & 1),
    "s_bitcmp0_b64": ([U64, U32], lambda a, b: ~a >> b % 64 & 1),
    "s_bitcmp1_b64": ([U64, U32], lambda a, b: a >> b % 64 & 1),
}

SAVE_EXEC = {f"s_{name}_saveexec_b{n}": how for name, how in BITWISE.items() for n in (32, 64)}

BRANCHES = {
    "s_branch": lambda wave: True,
    "s_cbranch_scc0": lambda wave: not wave.scc,
    "s_cbranch_scc1": lambda wave: wave.scc,
    "s_cbranch_vccz": lambda wave: not wave.read_scalar(VCC, wave.lanes // 32),
    "s_cbranch_vccnz": lambda wave: wave.read_scalar(VCC, wave.lanes // 32),
    "s_cbranch_execz": lambda wave: not wave.read_scalar(EXEC, wave.lanes // 32),
    "s_cbranch_execnz": lambda wave: wave.read_scalar(EXEC, wave.lanes // 32),
}

# These only wait, give hints or manage caches.
WITHOUT_EFFECT = """
    s_nop s_setprio s_clause s_delay_alu s_set_inst_prefetch_distance s_waitcnt
    s_waitcnt_depctr s_waitcnt_vscnt buffer_inv buffer_wbl2 buffer_gl0_inv buffer_gl1_inv v_nop
"""


def source_readers(texts, types):
    def reader(text, dtype):
        read = scalar_reader(text, dtype)
        return read if dtype.kind == "u" else lambda wave: signed(read(wave), 8 * dtype.itemsize)

    named = [dtype for dtype in types if dtype is not SCC]
    readers = [reader(*pair) for pair in zip(texts[-len(named) :], named, strict=True)]
    return readers + [lambda wave: wave.scc] * (len(types) - len(named))


def decode_arithmetic(instruction):
    types, scc_rule, function = ARITHMETIC[instruction.name]
    readers = source_readers(instruction.operands, types)
    write = scalar_writer(instruction.operands[0])
    width = 64 if instruction.name.endswith("64") else 32

    def execute(wave):
        sources = [read(wave) for read in readers]
        result = function(*sources)
        write(wave, result)
        if (scc := scc_rule(result, width, sources)) is not None:
            wave.scc = int(scc)

    return execute


def decode_comparison(instruction):
    types, holds = COMPARISONS[instruction.name]
    left, right = source_readers(instruction.operands, types)

    def execute(wave):
        wave.scc = int(holds(left(wave), right(wave)))

    return execute


def decode_save_exec(instruction):
    combine, count = SAVE_EXEC[instruction.name], int(instruction.name[-2:]) // 32
    write = scalar_writer(instruction.operands[0])
    read = scalar_reader(instruction.operands[1], U64)

    def execute(wave):
        saved = wave.read_scalar(EXEC, count)
        wave.write_scalar(EXEC, count, combine(read(wave), saved))
        write(wave, saved)
        wave.scc = int(wave.read_scalar(EXEC, count) != 0)

    return execute


def decode_branch(instruction):
    is_taken = BRANCHES[instruction.name]

    def execute(wave):
        if is_taken(wave):
            wave.pc = instruction.target

    return execute


def decode_program_counter(instruction):
    """s_getpc_b64 saves the next address, s_setpc_b64 jumps, and s_swappc_b64 does both."""
    saves, jumps = instruction.name != "s_setpc_b64", instruction.name != "s_getpc_b64"
    write = scalar_writer(instruction.operands[0] if saves else "null")
    read = scalar_reader(instruction.operands[-1], U64)

    def execute(wave):
        if jumps:
            wave.pc = read(wave)
        write(wave, instruction.address + 4)

    return execute


def sets(attribute, value):
    return lambda wave: setattr(wave, attribute, value)


def decode_set_register(instruction):
    """Only the denormal modes can be set, which the compiler does around a division."""
    field = re.fullmatch(r"hwreg\(HW_REG_MODE, ([46]), 2\)", instruction.operands[0])
    if not field:
        raise Unsupported(f"unknown operand {instruction.operands[0]}")
    shift, read = int(field[1]) - 4, scalar_reader(instruction.operands[1], U32)

    def execute(wave):
        wave.denormal_mode = wave.denormal_mode & ~(3 << shift) | (read(wave) & 3) << shift

    return execute


def decode_index_on(instruction):
    read = scalar_reader(instruction.operands[0], U32)
    indexed = [name in instruction.operands[1] for name in ("DST", "SRC0", "SRC1", "SRC2")]

    def execute(wave):
        wave.register_offsets = [read(wave) & 0xFF if flag else 0 for flag in indexed]

    return execute


def decode_message(instruction):
    """The only message known is that by which a wave of RDNA gives back its vector registers."""
    if instruction.operands != ["sendmsg(MSG_DEALLOC_VGPRS)"]:
        raise Unsupported(f"unknown operand {instruction.operands[0]}")
    return decode_without_effect(instruction)


def decode_without_effect(instruction):
    instruction.modifiers.clear()
    return lambda wave: None


def trap(wave):
    raise Trap("the kernel trapped")


DECODERS = {
    **dict.fromkeys(ARITHMETIC, decode_arithmetic),
    **dict.fromkeys(COMPARISONS, decode_comparison),
    **dict.fromkeys(SAVE_EXEC, decode_save_exec),
    **dict.fromkeys(BRANCHES, decode_branch),
    **by_name(
        {
            WITHOUT_EFFECT: decode_without_effect,
            "s_getpc_b64 s_setpc_b64 s_swappc_b64": decode_program_counter,
            "s_setreg_b32 s_setreg_imm32_b32": decode_set_register,
            "s_denorm_mode": lambda i: sets("denormal_mode", int(i.operands[0], 0)),
            "s_set_gpr_idx_on": decode_index_on,
            "s_set_gpr_idx_off": lambda _: sets("register_offsets", None),
            "s_sendmsg": decode_message,
            "s_barrier": lambda _: sets("at_barrier", True),
            "s_sleep": lambda _: sets("gives_way", True),
            "s_endpgm": lambda _: sets("has_ended", True),
            "s_trap": lambda _: trap,
        }
    ),
}
