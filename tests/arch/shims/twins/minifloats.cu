// The small floats, on the GPUs that convert them. A native encoder saturates and keeps a NaN, as
// HIP's does.
#include "twins.h"

#ifdef NATIVE
using Floats = float __attribute__((ext_vector_type(2)));
using Halves = _Float16 __attribute__((ext_vector_type(2)));

__device__ unsigned encode(float low, float high)
{
    low = __builtin_isfinite(low) ? __builtin_amdgcn_fmed3f(low, -448, 448) : low;
    high = __builtin_isfinite(high) ? __builtin_amdgcn_fmed3f(high, -448, 448) : high;
    return __builtin_amdgcn_cvt_pk_fp8_f32(low, high, 0, false);
}

#ifdef __gfx950__
#define TO_HALVES(codes) __builtin_amdgcn_cvt_scalef32_pk_f16_fp8(codes, 1, false)
#else
__device__ Halves narrow(Floats x)
{
    return (Halves)__builtin_amdgcn_cvt_pkrtz(x.x, x.y);
}
#define TO_HALVES(codes) narrow(__builtin_amdgcn_cvt_pk_f32_fp8(codes, false))
#endif
#else
#include <cuda_fp4.h>

using Floats = float2;
using Halves = __half2;
#endif

using Byte = unsigned char;
using Short = unsigned short;

TWINS(fp8_from_float, Byte, float, __nv_fp8_e4m3(a).__x, encode(a, 0))
TWINS(fp8x2_from_floats, Short, Floats, __nv_fp8x2_e4m3(a).__x, encode(a.x, a.y))
TWINS(fp8x2_from_halves, Short, Halves, __nv_fp8x2_e4m3(a).__x, encode(a.x, a.y))
TWINS(fp8_to_float, float, Byte, float((__nv_fp8_e5m2 &)a), __builtin_amdgcn_cvt_f32_bf8(a, 0))
TWINS(fp8x2_to_floats, Floats, Short, Floats((__nv_fp8x2_e4m3 &)a),
      __builtin_amdgcn_cvt_pk_f32_fp8(a, false))
TWINS(fp8x2_to_halves, Halves, Short, Halves((__nv_fp8x2_e4m3 &)a), TO_HALVES(a))

#ifdef __gfx950__
TWINS(fp4x2_from_floats, Byte, Floats, __nv_fp4x2_e2m1(a).__x,
      __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(0, a.x, a.y, 1, 0))
TWINS(fp4x2_to_floats, Floats, Byte, Floats((__nv_fp4x2_e2m1 &)a),
      __builtin_amdgcn_cvt_scalef32_pk_f32_fp4(a, 1, 0))
TWINS(fp4x2_to_halves, Halves, Byte, Halves((__nv_fp4x2_e2m1 &)a),
      __builtin_amdgcn_cvt_scalef32_pk_f16_fp4(a, 1, 0))
#endif
