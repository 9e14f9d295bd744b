// The loads from memory that the kernel never writes, and the hints that need a whole cache line.
#include "accesses.cuh"

__constant__ Slot constant_slots[2] = {{{3, 1u << 31, 4, 0x1592, 6, 0x53588979, ~3u, 2}},
                                       {{0x80ff, 7, 18, ~28u, 1, 82, 0x84590452, 35}}};
__device__ Slot fixed_slots[2] = {{{14, ~1u, 0x42135623, 7, 30, 0x95048801, 6, ~88u}},
                                  {{~17u, 3, 0x20508075, 68, 0x87729352, 7, ~44u, 63}}};
__device__ __align__(128) U32 discarded[32];

#define AT_constant "l"(constant)
#define AT_fixed "l"(fixed_slots + index)
#define AT_uniform "l"(fixed_slots + 1)

static INLINE void exercise(Probe &p)
{
    U32 index = p.random() % 2;
    U64 constant = CONVERT(".to.const", constant_slots + index);
    p.note(CONVERT(".const", constant) == U64(constant_slots + index));
    Addresses at = {};
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(at.policy));
    LOAD(32, constant, "ld.const.v2.u32", TWO);
    LOAD(32, fixed, "ld.global.nc.L1::no_allocate.L2::128B.v4.s32", FOUR);
    EACH_LENGTH(LOAD, 32, constant, "ld.weak.const.cg", ".s16");
    EACH_TYPE(LOAD, uniform, "ldu.global", ".b");
    EACH_TYPE(LOAD, uniform, "ldu.global", ".s");
    EACH_TYPE(LOAD, uniform, "ldu", ".u");
    LOAD(32, uniform, "ldu.f32", ONE);
    LOAD(64, uniform, "ldu.f64", ONE);
    LOAD_128(uniform, "ldu");
    LOAD(32, fixed, "ld.global.ca.nc.u16", ONE);
    LOAD(32, fixed, "ld.global.cg.nc.v4.u8", FOUR);
    LOAD(32, fixed, "ld.global.cs.nc.f32", ONE);
    READ(32, fixed, "ld.global.nc.L1::evict_last.L2::cache_hint.b32 %0, [%4]" POLICY ";");
    asm volatile("applypriority.global.L2::evict_normal [%0], 128;"
                 "discard.global.L2 [%0], 128; discard.L2 [%0], 128;" ::"l"(discarded));
}
