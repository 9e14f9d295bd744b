// Atomics on subnormals. Only the sums of .f32 in global memory are flushed to zero.
#define TINY
#include "atomics.cuh"

#define SUMS(update, space, form)                         \
    update(32, F32, 1, space, form ".add.f32");           \
    update(64, F64, 1, space, form ".add.f64");           \
    update(16, F16, 1, space, form ".add.noftz.f16");     \
    update(16, BF16, 1, space, form ".add.noftz.bf16");   \
    update(32, F16X2, 1, space, form ".add.noftz.f16x2"); \
    update(32, BF16X2, 1, space, form ".add.noftz.bf16x2")

static INLINE void exercise(Probe &p)
{
    in_owners_of_cells(p, [&] {
        SUMS(ATOM, global, ".global");
        SUMS(ATOM, shared, ".shared");
        SUMS(RED, generic, "");
        RED(32, F32, 4, global, ".global.add.v4.f32");
        ATOM(32, F32, 2, global, ".sys.add.v2.f32");
        ATOM(32, F16X2, 2, global, ".min.noftz.v2.f16x2");
        ATOM(32, BF16X2, 2, global, ".max.noftz.v2.bf16x2");
    });
}
