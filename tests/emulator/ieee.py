"""The floating-point arithmetic that NumPy lacks, on arrays of halves, floats or doubles."""

import ctypes
import ctypes.util
from fractions import Fraction

import numpy as np

from emulator.operands import F64, I64, bits_of

c_fma = ctypes.CDLL(ctypes.util.find_library("m")).fma
c_fma.argtypes, c_fma.restype = [ctypes.c_double] * 3, ctypes.c_double


def quiet_bit(values):
    return 1 << np.finfo(values.dtype).nmant - 1


def is_signalling(values):
    return np.isnan(values) & (bits_of(values) & quiet_bit(values) == 0)


def quiet(values):
    quieted = (bits_of(values) | quiet_bit(values)).view(values.dtype)
    return np.where(np.isnan(values), quieted, values)


def is_below_normal(values):
    return abs(values) < np.finfo(values.dtype).tiny


def flush(values):
    """Replaces denormals by zeros of the same sign."""
    return np.where(is_below_normal(values), np.copysign(np.zeros_like(values), values), values)


def exponent_field(values):
    limits = np.finfo(values.dtype)
    return (bits_of(values) >> limits.nmant).astype(I64) & 2**limits.nexp - 1


def sum_rounded_to_odd(a, b):
    """Adds doubles so that rounding the sum to a narrower type rounds the exact sum once."""
    total = a + b
    part_of_b = total - a
    error = (a - (total - part_of_b)) + (b - part_of_b)
    must_move = np.isfinite(total) & (error != 0) & (bits_of(total) & 1 == 0)
    return np.where(must_move, np.nextafter(total, np.copysign(np.inf, error)), total)


def fma(a, b, c):
    if a.dtype == F64:
        return np.array(list(map(c_fma, a.tolist(), b.tolist(), c.tolist())))
    return scaled_fma(a, b, c, 0)


def scaled_fma(a, b, c, powers):
    """Gives (a * b + c) * 2 ** powers, rounded once."""
    if a.dtype != F64:
        total = sum_rounded_to_odd(a.astype(F64) * b.astype(F64), c.astype(F64))
        return np.ldexp(total, powers).astype(a.dtype)
    results = np.ldexp(fma(a, b, c), powers)
    # Scaling is exact unless it makes a denormal, which would be a second rounding.
    for lane in np.flatnonzero((powers < 0) & (abs(results) <= np.finfo(F64).tiny)):
        exact = Fraction(a[lane]) * Fraction(b[lane]) + Fraction(c[lane])
        results[lane] = np.copysign(float(exact / 2 ** int(-powers[lane])), results[lane])
    return results


def extreme(a, b, prefers_a):
    """Passes over a quiet NaN, but a signalling NaN makes the result a NaN."""
    takes_a = is_signalling(a) | ~is_signalling(b) & (np.isnan(b) | prefers_a)
    return quiet(np.where(takes_a, a, b))


def minimum(a, b):
    return extreme(a, b, (a < b) | (a == b) & np.signbit(a))


def maximum(a, b):
    return extreme(a, b, (a > b) | (a == b) & np.signbit(b))


def round_toward_zero(values, dtype):
    nearest = quiet(values.astype(dtype))
    return np.where(abs(nearest) > abs(values), np.nextafter(nearest, dtype.type(0)), nearest)
