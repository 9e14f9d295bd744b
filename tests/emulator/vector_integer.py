"""What the vector instructions on integers compute. A result is cut to its destination's width."""

import operator

import numpy as np

from emulator.operands import I16, I32, I64, MASK, U16, U32, U64, bits_of
from emulator.operation import operations
from emulator.scalar import leading_zeros, reverse_bits, trailing_zeros


def in_each_lane(function):
    """Applies a function of one Python int."""
    return lambda values: np.array([function(value) for value in values.tolist()], I64)


count_ones = in_each_lane(int.bit_count)


def wide(values):
    return values.astype(I64 if values.dtype.kind == "i" else U64)


def shift_left(count, value):
    return value << (count & 8 * value.itemsize - 1).astype(value.dtype)


def shift_right(count, value):
    return value >> (count & 8 * value.itemsize - 1).astype(value.dtype)


def product_24(a, b):
    """Multiplies the low 24 bits, which are signed if the type is."""
    return wide(a << 8 >> 8) * wide(b << 8 >> 8)


def bit_field(value, offset, length):
    unused = 32 - (length & 31).astype(value.dtype)
    return np.where(unused == 32, 0, shift_right(offset, value) << unused >> unused)


def joined(high, low):
    return wide(high) << 32 | low


def parts(values, dtype):
    """Splits each lane's word into a row of bytes or halves."""
    return np.ascontiguousarray(values).view(dtype).reshape(len(values), -1).astype(I64)


def permute_bytes(high, low, selectors):
    """Selectors 0 to 7 take a byte, 8 to 11 spread a half's sign, 12 gives 0, the rest 0xff."""
    octets = parts(joined(high, low), "u1")
    signs = (octets[:, 1::2] >> 7) * 0xFF
    choices = np.hstack([octets, signs, np.tile([0, 0xFF], (len(low), 1))])
    chosen = np.take_along_axis(choices, np.minimum(parts(selectors, "u1"), 13), axis=1)
    return chosen.astype("u1").view(U32).ravel()


def dot_product(left_type, right_type):
    def dot(a, b, addend):
        return (parts(a.astype(U32), left_type) * parts(b.astype(U32), right_type)).sum(1) + addend

    return dot


def sum_of_differences(dtype):
    return lambda a, b, addend: abs(parts(a, dtype) - parts(b, dtype)).sum(1) + addend


def count_lower_lanes(first_lane):
    """Counts the bits that stand for lanes below each lane, in a mask of 32 lanes."""

    def count(mask, addend):
        lower_lanes = np.clip(np.arange(len(mask)) - first_lane, 0, 32)
        return count_ones(mask & (1 << lower_lanes) - 1) + addend

    return count


def with_carry(function):
    def compute(*sources):
        exact = function(*(source.astype(I64) for source in sources))
        return exact, exact >> 32 != 0

    return compute


def multiply_add_64(a, b, addend):
    """The second result is bit 64 of the exact sum."""
    exact = a.astype(object) * b.astype(object) + addend.astype(object)
    return (exact % 2**64).astype(U64), (exact >> 64 & 1).astype(bool)


def median(a, b, c):
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def select(a, b, takes_second):
    return np.where(takes_second, b, a)


def pack_saturated(dtype):
    def pack(low, high):
        limits = np.iinfo(dtype)
        low, high = (bits_of(x.clip(limits.min, limits.max).astype(dtype)) for x in (low, high))
        return high.astype(U32) << 16 | low

    return pack


RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def comparisons(dtype):
    t = f"{dtype.kind}{8 * dtype.itemsize}"
    return operations(MASK, [dtype] * 2, {f"v_cmp_{r}_{t}": f for r, f in RELATIONS.items()})


