// The commonest forms of atom and red, alone and with all threads at one address.
#include "atomics.cuh"

static INLINE void contend(Probe &p)
{
    __shared__ U32 largest;
    if (p.thread == 0)
        largest = 0, *(Cell *)p.out = {};
    __syncthreads();
    asm volatile("red.shared.max.u32 [%0], %2; red.release.gpu.global.add.u32 [%1], %2;"
                 "atom.acq_rel.gpu.global.inc.u32 _, [%1+4], 50;"
                 "red.global.add.f32 [%1+8], %3;" ::AT_shared(&largest),
                 AT_global(p.out), "r"(p.random()), "f"(float(p.thread % 5))
                 : "memory");
    __syncthreads();
    p.note(largest);
    for (int i = 0; i < 3; i++)
        p.note(p.out[i]);
    __syncthreads();
}

static INLINE void exercise(Probe &p)
{
    in_owners_of_cells(p, [&] {
        ATOM(32, I32, 1, global, ".add.s32");
        ATOM(32, I32, 1, shared, ".shared.min.s32");
        ATOM(64, I64, 1, global, ".relaxed.gpu.global.exch.b64");
        SWAP(32, global, ".acquire.sys.global");
        ATOM(32, F32, 1, global, ".global.add.f32");
    });
    contend(p);
}
