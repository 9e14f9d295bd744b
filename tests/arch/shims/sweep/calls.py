"""The calls of the sweep, and the error that CUDA documents for each.

The errors are those of the appendix "Mathematical Functions" of the CUDA C++ Programming Guide. In
a call, `#` stands for the suffix `f` of the function for floats, and for nothing with doubles.
"""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from result_types.record import STANDARD

from . import operands
from .operands import DOUBLE, FLOAT, Format

OVERLOADED_BY_CUDA = """
    cospi cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv exp10 j0 j1 jn normcdf normcdfinv
    rcbrt rsqrt sincos sincospi sinpi y0 y1 yn
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Error:
    """A result may be off by so many units in the last place, or by so much."""

    ulps: float = 0
    absolute: float = 0


@dataclass(frozen=True)
class Call:
    """`error` takes the operands' values by name, and gives None where NVIDIA's result is no
    guide. An exact function has no `error`."""

    pattern: str
    real: Format
    error: Callable[..., Error | None] | None = None

    @property
    def text(self):
        return self.pattern.replace("#", self.real.suffix)

    @property
    def overloaded_text(self):
        """The same call as C++ writes it: with no suffix, and in std where the standard has it."""
        name = self.pattern.partition("#")[0]
        if name in STANDARD:
            return "std::" + self.pattern.replace("#", "")
        return self.pattern.replace("#", "") if name in OVERLOADED_BY_CUDA else self.text

    @property
    def names(self):
        words = dict.fromkeys(re.findall(r"\w+", self.text))
        return tuple(word for word in words if word in operands.NAMES)

    @property
    def title(self):
        has_reals = set(self.names) & set(operands.REAL_NAMES)
        return f"{self.text} of {self.real.name}" if has_reals else self.text

    def rows(self):
        """Only a digest of an exact function's results is recorded, so it can have more."""
        count = 128 * min(len(self.names), 2) * (1 if self.error else 4)
        return operands.rows_of(self.names, self.real, count)


def ulps(count):
    return lambda **_: Error(count)


def of_both(text, float_error=None, double_error=None):
    """The call for floats and for doubles. An error is a function, or a count of ULPs."""
    return [
        Call(text, real, ulps(error) if isinstance(error, int) else error)
        for real, error in [(FLOAT, float_error), (DOUBLE, double_error)]
    ]


def exact(texts, real=FLOAT):
    return [Call(text, real) for text in texts]


def each(names, arguments):
    return [name + arguments for name in names.split()]


def each_rounding(names, operand):
    return [f"__{name}_{mode}({operand})" for name in names for mode in ("rn", "rz", "rd", "ru")]


def first_orders(count, absolute):
    """The error of j0, j1, y0 and y1."""
    return lambda x: Error(count) if abs(x) < 8 else Error(absolute=absolute)


def any_order(real, absolute):
    """The error of jn and yn. CUDA's bound is absolute, which would let jn be 0 and yn be anything
    before they oscillate. There they get the relative error that it allows j0 and y0."""

    def error(order, x):
        if abs(x) >= order:
            return Error(9, absolute)
        # Next to zero NVIDIA's recurrences overflow, so that jn(2, 0) is NaN.
        return Error(10 * absolute * 2**real.precision) if order < 2 or abs(x) > 2**-40 else None

    return error


def length(count):
    """NVIDIA's result may be infinite where the right one is the largest double."""
    return lambda **sides: None if sys.float_info.max in map(abs, sides.values()) else Error(count)


def log_gamma(count, lowest, absolute):
    """CUDA states no bound among the zeros below 0, where only an absolute one holds."""
    return lambda x: Error(count, absolute if lowest < x < -2.26 else 0)


def fast_logarithm(count, absolute):
    return lambda x: Error(absolute=absolute) if 0.5 <= x <= 2 else Error(count)


def fast_exponential(slope):
    return lambda x: Error(2 + abs(slope * x))


def fast_sine(x):
    """CUDA's bound holds up to pi. Beyond it the rounding of x / 2pi adds to the error, until no
    digit is left."""
    return Error(absolute=2**-21.19 * max(1, abs(x) / math.pi)) if abs(x) < 2**20 else None


