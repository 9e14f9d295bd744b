"""What the vector instructions on floating-point numbers compute, in IEEE mode."""

import functools
import math
import operator

import numpy as np

from emulator import division, ieee
from emulator.ieee import fma, maximum, minimum, quiet
from emulator.operands import F16, F32, F64, I16, I32, I64, MASK, U16, U32, bits_of
from emulator.operation import operations

RELATIONS = {
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "lg": lambda a, b: (a < b) | (a > b),
    "o": lambda a, b: (a == a) & (b == b),
    "neq": operator.ne,
    "nlt": lambda a, b: ~(a < b),
    "nle": lambda a, b: ~(a <= b),
    "ngt": lambda a, b: ~(a > b),
    "nge": lambda a, b: ~(a >= b),
    "nlg": lambda a, b: ~((a < b) | (a > b)),
    "u": lambda a, b: (a != a) | (b != b),
}


def is_in_class(values, classes):
    """The bits stand for a signalling NaN, a quiet NaN, and then -infinity up to +infinity."""
    size = 3 - np.isfinite(values) - ieee.is_below_normal(values) - (values == 0)
    number = np.where(np.signbit(values), 5 - size, 6 + size)
    bit = np.where(np.isnan(values), ~ieee.is_signalling(values), number)
    return classes >> bit & 1 == 1


def approximation(function):
    """Works in a wider type. The approximations for floats take and give no denormals."""

    def compute(values):
        if values.dtype == F32:
            return ieee.flush(function(ieee.flush(values).astype(F64)).astype(F32))
        return function(values.astype(np.longdouble if values.dtype == F64 else F64))

    return compute


def reciprocal(values):
    """Rounds a double's only once. Division needs that if the divisor's digits are all ones."""
    return np.reciprocal(values) if values.dtype == F64 else approximation(np.reciprocal)(values)


def sine_of_turns(turns):
    """Reduces the angle first, so that every multiple of half a turn gives exactly zero."""
    angle = np.where(turns == 0, turns, turns - np.rint(turns))
    angle = np.where(abs(angle) > 0.25, np.copysign(0.5, angle) - angle, angle)
    return np.sin(2 * np.pi * angle)


def fraction(values):
    below_one = np.nextafter(values.dtype.type(1), values.dtype.type(0))
    return np.minimum(values - np.floor(values), below_one)


def exponent(values):
    return np.where(np.isfinite(values), np.frexp(values)[1], 0)


def median(a, b, c):
    has_nan = np.isnan(a) | np.isnan(b) | np.isnan(c)
    middle = maximum(minimum(a, b), minimum(maximum(a, b), c))
    return np.where(has_nan, minimum(minimum(a, b), c), middle)


TWO_OVER_PI_BITS = 1201


