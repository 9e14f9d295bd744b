// The atomics on pairs and vectors of 16-bit floats, and on 16 bits of shared memory.
#include "atomics.cuh"

#define VECTORS(operation, type, Half, Halves)                                              \
    ATOM(16, Half, 2, global, ".global" operation ".noftz.v2" type);                        \
    RED(16, Half, 4, global, operation ".noftz.v4" type);                                   \
    UPDATE(16, Half, 8, global,                                                             \
           "{ .reg .b16 h<4>; atom" operation ".noftz.v8" type                              \
           " {%0, h0, %1, h1, h2, %2, h3, %3}, [%8], {%4, %5, %6, %7, %7, %6, %5, %4}; }"); \
    RED(32, Halves, 2, global, ".global" operation ".noftz.v2" type "x2");                  \
    ATOM(32, Halves, 4, global, ".acq_rel.gpu" operation ".noftz.v4" type "x2")
#define SUMS(type, Half, Halves)                                \
    ATOM(16, Half, 1, shared, ".shared.add.noftz" type);        \
    ATOM(32, Halves, 1, shared, ".shared.add.noftz" type "x2"); \
    ATOM(32, Halves, 1, global, ".global.add.noftz" type "x2"); \
    RED(32, Halves, 1, global, ".sys.add.noftz" type "x2");     \
    VECTORS(".add", type, Half, Halves)

static INLINE void exercise(Probe &p)
{
    in_owners_of_cells(p, [&] {
        SUMS(".f16", F16, F16X2);
        SUMS(".bf16", BF16, BF16X2);
        VECTORS(".min", ".f16", F16, F16X2);
        VECTORS(".max", ".bf16", BF16, BF16X2);
        ATOM(32, F16X2, 2, global, ".max.noftz.v2.f16x2");
        ATOM(32, BF16X2, 2, global, ".min.noftz.v2.bf16x2");
        UPDATE(16, F16, 8, global,
               "red.global.add.noftz.v8.f16 [%8], {%4, %5, %6, %7, %7, %6, %5, %4};");
        SWAP(16, shared, ".shared");
    });
}
