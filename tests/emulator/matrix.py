"""The matrix instructions: MFMA on CDNA 3 and WMMA on RDNA 3.

Each sum is computed in doubles and rounded once. A GPU rounds more often, so only sums that are
exact in any order are certain to agree with it.
"""

import numpy as np

from emulator import operands
from emulator.errors import Unsupported
from emulator.operands import F16, F32, F64, I32, I64, U16, U32

# The elements that each lane's words hold, in a type that is wide enough for their sums.
ELEMENTS = {
    "f16": lambda words: words.view(F16).astype(F64),
    "bf16": lambda words: (words.view(U16).astype(U32) << 16).view(F32).astype(F64),
    "f32": lambda words: words.view(F32).astype(F64),
    "i8": lambda words: words.view(np.int8).astype(I64),
    "u8": lambda words: words.view(np.uint8).astype(I64),
}


def words_reader(text, count=None):
    """Reads a row of words for each lane, active or not. A constant fills `count` words."""
    if found := operands.registers(text, "va"):
        first, count = found
        return lambda wave: wave.vgprs[first : first + count].T.copy()
    if count is None:
        raise Unsupported(f"unknown operand {text}")
    return lambda wave: np.full((wave.lanes, count), operands.constant(text, F32), U32)


def wave_product(a, b):
    """Lane l gives a quarter of line l % 16, and gets 4 rows of that column."""
    sums = np.einsum("qik,qjk->ij", a.reshape(4, 16, -1), b.reshape(4, 16, -1))
    return sums.reshape(4, 4, 16).transpose(0, 2, 1).reshape(64, 4)


def quad_products(a, b):
    """Every four lanes multiply their own rows and columns, and each gets its column."""
    return np.einsum("qik,qjk->qji", a.reshape(16, 4, -1), b.reshape(16, 4, -1)).reshape(64, 4)


def wmma_product(a, b):
    """Lane l gives all of line l % 16, and gets the even or the odd rows of that column."""
    if not all(np.array_equal(x[:16], x[16:], equal_nan=True) for x in (a, b)):
        raise Unsupported("unknown result of WMMA where lanes 16 to 31 do not repeat the others")
    sums = np.einsum("ik,jk->ij", a[:16], b[:16])
    return sums.reshape(8, 2, 16).transpose(1, 2, 0).reshape(32, 8)


def decoder(product, left, right=None):
    def decode(instruction):
        destination, *sources = instruction.operands
        first, count = operands.required_registers(destination, "va")
        read_a, read_b = map(words_reader, sources[:2])
        read_c = words_reader(sources[2], count)

        def execute(wave):
            if instruction.is_rdna and not wave.active.all():
                raise Unsupported("unknown result of WMMA with inactive lanes")
            sums = product(ELEMENTS[left](read_a(wave)), ELEMENTS[right or left](read_b(wave)))
            dtype = F32 if sums.dtype == F64 else I32
            results = (sums + read_c(wave).view(dtype)).astype(dtype)
            # MFMA ignores EXEC, so it overwrites the registers of inactive lanes too.
            wave.vgprs[first : first + count] = results.view(U32).T

        return execute

    return decode


def decode_wmma_bytes(instruction):
    """Here neg_lo tells which of the two operands holds signed bytes."""
    signs = instruction.take_list("neg_lo", [0, 0])[:2]
    return decoder(wmma_product, *("i8" if sign else "u8" for sign in signs))(instruction)


DECODERS = {
    "v_mfma_f32_16x16x16_f16": decoder(wave_product, "f16"),
    "v_mfma_f32_16x16x16_bf16": decoder(wave_product, "bf16"),
    "v_mfma_f32_16x16x4_f32": decoder(wave_product, "f32"),
    "v_mfma_i32_16x16x32_i8": decoder(wave_product, "i8"),
    "v_mfma_f32_4x4x4_16b_f16": decoder(quad_products, "f16"),
    "v_mfma_f32_4x4x4_16b_bf16": decoder(quad_products, "bf16"),
    "v_mfma_i32_4x4x4_16b_i8": decoder(quad_products, "i8"),
    "v_wmma_f32_16x16x16_f16": decoder(wmma_product, "f16"),
    "v_wmma_f32_16x16x16_bf16": decoder(wmma_product, "bf16"),
    "v_wmma_i32_16x16x16_iu8": decode_wmma_bytes,
}