def arithmetic(dtype):
    """The instructions that exist for signed and unsigned integers of 16 and 32 bits."""
    t = f"{dtype.kind}{8 * dtype.itemsize}"
    sums = {
        f"v_add_{t} v_add_nc_{t}": operator.add,
        f"v_sub_{t} v_sub_nc_{t}": operator.sub,
        f"v_subrev_{t} v_subrev_nc_{t}": lambda a, b: b - a,
    }
    of_three = {
        f"v_min3_{t}": lambda a, b, c: np.minimum(np.minimum(a, b), c),
        f"v_max3_{t}": lambda a, b, c: np.maximum(np.maximum(a, b), c),
        f"v_minmax_{t}": lambda a, b, c: np.maximum(np.minimum(a, b), c),
        f"v_maxmin_{t}": lambda a, b, c: np.minimum(np.maximum(a, b), c),
        f"v_med3_{t}": median,
    }
    return (
        operations(dtype, [dtype] * 2, sums, saturates=True)
        | operations(dtype, [dtype] * 2, {f"v_min_{t}": np.minimum, f"v_max_{t}": np.maximum})
        | operations(dtype, [dtype] * 3, of_three)
        | comparisons(dtype)
    )


def products(word, half):
    """The multiplications that exist for both signs."""
    s = word.kind
    of_two = {
        f"v_mul_lo_{s}32": operator.mul,
        f"v_mul_hi_{s}32": lambda a, b: wide(a) * wide(b) >> 32,
        f"v_mul_{s}32_{s}24": product_24,
        f"v_mul_hi_{s}32_{s}24": lambda a, b: product_24(a, b) >> 32,
    }
    dots = {
        f"v_dot4_{s}32_{s}8": dot_product(f"{s}1", f"{s}1"),
        f"v_dot2_{s}32_{s}16": dot_product(half, half),
    }
    long = np.dtype(f"{s}8")
    of_24_bits = {f"v_mad_{s}32_{s}24": lambda a, b, c: product_24(a, b) + c}
    of_halves = {f"v_mad_{s}16 v_mad_legacy_{s}16": lambda a, b, c: a * b + c}
    widening = {f"v_mad_{s}32_{s}16": lambda a, b, c: wide(a) * b + c}
    return (
        operations(word, [word] * 2, of_two)
        | operations(word, [word] * 3, of_24_bits)
        | operations(word, [word] * 3, dots, saturates=True)
        | operations(half, [half] * 3, of_halves, saturates=True)
        | operations(word, [half, half, word], widening)
        | operations([long, MASK], [word, word, long], {f"v_mad_{s}64_{s}32": multiply_add_64})
        | operations(U32, [word] * 2, {f"v_cvt_pk_{s}16_{s}32": pack_saturated(half)})
    )


def bitwise(bits, integer):
    """The instructions that treat 16, 32 or 64 bits alike."""
    n = 8 * bits.itemsize
    count = U16 if n == 16 else U32
    of_two = {
        f"v_and_b{n}": operator.and_,
        f"v_or_b{n}": operator.or_,
        f"v_xor_b{n}": operator.xor,
        f"v_xnor_b{n}": lambda a, b: ~(a ^ b),
    }
    shifts = {f"v_lshlrev_b{n}": shift_left, f"v_lshrrev_b{n}": shift_right}
    return (
        operations(bits, [bits], {f"v_mov_b{n}": np.copy, f"v_not_b{n}": operator.invert})
        | operations(bits, [bits] * 2, of_two)
        | operations(bits, [count, bits], shifts)
        | operations(integer, [count, integer], {f"v_ashrrev_i{n}": shift_right})
        | operations(bits, [bits, bits, MASK], {f"v_cndmask_b{n}": select})
    )


