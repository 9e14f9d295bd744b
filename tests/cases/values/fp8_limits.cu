// cuda::std::numeric_limits knows the fp8 formats, whose largest values set a quantizer's scale.
#include <cuda/std/limits>
#include <cuda_fp8.h>
template <class Number> __device__ unsigned limit(unsigned which)
{
    using Limits = cuda::std::numeric_limits<Number>;
    switch (which) {
    case 0:
        return Limits::max().__x;
    case 1:
        return Limits::lowest().__x;
    case 2:
        return Limits::min().__x;
    case 3:
        return Limits::epsilon().__x;
    case 4:
        return Limits::denorm_min().__x;
    case 5:
        return Limits::quiet_NaN().__x;
    case 6:
        return Limits::infinity().__x;
    case 7:
        return Limits::round_error().__x;
    case 8:
        return Limits::digits << 16 | Limits::digits10 << 8 | Limits::max_digits10;
    case 9:
        return Limits::max_exponent * 256 - Limits::min_exponent;
    case 10:
        return Limits::max_exponent10 * 256 - Limits::min_exponent10;
    case 11:
        return Limits::signaling_NaN().__x;
    default:
        return Limits::is_specialized << 3 | Limits::has_infinity << 2 |
               Limits::has_signaling_NaN << 1 | Limits::is_iec559;
    }
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    out[t] = t < 64 ? limit<__nv_fp8_e4m3>(t % 16) : limit<__nv_fp8_e5m2>(t % 16);
}
