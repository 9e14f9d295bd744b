// mma on bytes, in each shape and with each pair of signs, and one form each on nibbles and bits.
#include "mma.cuh"

static INLINE void exercise_warp(Probe &p)
{
    Fragments f = draw_integers(p);
    MMA("m16n8k32.row.col.s32.s8.s8.s32", 4, 4_2, f, integers)
    MMA("m16n8k32.row.col.satfinite.s32.u8.u8.s32", 4, 4_2, f, integers)
    MMA("m16n8k16.row.col.satfinite.s32.s8.u8.s32", 4, 2_1, f, integers)
    MMA("m8n8k16.row.col.s32.u8.s8.s32", 2, 1_1, f, integers)
    MMA("m16n8k64.row.col.s32.s4.u4.s32.satfinite", 4, 4_2, f, integers)
    MMA("m8n8k128.row.col.s32.b1.b1.s32.and.popc", 2, 1_1, f, integers)
}
