"""The three instructions with which the compiler surrounds Newton's iteration for a quotient.

The pseudocode in AMD's manuals does not give IEEE's quotient. These functions depart from it where
a comment says so, and test_emulator.py compares their results with the host's division.
"""

from typing import NamedTuple

import numpy as np

from emulator import ieee
from emulator.operands import F32, F64


class Scaling(NamedTuple):
    power: int
    # A quotient is near overflow if the exponents differ by this much.
    large_difference: int
    # The remainder may be inexact if the numerator's exponent field is no more than this.
    small_exponent: int


SCALINGS = {F32: Scaling(64, 96, 23), F64: Scaling(128, 768, 53)}


def scale(value, denominator, numerator):
    """Scales `value`, which is one of the other two, to keep the iteration clear of denormals.

    The second result tells whether only one of the two is scaled, which fused_step() must undo.
    """
    power, large_difference, small_exponent = SCALINGS[value.dtype]
    exponent = ieee.exponent_field(numerator)
    is_huge = exponent - ieee.exponent_field(denominator) >= large_difference
    is_tiny = abs(numerator / denominator) < np.finfo(value.dtype).tiny
    has_tiny_reciprocal = ieee.is_below_normal(np.reciprocal(denominator))
    is_denominator = value == denominator
    # The first row that holds gives the power, and whether only one operand is scaled.
    rows = [
        (is_huge, power * is_denominator, True),
        (ieee.is_below_normal(denominator), power, False),
        # The manuals scale this denominator up, which overflows.
        (has_tiny_reciprocal & is_tiny, -power * is_denominator, True),
        (has_tiny_reciprocal, -power, False),
        (is_tiny, power * (value == numerator), True),
        (exponent <= small_exponent, power, False),
    ]
    conditions, powers, flags = zip(*rows, strict=True)
    has_zero = (numerator == 0) | (denominator == 0)
    scaled = np.ldexp(value, np.select(conditions, powers, 0))
    return np.where(has_zero, np.nan, scaled), np.select(conditions, flags, False) & ~has_zero


def fused_step(a, b, quotient, was_scaled):
    """The manuals always scale up, but a quotient that was near underflow must be scaled down."""
    power = SCALINGS[a.dtype].power
    return ieee.scaled_fma(a, b, quotient, np.where(abs(quotient) >= 2, power, -power) * was_scaled)


def fix_up(quotient, denominator, numerator):
    """Gives the quotient its sign, and replaces it where an operand or the result is special."""
    limits = np.finfo(quotient.dtype)
    has_special_operand = ~np.isfinite(numerator) | ~np.isfinite(denominator)
    has_special_operand |= (numerator == 0) | (denominator == 0)
    difference = ieee.exponent_field(numerator) - ieee.exponent_field(denominator)
    underflows = difference < limits.minexp - limits.nmant - 1
    # The manuals look for overflow in the denominator's exponent, and not in the quotient's.
    size = np.where(underflows, 0, np.where(np.isfinite(quotient), abs(quotient), np.inf))
    ordinary = np.where(np.signbit(numerator) ^ np.signbit(denominator), -size, size)
    return np.where(has_special_operand, numerator / denominator, ordinary)
