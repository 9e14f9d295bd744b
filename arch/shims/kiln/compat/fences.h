/*
 * Keeps a conversion between half and float apart from the arithmetic before it. The compiler would
 * merge the two into one of AMD's mixed-precision instructions, whatever the pragmas say.
 */
#ifndef KILN_COMPAT_FENCES_H
#define KILN_COMPAT_FENCES_H

#include <kiln/compat/base.h>

/* Without this, clang unrolls a loop that holds assembly only if it knows the loop's count. */
#if __has_cpp_attribute(clang::noconvergent)
#define KILN_NOT_CONVERGENT [[clang::noconvergent]]
#else
#define KILN_NOT_CONVERGENT
#endif

namespace kiln_cuda
{

/*
 * Returns x. If `is_needed`, which must fold to a constant, the compiler no longer knows how x was
 * computed. LLVM has an arithmetic fence for this, but it crashes AMD's code generator.
 */
template <class Value> KILN_INLINE Value fenced_if(bool is_needed, Value x)
{
    Value hidden = x;
#ifndef KILN_HOST_PASS
    KILN_NOT_CONVERGENT
    {
        asm("" : "+v"(hidden));
    }
#endif
    return is_needed ? hidden : x;
}

/* Tells whether the kernel flushes floats. No macro says so, but this folds to a constant. */
KILN_INLINE bool flushes_floats()
{
    return bits_of(__builtin_canonicalizef(0x1p-149f)) == 0;
}

/*
 * Prepares a float for conversion to half. Merged with that, a product would lose the sign of -0,
 * and an fma would round only once. A constant needs no fence, and nor does a widened half.
 */
KILN_INLINE float before_narrowing(float x)
{
    bool is_half = bits_of(float(_Float16(x))) == bits_of(x);
    return fenced_if(!__builtin_constant_p(is_half), x);
}

/*
 * Prepares a half, or the bits of a pair, for conversion to float. In a kernel that flushes floats,
 * a half product would fuse with a float sum, and so skip its rounding to half.
 */
template <class Halves> KILN_INLINE Halves before_widening(Halves x)
{
    return flushes_floats() ? fenced_if(!__builtin_constant_p(x), x) : x;
}

} // namespace kiln_cuda

#undef KILN_NOT_CONVERGENT

#endif
