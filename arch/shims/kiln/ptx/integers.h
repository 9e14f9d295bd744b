/* PTX's integer arithmetic. It wraps around, so signed values are added as unsigned ones. */
#ifndef KILN_PTX_INTEGERS_H
#define KILN_PTX_INTEGERS_H

#include <kiln/compat/simd.h>
#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_cc;
struct dot_hi;

template <class Integer> constexpr bool is_signed_integer = kiln_cuda::Limits<Integer>::is_signed;

/* Integer's bits, in an unsigned type that C++ does not promote to int. */
template <class Integer> KILN_INLINE auto wrapping(Integer a)
{
    return kiln_cuda::bits_of(a) + 0u;
}

/* Returns the low half of the product, or with .hi its high half. */
template <class Form, class Integer> KILN_INLINE Integer product_half(Integer a, Integer b)
{
    using Signed = typename kiln_cuda::Choose<sizeof(Integer) == 8, __int128, s64>::Type;
    using Unsigned = typename kiln_cuda::Choose<sizeof(Integer) == 8, b128, u64>::Type;
    if constexpr (!has<Form, dot_hi>)
        return wrapping(a) * wrapping(b);
    else if constexpr (is_signed_integer<Integer>)
        return Signed(a) * b >> 8 * sizeof(Integer);
    else
        return Unsigned(a) * b >> 8 * sizeof(Integer);
}

/* Multiplies the low 24 bits. Of the 48 that result, it returns the low 32, or the high 32. */
template <class Form, class Word> KILN_INLINE Word product_of_24_bits(Word a, Word b)
{
    s64 x = Word(u32(a) << 8) >> 8, y = Word(u32(b) << 8) >> 8;
    return x * y >> (has<Form, dot_hi> ? 16 : 0);
}

template <class Integer> KILN_INLINE auto distance(Integer a, Integer b)
{
    return a < b ? wrapping(b) - wrapping(a) : wrapping(a) - wrapping(b);
}

/*
 * A division by zero gives all ones, as on NVIDIA's GPUs. The lowest signed value divided by -1
 * wraps around. C++ leaves both undefined, so neither may reach its operators.
 */
template <class Integer> KILN_INLINE Integer integer_quotient(Integer a, Integer b)
{
    if (is_signed_integer<Integer> && b == Integer(-1))
        return -wrapping(a);
    return b == 0 ? Integer(-1) : Integer(a / b);
}

template <class Integer> KILN_INLINE Integer integer_remainder(Integer a, Integer b)
{
    if (is_signed_integer<Integer> && b == Integer(-1))
        return 0;
    return b == 0 ? Integer(-1) : Integer(a % b);
}

/*
 * Returns a + b + carry_in, and with .cc sets the flag. A subtraction adds the complement of b, so
 * it leaves the flag set if it did not borrow. NVIDIA's GPUs do the same, which shows when a chain
 * mixes sums and differences.
 */
template <class Form, class Integer>
KILN_INLINE Integer sum_with_carry(Integer a, Integer b, bool carry_in, bool &flag)
{
    kiln_cuda::Bits<Integer> partial, sum;
    bool carries = __builtin_add_overflow(wrapping(a), wrapping(b), &partial);
    carries |= __builtin_add_overflow(partial, decltype(sum)(carry_in), &sum);
    if constexpr (has<Form, dot_cc>)
        flag = carries;
    return sum;
}

template <class Word>
using ByteOf = typename kiln_cuda::Choose<is_signed_integer<Word>, s8, u8>::Type;
template <class Word>
using ShortOf = typename kiln_cuda::Choose<is_signed_integer<Word>, s16, u16>::Type;

/* A signed byte is its value with the top bit flipped, less 128, so mixed signs need two dots. */
template <class Left, class Right> KILN_INLINE u32 dot_of_bytes(Left a, Right b, u32 c)
{
    if constexpr (__is_same(Left, Right))
        return __dp4a(a, b, Left(c));
    else if constexpr (is_signed_integer<Left>)
        return __dp4a(u32(a) ^ 0x80808080u, b, c) - __dp4a(0x80808080u, b, 0u);
    else
        return dot_of_bytes(b, a, c);
}

template <class Form, class Left, class Right> KILN_INLINE u32 dot_of_shorts(Left a, Right b, u32 c)
{
    return kiln_cuda::dot<ShortOf<Left>, ByteOf<Right>>(a, b, c, has<Form, dot_hi> ? 2 : 0);
}

} // namespace kiln_ptx

#endif
