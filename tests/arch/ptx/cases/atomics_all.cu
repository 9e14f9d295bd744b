// Every atom and red, except those of atomics_pairs_all.cu and atomics_wide_all.cu.
#include "atomics.cuh"

#define OF_32_BITS(update, space, form)         \
    OF_ANY_WIDTH(update, 32, space, form);      \
    update(32, I32, 1, space, form ".add.s32"); \
    update(32, I32, 1, space, form ".inc.u32"); \
    update(32, I32, 1, space, form ".dec.u32"); \
    update(32, F32, 1, space, form ".add.f32")
#define SWAPS(space, form)                     \
    ATOM(32, I32, 1, space, form ".exch.b32"); \
    ATOM(64, I64, 1, space, form ".exch.b64"); \
    SWAP(32, space, form)

static INLINE void exercise(Probe &p)
{
    in_owners_of_cells(p, [&] {
        OF_32_BITS(ATOM, global, ".global");
        OF_32_BITS(ATOM, shared, ".acq_rel.cta.shared::cta");
        OF_32_BITS(RED, global, ".release.sys");
        OF_ANY_WIDTH(ATOM, 64, shared, ".shared");
        OF_ANY_WIDTH(RED, 64, global, ".relaxed.gpu.global");
        SWAPS(global, ".release.cluster.global");
        SWAPS(shared, ".relaxed.shared");
        SWAP(16, global, ".global");
        RED(32, I32, 1, shared, ".cta.shared.add.u32");
        RED(32, I32, 1, shared, ".cluster.shared::cta.or.b32");
        ATOM(16, F16, 1, global, ".global.add.noftz.f16");
        RED(16, BF16, 1, global, ".sys.add.noftz.bf16");
        ATOM(32, F32, 2, global, ".global.add.v2.f32");
        RED(32, F32, 4, global, ".add.v4.f32");
        UPDATE(32, I32, 1, global,
               "{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy;"
               "atom.global.add.L2::cache_hint.u32 %0, [%8], %4, policy;"
               "red.global.xor.L2::cache_hint.b32 [%8], %5, policy; }");
    });
}
