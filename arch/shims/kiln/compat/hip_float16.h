/*
 * Fixes HIP's half and bfloat16 in the hip dialect. Each type is fixed once, as soon as it has been
 * declared, so this file is included after every HIP header that may declare one.
 */
#ifndef KILN_DIALECT_CUDA

/*
 * Replaces a comparison. HIP computes `a <= b` as `!(b < a)`, which is true for a NaN, and it mixes
 * up the halves of a pair.
 */
#define KILN_ORDER(Type, symbol, function)                           \
    KILN_OVERRIDE bool operator symbol(const Type &a, const Type &b) \
    {                                                                \
        return function(a, b);                                       \
    }

#if defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H) && !defined(KILN_MENDED_HIP_HALF)
#define KILN_MENDED_HIP_HALF
#define KILN_F16 __half
#define KILN_F16X2 __half2
#define KILN_F16_NATIVE _Float16
#define KILN_F16_NAME(before, after) before##half##after
#define KILN_F16_DECLARE KILN_OVERRIDE
#include <kiln/compat/float16_exact.h>
#undef KILN_F16
#undef KILN_F16X2
#undef KILN_F16_NATIVE
#undef KILN_F16_NAME

#ifndef __HIP_NO_HALF_OPERATORS__
KILN_ORDER(__half, <=, __hle);
KILN_ORDER(__half, >=, __hge);
KILN_ORDER(__half2, <=, __hble2);
KILN_ORDER(__half2, >=, __hbge2);
#endif
#endif

#if defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_) && !defined(KILN_MENDED_HIP_BFLOAT16)
#define KILN_MENDED_HIP_BFLOAT16
#define KILN_F16 __hip_bfloat16
#define KILN_F16X2 __hip_bfloat162
#define KILN_F16_NATIVE __bf16
#define KILN_F16_NAME(before, after) before##bfloat16##after
#define KILN_F16_DECLARE KILN_OVERRIDE
#include <kiln/compat/float16_exact.h>
#undef KILN_F16
#undef KILN_F16X2
#undef KILN_F16_NATIVE
#undef KILN_F16_NAME

KILN_ORDER(__hip_bfloat162, <, __hblt2);
KILN_ORDER(__hip_bfloat162, <=, __hble2);
KILN_ORDER(__hip_bfloat162, >, __hbgt2);
KILN_ORDER(__hip_bfloat162, >=, __hbge2);
#endif

#undef KILN_ORDER

#endif
