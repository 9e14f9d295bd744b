// Every form of mma on bytes, nibbles and bits.
#include "mma.cuh"

#define BOTH_ENDS(shape, types, sums, words)                          \
    MMA(shape ".row.col.s32." types ".s32", sums, words, f, integers) \
    MMA(shape ".row.col.satfinite.s32." types ".s32", sums, words, f, integers)

#define EACH_SIGN(shape, bits, sums, words)           \
    BOTH_ENDS(shape, "s" bits ".s" bits, sums, words) \
    BOTH_ENDS(shape, "s" bits ".u" bits, sums, words) \
    BOTH_ENDS(shape, "u" bits ".s" bits, sums, words) \
    BOTH_ENDS(shape, "u" bits ".u" bits, sums, words)

#define BITS(shape, sums, words)                                           \
    MMA(shape ".row.col.s32.b1.b1.s32.and.popc", sums, words, f, integers) \
    MMA(shape ".row.col.s32.b1.b1.s32.xor.popc", sums, words, f, integers)

static INLINE void exercise_warp(Probe &p)
{
    Fragments f = draw_integers(p);
    EACH_SIGN("m8n8k16", "8", 2, 1_1)
    EACH_SIGN("m16n8k16", "8", 4, 2_1)
    EACH_SIGN("m16n8k32", "8", 4, 4_2)
    EACH_SIGN("m8n8k32", "4", 2, 1_1)
    EACH_SIGN("m16n8k32", "4", 4, 2_1)
    EACH_SIGN("m16n8k64", "4", 4, 4_2)
    BITS("m8n8k128", 2, 1_1)
    BITS("m16n8k128", 4, 2_1)
    BITS("m16n8k256", 4, 4_2)
}
