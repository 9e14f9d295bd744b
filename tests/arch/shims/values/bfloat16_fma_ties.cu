// A fused bfloat16 product that lies on a tie is moved off it by the smallest of addends.
#include <cuda_bf16.h>

#include "probe.cuh"

static INLINE void exercise(Probe &p)
{
    for (int i = 0; i < 4; i++) {
        // Three times an odd mantissa is a tie, unless it carries.
        unsigned signs = p.random() & 0x80008000;
        unsigned a = (p.random() & 0x0fff0fff) | 0x30013001, b = 0x3fc03fc0 | signs;
        unsigned c = p.random() & (i ? 0xbfffbfff : 0x80018001);
        __nv_bfloat162 sum = __hfma2(*(nv_bfloat162 *)&a, *(nv_bfloat162 *)&b, *(nv_bfloat162 *)&c);
        p.note(*(unsigned *)&sum);
    }
}
