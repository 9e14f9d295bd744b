/* Arithmetic on the compiler's two 16-bit types, rounded as CUDA's is. */
#ifndef KILN_COMPAT_FLOAT16_NATIVE_H
#define KILN_COMPAT_FLOAT16_NATIVE_H

#include <kiln/compat/rounding.h>

#ifdef KILN_HOST_PASS
#include <kiln/host/float16.h>
#endif

namespace kiln_cuda
{

/* Two numbers that the compiler treats as one value, so that it can use packed instructions. */
template <class Element> using Packed = Element __attribute__((ext_vector_type(2)));

/* Prepares a value for float arithmetic. A half is left as it is, to allow 16-bit instructions. */
KILN_INLINE _Float16 operand(_Float16 x)
{
    return x;
}

/*
 * Widens a bf16 by hand. The compiler's conversion is the same shift, but it then assumes that any
 * NaN is quiet. AMD's maximum and minimum would return a signalling NaN, where CUDA's ignore it.
 */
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

/* Rounds to odd first. Rounding to nearest twice would lose a small c that breaks a tie. */
KILN_INLINE __bf16 fused(__bf16 a, __bf16 b, __bf16 c)
{
    KILN_UNFUSED
    float product = float(a) * float(b), sum = __builtin_fmaf(a, b, c);
    return __bf16(__builtin_isinf(product) ? sum
                                           : round_to_odd(sum, sum_error(product, float(c), sum)));
}

/* Returns a pair whose halves are each 1.0 for true or 0.0 for false. */
template <class Pair, class Narrow> KILN_INLINE Pair pair_of_truths(bool low, bool high)
{
    Narrow halves[] = {Narrow(float(low)), Narrow(float(high))};
    return copy_bytes<Pair>(halves);
}

/* Computes ReLU: a negative number gives +0, and a NaN stays a NaN. */
template <class Narrow> KILN_INLINE Narrow rectify(Narrow x)
{
    return x <= Narrow(0) ? Narrow(0) : x;
}

} // namespace kiln_cuda

#endif
