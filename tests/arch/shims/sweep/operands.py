"""The operands of the sweep. An operand's name in a call decides its type and its values.

The recorded results belong to exactly these values, so a change here needs a new recording.
"""

import functools
import itertools
import math
import random
import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """A floating-point type."""

    name: str
    suffix: str
    code: str
    bits: int
    precision: int
    max_exponent: int

    def encode(self, value):
        return int.from_bytes(struct.pack(self.code, value), "little")

    def decode(self, word):
        return struct.unpack(self.code, word.to_bytes(self.bits // 8, "little"))[0]

    def ulp(self, value):
        least_normal = math.ldexp(1, 1 - self.max_exponent)
        return math.ldexp(1, math.frexp(max(abs(value), least_normal))[1] - self.precision)


FLOAT = Format("float", "f", "<f", bits=32, precision=24, max_exponent=127)
DOUBLE = Format("double", "", "<d", bits=64, precision=53, max_exponent=1023)


def pick(source, values):
    return values[int(source.random() * len(values))]


class Reals:
    """`edges` are tried in every combination, and `more_edges` at least alone."""

    def __init__(self, real):
        self.real = real
        self.type = real.name
        self.decode = real.decode
        largest = real.decode(real.encode(math.inf) - 1)
        least_normal = math.ldexp(1, 1 - real.max_exponent)
        edges = [0.0, -0.0, 1, -1, math.inf, -math.inf, math.nan, real.decode(1), largest, 0.5, -3]
        more = [-largest, -real.decode(1), least_normal, least_normal * 0.75, largest / 3]
        more += [-0.5, 1.5, -1.5, 2, -2, 2.5, 10, 1000, math.pi, math.pi / 2]
        more += [real.decode(real.encode(value) - 1) for value in (0.5, 1, 2**31, 2**63)]
        more += [2**31, -(2**31), 2**32, 2**63, -(2**63), 2**64, 2 ** (real.precision - 1) + 1]
        # The powers of 2, e and 10 of these are denormal.
        more += [-(real.max_exponent + 10) * scale for scale in (1, 0.693, 0.301)]
        self.edges = [real.encode(value) for value in edges]
        self.more_edges = [real.encode(value) for value in more]

    def draw(self, source):
        real = self.real
        scale = pick(source, [None, None, "any", 1, 1, 2, -1, 8, -8, 30, -30, 200])
        if scale is None:
            return real.encode(math.ldexp(source.random() * 2 - 1, pick(source, range(-30, 66))))
        if scale == "any":
            return source.getrandbits(real.bits)
        return real.encode(source.random() * scale)


class Integers:
    """Random values are in `span`, or else have any number of significant bits."""

    def __init__(self, type_name, bits, edges, more_edges=(), span=None):
        self.type = type_name
        self.bits = bits
        self.span = span
        self.edges = [value % 2**bits for value in edges]
        self.more_edges = [value % 2**bits for value in more_edges]

    def decode(self, word):
        is_signed = not self.type.startswith("unsigned")
        return word - 2**self.bits if is_signed and word >> (self.bits - 1) else word

    def draw(self, source):
        if self.span:
            return pick(source, self.span) % 2**self.bits
        length = pick(source, [self.bits, pick(source, range(1, self.bits))])
        return source.getrandbits(length) * pick(source, [1, -1]) % 2**self.bits


def any_integers(type_name, bits):
    top = 2 ** (bits - 1)
    ties = [2**24 + 1, 2**24 + 3, 2**53 + 1, 2**53 + 3, 2**62 + 2**38 + 1]
    return Integers(type_name, bits, [0, 1, -1, top, top - 1, 100, 200, 2**23], ties)


def exponents(type_name, bits):
    top = 2 ** (bits - 1)
    more = [127, 128, -149, -150, 1023, -1074, 2100, 2**32 + 1, -(2**32) - 1]
    return Integers(type_name, bits, [0, 1, -1, 2, 3, top, top - 1], more, range(-160, 160))


REAL_NAMES = ["x", "y", "z", "w"]
INTEGERS = {
    **dict.fromkeys(["i", "j"], any_integers("int", 32)),
    **dict.fromkeys(["a", "b", "c"], any_integers("unsigned", 32)),
    **dict.fromkeys(["p", "q"], any_integers("long long", 64)),
    **dict.fromkeys(["u", "v"], any_integers("unsigned long long", 64)),
    "n": exponents("int", 32),
    "long_n": exponents("long", 64),
    "order": Integers("int", 32, [-1, 0, 1, 2, 3, 10, 128], [-2, 40], range(2, 24)),
    "bit": Integers("unsigned", 32, [0, 1, 31], span=range(32)),
    "offset": Integers("int", 32, [0, 1, -1, 32, -32], [33, -33], range(-12, 13)),
    "shift": Integers("unsigned", 32, [0, 1, 31, 32, 33, -1], span=range(70)),
}
NAMES = [*REAL_NAMES, *INTEGERS]


@functools.cache
def kind_of(name, real):
    return Reals(real) if name in REAL_NAMES else INTEGERS[name]


@functools.cache
def rows_of(names, real, count):
    """`count` tuples of the operands' bits. At most half of them are combinations of edges."""
    kinds = [kind_of(name, real) for name in names]
    source = random.Random(" ".join(names))
    all_edges = [kind.edges + kind.more_edges for kind in kinds]
    choices = [all_edges, [kind.edges for kind in kinds], [kind.edges[:7] for kind in kinds]]
    fitting = [edges for edges in choices if math.prod(map(len, edges)) <= count // 2]
    rows = list(itertools.product(*fitting[0])) if fitting else []
    edge_share = 0.25 if len(names) > 1 else 0
    while len(rows) < count:
        row = [
            pick(source, edges) if source.random() < edge_share else kind.draw(source)
            for kind, edges in zip(kinds, all_edges, strict=True)
        ]
        rows.append(tuple(row))
    return rows
