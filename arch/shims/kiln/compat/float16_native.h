/* Arithmetic on the compiler's two 16-bit types, rounded as CUDA's is. */
#ifndef KILN_COMPAT_FLOAT16_NATIVE_H
#define KILN_COMPAT_FLOAT16_NATIVE_H

#include <kiln/compat/rounding.h>

namespace kiln_cuda
{

/* A value for float arithmetic. A half stays as it is, so that 16-bit instructions can serve. */
KILN_INLINE _Float16 operand(_Float16 x)
{
    return x;
}

/* The compiler's own conversion is this shift too, but it then takes any NaN for a quiet one. AMD's
 * maximum and minimum would return a signalling NaN, where CUDA's pass over it. */
KILN_INLINE float operand(__bf16 x)
{
    return from_bits<float>(unsigned(bits_of(x)) << 16);
}

template <class Narrow> KILN_INLINE Narrow unfused_sum(Narrow a, Narrow b)
{
    KILN_UNFUSED
    return a + b;
}

template <class Narrow> KILN_INLINE Narrow unfused_product(Narrow a, Narrow b)
{
    KILN_UNFUSED
    return a * b;
}

KILN_INLINE _Float16 fused(_Float16 a, _Float16 b, _Float16 c)
{
    return __builtin_fmaf16(a, b, c);
}

/* Rounding the sum to float and then to bf16 would lose a small c that breaks a tie. */
KILN_INLINE __bf16 fused(__bf16 a, __bf16 b, __bf16 c)
{
    KILN_UNFUSED
    float product = float(a) * float(b), sum = __builtin_fmaf(a, b, c);
    return __bf16(__builtin_isinf(product) ? sum
                                           : round_to_odd(sum, sum_error(product, float(c), sum)));
}

/* A pair whose halves are each 1 or 0. */
template <class Pair, class Narrow> KILN_INLINE Pair pair_of_truths(bool low, bool high)
{
    Narrow halves[] = {Narrow(float(low)), Narrow(float(high))};
    return copy_bytes<Pair>(halves);
}

/* Negative numbers give +0; NaN stays. */
template <class Narrow> KILN_INLINE Narrow rectify(Narrow x)
{
    return x <= Narrow(0) ? Narrow(0) : x;
}

} // namespace kiln_cuda

#endif