def fast_tangent(x):
    """The fast tangent is the quotient of the fast sine and cosine, and has their errors."""
    sine = fast_sine(x)
    return sine and Error(2, 2 * sine.absolute / math.cos(x) ** 2)


def fast_power(x, y):
    """__powf is exp2f(y * __log2f(x)), which magnifies the logarithm's error. That may decide
    whether it overflows."""
    if not 0 < x < math.inf:
        return Error()
    power = y * math.log2(x)
    is_uncertain = 127.999 < power < 128.001 or (2**20 < abs(y) < math.inf and abs(x - 1) < 2**-20)
    return None if is_uncertain else Error(2 + 4 * max(abs(y), abs(power)))


EXACT_OF_BOTH = [
    *each("ceil floor trunc round rint nearbyint fabs sqrt logb", "#(x)"),
    *each("ilogb lrint llrint lround llround", "#(x)"),
    *each("copysign fdim fmax fmin fmod remainder nextafter", "#(x, y)"),
    *each("abs isfinite isinf isnan signbit", "(x)"),
    *each("__finite __isinf __isnan __signbit", "#(x)"),
    "min(x, y)",
    "max(x, y)",
    "max(0.1, x)",
    "fma#(x, y, z)",
    "ldexp#(x, n)",
    "scalbn#(x, n)",
    "scalbln#(x, long_n)",
    "scalbln(x, long(n))",
    "frexp#(x, &count)",
    "frexp#(x, &count), count",
    "modf#(x, &first)",
    "modf#(x, &first), first",
    "remquo#(x, y, &count)",
    "remquo#(x, y, &count), count",
    'isnan(x) ? x : nan#("1")',
]

EXACT_OF_FLOAT = [
    *each_rounding(["float2int", "float2uint", "float2ll", "float2ull"], "x"),
    "fdividef(x, y)",
    "__fmaf_rn(x, y, z)",
    "__saturatef(x)",
    "__frsqrt_rn(x)",
]

EXACT_OF_DOUBLE = [
    *each_rounding(["double2int", "double2uint", "double2ll", "double2ull", "double2float"], "x"),
    "__fma_rn(x, y, z)",
    "__double2hiint(x)",
    "__double2loint(x)",
]

OF_INTEGERS = [
    *each_rounding(["int2float"], "i"),
    *each_rounding(["uint2float"], "a"),
    *each_rounding(["ll2float", "ll2double"], "p"),
    *each_rounding(["ull2float", "ull2double"], "u"),
    *each("abs __clz __ffs __int2double_rn", "(i)"),
    *each("__brev __popc __uint2double_rn", "(a)"),
    *each("abs labs llabs __clzll __ffsll", "(p)"),
    *each("__brevll __popcll", "(u)"),
    *each("__hadd __rhadd __mul24 __mulhi __hiloint2double", "(i, j)"),
    *each("__uhadd __urhadd __umul24 __umulhi", "(a, b)"),
    *(f"{name}({pair})" for name in ("min", "max") for pair in ("i, j", "i, a", "p, q", "p, u")),
    *(f"__funnelshift_{way}(a, b, shift)" for way in ("l", "lc", "r", "rc")),
    "__mul64hi(p, q)",
    "__umul64hi(u, v)",
    "__sad(i, j, c)",
    "__usad(a, b, c)",
    "__byte_perm(a, b, c)",
    "__byte_perm(a, b, 0x8f5b)",
    "__fns(a, bit, offset)",
]

