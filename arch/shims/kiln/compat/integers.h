/* Integer intrinsics that HIP lacks, gets wrong, or makes slow. Both dialects use these. */
#ifndef KILN_COMPAT_INTEGERS_H
#define KILN_COMPAT_INTEGERS_H

#include <kiln/compat/base.h>

/*
 * These average two integers without overflow. Before ROCm 7, HIP's versions lose the carry, or
 * give only 0 and 1.
 */
#define KILN_HALVING_ADD(name, Word, rounding)             \
    KILN_OVERRIDE Word name(Word x, Word y)                \
    {                                                      \
        return Word(((long long)x + y + (rounding)) >> 1); \
    }

KILN_HALVING_ADD(__hadd, int, 0);
KILN_HALVING_ADD(__rhadd, int, 1);
KILN_HALVING_ADD(__uhadd, unsigned, 0);
KILN_HALVING_ADD(__urhadd, unsigned, 1);

#undef KILN_HALVING_ADD

/* HIP's version subtracts signed numbers, which is undefined when they are far apart. */
KILN_OVERRIDE unsigned __sad(int x, int y, unsigned z)
{
    return (x < y ? unsigned(y) - x : unsigned(x) - y) + z;
}

/*
 * HIP's version indexes an array, which the compiler puts in LDS or scratch memory. This one uses
 * AMD's permute instruction, which wants a byte of selector for each byte of the result. CUDA's
 * selector has a nibble for each, whose top bit is ignored.
 */
KILN_OVERRIDE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned spread = __builtin_amdgcn_perm(selector >> 4, selector, 0x05010400);
    return __builtin_amdgcn_perm(high, low, spread & 0x07070707);
}

KILN_SUPPLY unsigned short __nv_bswap16(unsigned short x)
{
    return __builtin_bswap16(x);
}

KILN_SUPPLY unsigned __nv_bswap32(unsigned x)
{
    return __builtin_bswap32(x);
}

KILN_SUPPLY unsigned long long __nv_bswap64(unsigned long long x)
{
    return __builtin_bswap64(x);
}

#endif
