// mma on f16, bf16 and tf32, in every shape that uses the whole warp.
#include "mma.cuh"

static INLINE void exercise_warp(Probe &p)
{
    Fragments halves = draw_floats(p, F16(10), F16(5), F32(15), 12);
    MMA("m16n8k8.row.col.f32.f16.f16.f32", 4, 2_1, halves, floats)
    MMA("m16n8k16.row.col.f32.f16.f16.f32", 4, 4_2, halves, floats)

    Fragments coarse = draw_floats(p, F16(1), F16(1), F16(2), 2);
    MMA("m16n8k8.row.col.f16.f16.f16.f16", 2, 2_1, coarse, halves)
    MMA("m16n8k16.row.col.f16.f16.f16.f16", 2, 4_2, coarse, halves)

    Fragments brains = draw_floats(p, BF16(7), BF16(7), F32(14), 50);
    MMA("m16n8k8.row.col.f32.bf16.bf16.f32", 4, 2_1, brains, floats)
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 4_2, brains, floats)

    // Both operands have more bits than a bf16, and noise in the 13 bits that do not count.
    Fragments floats = draw_floats(p, F32(8), F32(8), F32(16), 50);
    for (unsigned &word : floats.a)
        word |= p.random() & 0x1fff;
    for (unsigned &word : floats.b)
        word |= p.random() & 0x1fff;
    MMA("m16n8k4.row.col.f32.tf32.tf32.f32", 4, 2_1, floats, floats)
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32", 4, 4_2, floats, floats)
}
