// Every form of mma on e4m3 and e5m2.
#include "mma.cuh"

#define EACH_SHAPE(types, Left, Right)                                    \
    {                                                                     \
        Fragments fine = draw_floats(p, Left(2), Right(1), F32(3), 4);    \
        MMA("m16n8k16.row.col.f32." types ".f32", 4, 2_1, fine, floats)   \
        MMA("m16n8k32.row.col.f32." types ".f32", 4, 4_2, fine, floats)   \
        Fragments coarse = draw_floats(p, Left(0), Right(1), F16(1), 2);  \
        MMA("m16n8k16.row.col.f16." types ".f16", 2, 2_1, coarse, halves) \
        MMA("m16n8k32.row.col.f16." types ".f16", 2, 4_2, coarse, halves) \
    }

static INLINE void exercise_warp(Probe &p)
{
    EACH_SHAPE("e4m3.e4m3", E4M3, E4M3)
    EACH_SHAPE("e4m3.e5m2", E4M3, E5M2)
    EACH_SHAPE("e5m2.e4m3", E5M2, E4M3)
    EACH_SHAPE("e5m2.e5m2", E5M2, E5M2)
}