# Each row has the call, its error for floats, and its error for doubles.
APPROXIMATE_OF_BOTH = [
    ("rsqrt#(x)", 2, 1),
    ("cbrt#(x)", 1, 1),
    ("rcbrt#(x)", 1, 1),
    ("hypot#(x, y)", 3, length(2)),
    ("rhypot#(x, y)", 2, 1),
    ("norm3d#(x, y, z)", 3, 2),
    ("rnorm3d#(x, y, z)", 2, 1),
    ("norm4d#(x, y, z, w)", 3, 2),
    ("rnorm4d#(x, y, z, w)", 2, 1),
    # CUDA states no bound for norm and rnorm, so they have those of norm3d and rnorm3d.
    ("norm#(3, ARRAY(x, y, z))", 3, length(2)),
    ("rnorm#(3, ARRAY(x, y, z))", 2, 1),
    ("exp#(x)", 2, 1),
    ("exp2#(x)", 2, 1),
    ("exp10#(x)", 2, 1),
    ("expm1#(x)", 1, 1),
    ("log#(x)", 1, 1),
    ("log2#(x)", 1, 1),
    ("log10#(x)", 2, 1),
    ("log1p#(x)", 1, 1),
    ("sin#(x)", 2, 2),
    ("cos#(x)", 2, 2),
    ("tan#(x)", 4, 2),
    ("sincos#(x, &first, &second), first", 2, 2),
    ("sincos#(x, &first, &second), second", 2, 2),
    ("sinpi#(x)", 1, 2),
    ("cospi#(x)", 1, 2),
    ("sincospi#(x, &first, &second), first", 1, 2),
    ("sincospi#(x, &first, &second), second", 1, 2),
    ("asin#(x)", 2, 2),
    ("acos#(x)", 2, 2),
    ("atan#(x)", 2, 2),
    ("atan2#(x, y)", 3, 2),
    ("sinh#(x)", 3, 2),
    ("cosh#(x)", 2, 1),
    ("tanh#(x)", 2, 1),
    ("asinh#(x)", 3, 3),
    ("acosh#(x)", 4, 3),
    ("atanh#(x)", 3, 2),
    ("pow#(x, y)", 4, 2),
    ("erf#(x)", 2, 2),
    ("erfc#(x)", 4, 5),
    ("erfinv#(x)", 2, 5),
    ("erfcinv#(x)", 4, 6),
    ("erfcx#(x)", 4, 4),
    ("normcdf#(x)", 5, 5),
    ("normcdfinv#(x)", 5, 8),
    ("lgamma#(x)", log_gamma(6, -10.001, 2**-20), log_gamma(4, -23.0001, 2**-48)),
    ("tgamma#(x)", 5, 10),
    *(
        (f"{name}#(x)", first_orders(9, 2.2e-6), first_orders(7, 5e-12))
        for name in ("j0", "j1", "y0", "y1")
    ),
    ("jn#(order, x)", any_order(FLOAT, 2.2e-6), any_order(DOUBLE, 5e-12)),
    ("yn#(order, x)", any_order(FLOAT, 2.2e-6), any_order(DOUBLE, 5e-12)),
    ("cyl_bessel_i0#(x)", 6, 6),
    ("cyl_bessel_i1#(x)", 6, 6),
]

APPROXIMATE_OF_FLOAT = [
    ("float(pow(x, n))", ulps(4)),
    ("__fdividef(x, y)", ulps(2)),
    ("__expf(x)", fast_exponential(1.173)),
    ("__exp10f(x)", fast_exponential(2.97)),
    ("__logf(x)", fast_logarithm(3, 2**-21.41)),
    ("__log2f(x)", fast_logarithm(2, 2**-22)),
    ("__log10f(x)", fast_logarithm(3, 2**-24)),
    ("__sinf(x)", fast_sine),
    ("__cosf(x)", fast_sine),
    ("__sincosf(x, &first, &second), first", fast_sine),
    ("__sincosf(x, &first, &second), second", fast_sine),
    ("__tanf(x)", fast_tangent),
    ("__tanhf(x)", ulps(2**13)),
    ("__powf(x, y)", fast_power),
]

CALLS = [
    *(call for text in EXACT_OF_BOTH for call in of_both(text)),
    *exact(EXACT_OF_FLOAT),
    *exact(EXACT_OF_DOUBLE, DOUBLE),
    *exact(OF_INTEGERS),
    *(call for row in APPROXIMATE_OF_BOTH for call in of_both(*row)),
    *(Call(text, FLOAT, error) for text, error in APPROXIMATE_OF_FLOAT),
    Call("pow(x, n)", DOUBLE, ulps(2)),
]


def source_of(calls, overloaded=False):
    """A source in which kernel `call_N` makes call number N."""
    lines = ['#include "sweep.cuh"']
    for number, call in enumerate(calls):
        reads = " ".join(
            f"OPERAND({operands.kind_of(name, call.real).type}, {name}, {index})"
            for index, name in enumerate(call.names)
        )
        text = call.overloaded_text if overloaded else call.text
        lines.append(f"KERNEL(call_{number}, {call.real.name}, {reads}, {text})")
    return "\n".join(lines) + "\n"
