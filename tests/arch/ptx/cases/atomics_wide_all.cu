// The atomics that some AMD GPUs carry out by a compare-and-swap of 64 bits.
#include "atomics.cuh"

static INLINE void exercise(Probe &p)
{
    in_owners_of_cells(p, [&] {
        SWAP(64, global, ".global");
        SWAP(64, shared, ".shared");
        OF_ANY_WIDTH(ATOM, 64, global, ".sys.global");
        ATOM(64, F64, 1, global, ".global.add.f64");
        ATOM(64, F64, 1, shared, ".shared.add.f64");
        RED(64, F64, 1, global, ".sys.add.f64");
    });
}