@functools.cache
def two_over_pi():
    """The first bits after the binary point, by Machin's formula."""
    one = 1 << TWO_OVER_PI_BITS + 64

    def arccotangent(x):
        return sum((-1) ** k * (one // x ** (2 * k + 1) // (2 * k + 1)) for k in range(300))

    pi = 16 * arccotangent(5) - 4 * arccotangent(239)
    return (2 * one << TWO_OVER_PI_BITS) // pi


def segment_of_two_over_pi(values, segments):
    """Gives the 53 bits of 2 / pi that the reduction of each angle needs next."""

    def segment(exponent_field, number):
        skipped = 53 * (number & 31) + max(exponent_field - 1077, 0)
        bits = (two_over_pi() << skipped + 53 >> TWO_OVER_PI_BITS) % 2**53
        return math.ldexp(bits, -53 - skipped + (128 if exponent_field >= 1968 else 0))

    return np.array(list(map(segment, ieee.exponent_field(values).tolist(), segments.tolist())))


def arithmetic(dtype):
    """The instructions that exist for halves, floats and doubles."""
    t = f"f{8 * dtype.itemsize}"
    integer = I16 if dtype == F16 else I32
    of_one = {
        f"v_floor_{t}": lambda a: quiet(np.floor(a)),
        f"v_ceil_{t}": lambda a: quiet(np.ceil(a)),
        f"v_trunc_{t}": lambda a: quiet(np.trunc(a)),
        f"v_rndne_{t}": lambda a: quiet(np.rint(a)),
        f"v_fract_{t}": fraction,
        f"v_frexp_mant_{t}": lambda a: np.frexp(a)[0],
        f"v_rcp_{t} v_rcp_iflag_{t}": reciprocal,
        f"v_sqrt_{t}": approximation(np.sqrt),
        f"v_rsq_{t}": approximation(lambda a: 1 / np.sqrt(a)),
        f"v_exp_{t}": approximation(np.exp2),
        f"v_log_{t}": approximation(np.log2),
        f"v_sin_{t}": approximation(sine_of_turns),
        f"v_cos_{t}": approximation(lambda a: sine_of_turns(0.25 - abs(a - np.rint(a)))),
    }
    of_two = {
        f"v_add_{t}": operator.add,
        f"v_sub_{t}": operator.sub,
        f"v_subrev_{t}": lambda a, b: b - a,
        f"v_mul_{t}": operator.mul,
        f"v_min_{t}": minimum,
        f"v_max_{t}": maximum,
    }
    of_three = {
        f"v_fma_{t} v_fmaak_{t} v_fmamk_{t}": fma,
        f"v_min3_{t}": lambda a, b, c: minimum(minimum(a, b), c),
        f"v_max3_{t}": lambda a, b, c: maximum(maximum(a, b), c),
        f"v_minmax_{t}": lambda a, b, c: maximum(minimum(a, b), c),
        f"v_maxmin_{t}": lambda a, b, c: minimum(maximum(a, b), c),
        f"v_med3_{t}": median,
        f"v_div_fixup_{t}": division.fix_up,
    }
    last_step = {f"v_div_fmas_{t}": division.fused_step}
    return (
        operations(dtype, [dtype], of_one)
        | operations(dtype, [dtype] * 2, of_two)
        | operations(dtype, [dtype] * 3, of_three)
        | operations(dtype, [dtype] * 3, {f"v_fmac_{t}": fma}, accumulates=True)
        | operations(dtype, [dtype, integer], {f"v_ldexp_{t}": np.ldexp})
        | operations(integer, [dtype], {f"v_frexp_exp_i{8 * integer.itemsize}_{t}": exponent})
        | operations([dtype, MASK], [dtype] * 3, {f"v_div_scale_{t}": division.scale})
        | operations(dtype, [dtype, dtype, dtype, MASK], last_step, keeps_denormals=True)
        | operations(MASK, [dtype] * 2, {f"v_cmp_{r}_{t}": f for r, f in RELATIONS.items()})
        | operations(MASK, [dtype, U16], {f"v_cmp_class_{t}": is_in_class}, keeps_denormals=True)
    )


def to_integer(dtype, rounding=np.trunc):
    """Saturates, and gives zero for a NaN."""
    limits = np.iinfo(dtype)
    return lambda a: np.nan_to_num(rounding(a.astype(F64))).clip(limits.min, limits.max).astype(I64)


def conversion(result, source):
    name = f"v_cvt_{result.kind}{8 * result.itemsize}_{source.kind}{8 * source.itemsize}"
    function = (lambda a: quiet(a.astype(result))) if result.kind == "f" else to_integer(result)
    return operations(result, [source], {name: function})


def pack(low, high):
    return bits_of(high).astype(U32) << 16 | bits_of(low)


def pack_toward_zero(low, high):
    return pack(ieee.round_toward_zero(low, F16), ieee.round_toward_zero(high, F16))


CONVERTIBLE = [(F16, F32), (F32, F64), (F16, I16), (F16, U16)]
CONVERTIBLE += [(F32, I32), (F32, U32), (F64, I32), (F64, U32)]
FROM_BYTE = {f"v_cvt_f32_ubyte{n}": lambda a, n=n: a >> 8 * n & 0xFF for n in range(4)}
ROUNDED_TO_INTEGER = {
    "v_cvt_flr_i32_f32 v_cvt_floor_i32_f32": to_integer(I32, np.floor),
    "v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32": to_integer(I32, lambda a: np.floor(a + 0.5)),
}

OPERATIONS = {
    **arithmetic(F16),
    **arithmetic(F32),
    **arithmetic(F64),
    **{
        name: row
        for one, other in CONVERTIBLE
        for name, row in (conversion(one, other) | conversion(other, one)).items()
    },
    **operations(F32, [U32], FROM_BYTE),
    **operations(I32, [F32], ROUNDED_TO_INTEGER),
    **operations(U32, [F16] * 2, {"v_pack_b32_f16": pack}),
    **operations(U32, [F32] * 2, {"v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32": pack_toward_zero}),
    **operations(F64, [F64, U32], {"v_trig_preop_f64": segment_of_two_over_pi}),
}
