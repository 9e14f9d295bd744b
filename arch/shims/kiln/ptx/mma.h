/* PTX's mma.sync. Each function takes the instruction's operands, as arrays of registers. */
#ifndef KILN_PTX_MMA_H
#define KILN_PTX_MMA_H

#include <kiln/compat/minifloat.h>
#include <kiln/mma/product.h>
#include <kiln/ptx/form.h>

namespace kiln_ptx
{

struct dot_rm;
struct dot_rp;
struct dot_rz;
struct dot_satfinite;
struct dot_xor;

/* These name the elements of a matrix or its layout. No register has such a type. */
struct s4;
struct u4;
struct b1;
struct e4m3;
struct e5m2;
struct row;
struct col;

/*
 * Says how the matrix unit takes a type: as which Element, and with how many words for each
 * register. The order of k within a register does not matter, since both operands share it.
 */
template <class Type> struct MatrixElements {
    using Element = typename kiln_cuda::Choose<__is_same(Type, tf32), f32, Type>::Type;
    static constexpr int words = 1;

    static KILN_INLINE u32 word(u32 packed, int) { return packed; }
};

template <u32 sign_bits> struct NibblesAsBytes {
    using Element = s8;
    static constexpr int words = 2;

    static KILN_INLINE u32 word(u32 packed, int index)
    {
        u32 nibbles = packed >> 4 * index & 0x0f0f0f0f;
        return nibbles | (nibbles & sign_bits) * (0xf0 / 8);
    }
};

template <kiln_cuda::Minifloat format> struct MinifloatsAsHalves {
    using Element = f16;
    static constexpr int words = 2;

    static KILN_INLINE u32 word(u32 packed, int index)
    {
        return kiln_cuda::bits_of(
            kiln_cuda::minifloat_pair_to_halves(packed >> 16 * index, format));
    }
};

template <> struct MatrixElements<s4> : NibblesAsBytes<0x08080808> {
};
template <> struct MatrixElements<u4> : NibblesAsBytes<0> {
};
template <> struct MatrixElements<e4m3> : MinifloatsAsHalves<kiln_cuda::Minifloat::e4m3> {
};
template <> struct MatrixElements<e5m2> : MinifloatsAsHalves<kiln_cuda::Minifloat::e5m2> {
};

template <class Type, int count> KILN_INLINE auto matrix_words(const u32 (&registers)[count])
{
    kiln_mma::Words<MatrixElements<Type>::words * count> words;
#pragma unroll
    for (int i = 0; i < MatrixElements<Type>::words * count; i++)
        words[i] = MatrixElements<Type>::word(registers[i % count], i / count);
    return words;
}

/* An accumulator's register holds one number, or two halves, which are summed as floats. */
template <class Register, int count> KILN_INLINE auto matrix_sums(const Register (&c)[count])
{
    using kiln_mma::Vector;
    if constexpr (__is_same(Register, f16x2))
        return __builtin_convertvector(kiln_cuda::copy_bytes<Vector<f16, 2 * count>>(c),
                                       Vector<f32, 2 * count>);
    else
        return kiln_cuda::copy_bytes<Vector<Register, count>>(c);
}

template <class Register, int count, class Sums>
KILN_INLINE void set_matrix_sums(Register (&d)[count], Sums sums)
{
    if constexpr (__is_same(Register, f16x2)) {
        auto halves = __builtin_convertvector(sums, kiln_mma::Vector<f16, 2 * count>);
        __builtin_memcpy(d, &halves, sizeof d);
    } else {
        __builtin_memcpy(d, &sums, sizeof d);
    }
}

template <class Form, class Left, class Right, class Sums, int left_count, int right_count>
KILN_INLINE void mma(Sums &d, const u32 (&a)[left_count], const u32 (&b)[right_count],
                     const kiln_cuda::Converted<Sums> &c)
{
    using LeftElement = typename MatrixElements<Left>::Element;
    using RightElement = typename MatrixElements<Right>::Element;
    constexpr int blocks = left_count / right_count;
    constexpr int depth = right_count * MatrixElements<Right>::words;
    set_matrix_sums(d, kiln_mma::multiply_add<LeftElement, RightElement, blocks, depth>(
                           matrix_words<Left>(a), matrix_words<Right>(b), matrix_sums(c),
                           has<Form, dot_satfinite>));
}

template <class Form, class Sums, int left_count, int depth>
KILN_INLINE void mma_doubles(Sums &d, const f64 (&a)[left_count], const f64 (&b)[depth],
                             const kiln_cuda::Converted<Sums> &c)
{
    using kiln_cuda::Round;
    constexpr Round mode = has<Form, dot_rz>   ? Round::rz
                           : has<Form, dot_rm> ? Round::rd
                           : has<Form, dot_rp> ? Round::ru
                                               : Round::rn;
    set_matrix_sums(d, kiln_mma::add_by_shuffles<left_count / depth, depth>(
                           a, b, matrix_sums(c), kiln_mma::DoubleDot<mode>()));
}

template <class Form, class Sums, int left_count, int depth>
KILN_INLINE void mma_bits(Sums &d, const u32 (&a)[left_count], const u32 (&b)[depth],
                          const kiln_cuda::Converted<Sums> &c)
{
    auto add_count = [](u32 x, u32 y, u32 sum) {
        return sum + __builtin_popcount(has<Form, dot_xor> ? x ^ y : x & y);
    };
    set_matrix_sums(
        d, kiln_mma::add_by_shuffles<left_count / depth, depth>(a, b, matrix_sums(c), add_count));
}

/*
 * With halves, m8n8k4 is four separate products, each in a quad and the one 16 lanes above it. This
 * returns element k of a line of the caller's own operand. The lower quad holds lines 0 to 3, and a
 * lane holds either a whole line or one k of four lines.
 */
template <bool holds_line> KILN_INLINE f32 quad_pair_element(u64 held, u32 line, u32 k)
{
    u32 quad = line / 4 * 16 + kiln_mma::lane() / 4 % 4 * 4;
    u64 halves = kiln_cuda::read_lane<32>(held, quad + (holds_line ? line % 4 : k));
    return kiln_cuda::from_bits<f16>(halves >> 16 * (holds_line ? k : line % 4));
}

/* The row and column of element i of its accumulator, which has one layout for each type. */
template <class Register> struct QuadPairPlace {
    u32 row, column;

    KILN_INLINE QuadPairPlace(u32 lane, u32 i)
        : row(lane / 16 * 4 + (__is_same(Register, f32) ? (lane & 1) + (i & 2) : lane % 4)),
          column(__is_same(Register, f32) ? (i & 5) + (lane & 2) : i)
    {
    }
};

template <class LeftLayout, class RightLayout, class Result, int count, class Start,
          int start_count>
KILN_INLINE void mma_quad_pairs(Result (&d)[count], const u32 (&a)[2], const u32 (&b)[2],
                                const Start (&c)[start_count])
{
    u32 lane = kiln_mma::lane();
    u64 left = kiln_cuda::copy_bytes<u64>(a), right = kiln_cuda::copy_bytes<u64>(b);
    auto starts = matrix_sums(c), sums = starts;
#pragma unroll
    for (u32 i = 0; i < 8; i++) {
        QuadPairPlace<Result> place(lane, i);
        if constexpr (!__is_same(Result, Start)) {
            auto whole_row = kiln_cuda::shuffle<32>(starts, place.row % 4, 4);
            sums[i] = lane & 2 ? whole_row[i | 2] : whole_row[i & 5];
        }
#pragma unroll
        for (u32 k = 0; k < 4; k++)
            sums[i] += quad_pair_element<__is_same(LeftLayout, row)>(left, place.row, k) *
                       quad_pair_element<__is_same(RightLayout, col)>(right, place.column, k);
        sums[i] = kiln_mma::in_turn(sums[i]);
    }
    set_matrix_sums(d, sums);
}

} // namespace kiln_ptx

#endif