OF_ONE_WORD = {
    "v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32": np.copy,
    "v_bfrev_b32": in_each_lane(lambda a: reverse_bits(a, 32)),
    "v_ffbh_u32 v_clz_i32_u32": in_each_lane(lambda a: leading_zeros(a, 32)),
    "v_ffbh_i32 v_cls_i32": in_each_lane(lambda a: leading_zeros(min(a, a ^ 0xFFFFFFFF), 32)),
    "v_ffbl_b32 v_ctz_i32_b32": in_each_lane(trailing_zeros),
}
OF_TWO_WORDS = {
    "v_bcnt_u32_b32": lambda a, b: count_ones(a) + b,
    "v_bfm_b32": lambda a, b: shift_left(b, shift_left(a, np.ones_like(a)) - 1),
    "v_mbcnt_lo_u32_b32": count_lower_lanes(0),
    "v_mbcnt_hi_u32_b32": count_lower_lanes(32),
}
OF_THREE_WORDS = {
    "v_add3_u32": lambda a, b, c: a + b + c,
    "v_or3_b32": lambda a, b, c: a | b | c,
    "v_xor3_b32": lambda a, b, c: a ^ b ^ c,
    "v_and_or_b32": lambda a, b, c: a & b | c,
    "v_xad_u32": lambda a, b, c: (a ^ b) + c,
    "v_add_lshl_u32": lambda a, b, c: shift_left(c, a + b),
    "v_lshl_add_u32": lambda a, b, c: shift_left(b, a) + c,
    "v_lshl_or_b32": lambda a, b, c: shift_left(b, a) | c,
    "v_bfi_b32": lambda a, b, c: a & b | ~a & c,
    "v_bfe_u32": bit_field,
    "v_alignbit_b32": lambda a, b, c: joined(a, b) >> (c & 31),
    "v_alignbyte_b32": lambda a, b, c: joined(a, b) >> 8 * (c & 3),
    "v_perm_b32": permute_bytes,
    "v_sad_u8": sum_of_differences("u1"),
    "v_sad_u16": sum_of_differences(U16),
    "v_sad_u32": sum_of_differences(U32),
}
WITH_CARRY_OUT = {
    "v_add_co_u32": with_carry(operator.add),
    "v_sub_co_u32": with_carry(operator.sub),
    "v_subrev_co_u32": with_carry(lambda a, b: b - a),
}
WITH_CARRY_IN_AND_OUT = {
    "v_addc_co_u32 v_add_co_ci_u32": with_carry(lambda a, b, carry: a + b + carry),
    "v_subb_co_u32 v_sub_co_ci_u32": with_carry(lambda a, b, borrow: a - b - borrow),
    "v_subbrev_co_u32 v_subrev_co_ci_u32": with_carry(lambda a, b, borrow: b - a - borrow),
}
ACCUMULATING = {
    "v_dot4c_i32_i8": dot_product("i1", "i1"),
    "v_dot2c_i32_i16": dot_product(I16, I16),
}

OPERATIONS = {
    **arithmetic(U16),
    **arithmetic(I16),
    **arithmetic(U32),
    **arithmetic(I32),
    **comparisons(U64),
    **comparisons(I64),
    **products(U32, U16),
    **products(I32, I16),
    **bitwise(U16, I16),
    **bitwise(U32, I32),
    **bitwise(U64, I64),
    **operations(U32, [U32], OF_ONE_WORD),
    **operations(U32, [U32] * 2, OF_TWO_WORDS),
    **operations(U32, [U32] * 3, OF_THREE_WORDS),
    **operations([U32, MASK], [U32] * 2, WITH_CARRY_OUT),
    **operations([U32, MASK], [U32, U32, MASK], WITH_CARRY_IN_AND_OUT),
    **operations(I32, [I32] * 3, ACCUMULATING, accumulates=True),
    **operations(I32, [I32, U32, U32], {"v_bfe_i32": bit_field}),
    **operations(U16, [U16] * 2, {"v_mul_lo_u16": operator.mul}),
    **operations(U32, [U16], {"v_cvt_u32_u16": wide}),
    **operations(I32, [I16], {"v_cvt_i32_i16": wide}),
    **operations(U64, [U64, U32, U64], {"v_lshl_add_u64": lambda a, b, c: (a << (b & 7)) + c}),
}
