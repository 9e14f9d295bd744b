// The two warps of a 64-lane wave must not harm each other. One has infinities and NaNs while both
// multiply, and then they take different branches, with sums that must outlast the other's product.
#include "mma.cuh"

#define BRAINS "m16n8k16.row.col.f32.bf16.bf16.f32"

static INLINE void exercise_warp(Probe &p)
{
    bool is_upper = p.thread / 32 % 2;
    Fragments f = draw_floats(p, BF16(6), BF16(6), F32(12), 20), poisoned = f;
    if (is_upper == (p.thread < 64) && p.thread % 8 == 3) {
        poisoned.a[1] = p.thread & 8 ? 0x7f80ff80 : 0x7f803f80;
        poisoned.b[1] = p.thread & 16 ? 0x7fc00000 : f.b[1];
    }
    MMA(BRAINS, 4, 4_2, poisoned, floats)

    unsigned sums[] = {f.c[0], f.c[1], f.c[2], f.c[3]};
    if (is_upper)
        MMA_INTO(sums, BRAINS, 4, 4_2, f);
    else
        MMA_INTO(sums, "m16n8k8.row.col.f32.bf16.bf16.f32", 4, 2_1, f);
#pragma unroll 1
    for (unsigned left = warp_random(p) % 4; left; left--)
        MMA_INTO(sums, BRAINS, 4, 4_2, f);
    for (unsigned sum : sums)
        note_floats(p, sum);

    if (p.thread / 32 == 1)
        return;
    MMA(BRAINS, 4, 4_2, f, floats)
}
