/*
 * Keeps a denormal factor of a bf16 product under -ftz=true and --use_fast_math, as NVIDIA does.
 * AMD computes a bf16 as a float, which those options flush. Kernels decode fp8 and fp4 into such
 * denormals and then multiply by a large power of two, so their values would be lost.
 */
#ifndef KILN_COMPAT_BFLOAT16_FACTORS_H
#define KILN_COMPAT_BFLOAT16_FACTORS_H

#include <kiln/compat/float16_native.h>

namespace kiln_cuda
{

/* Returns a factor x such that, if x or y is a denormal, a factor of 2^64 has moved to that one. */
KILN_INLINE float balanced_factor(float x, float y)
{
    float lifted = __builtin_copysignf(float(bits_of(x) & 0x7fffff) * 0x1p-85f, x);
    return is_denormal(y) ? x * 0x1p-64f : is_denormal(x) ? lifted : x;
}

/* Changes two factors, but not their product, so that the hardware flushes neither. */
template <class Narrow> KILN_INLINE void balance_factors(Narrow &a, Narrow &b)
{
    if constexpr (has_bf16<Narrow>) {
        Packed<float> x = operand(a), y = operand(b);
        bool has_denormal =
            is_denormal(x.x) | is_denormal(x.y) | is_denormal(y.x) | is_denormal(y.y);
        if (__builtin_expect(flushes_floats() & has_denormal, false)) {
            Packed<float> left = {balanced_factor(x.x, y.x), balanced_factor(x.y, y.y)};
            Packed<float> right = {balanced_factor(y.x, x.x), balanced_factor(y.y, x.y)};
            a = copy_bytes<Narrow>(exactly<Packed<__bf16>>(left));
            b = copy_bytes<Narrow>(exactly<Packed<__bf16>>(right));
        }
    }
}

} // namespace kiln_cuda

/* Evaluates an expression of x and y, the balanced native values of a function's a and b. */
#define KILN_OF_FACTORS(...)               \
    ({                                     \
        auto x = native(a), y = native(b); \
        balance_factors(x, y);             \
        wrap(__VA_ARGS__);                 \
    })

#endif
