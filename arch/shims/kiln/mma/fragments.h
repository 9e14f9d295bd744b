/*
 * The fragments of NVIDIA's matrix products, and their product by shuffles.
 *
 * A fragment is the part of a matrix that one of a warp's 32 lanes holds. The lanes form 8 quads of
 * 4. A line is a row of the left operand or a column of the right one, and a block is 8 lines.
 * Elements are packed along k into words, of which each lane holds `depth` for every block:
 *
 *   a[block + blocks * step]   Word 4 * step + lane % 4 of row 8 * block + lane / 4.
 *   b[step]                    The same word of column lane / 4.
 *   sums[2 * block + i]        The element in that row, and in column 2 * (lane % 4) + i.
 *
 * An Element is _Float16, __bf16, signed char, unsigned char, or float for a tf32.
 */
#ifndef KILN_MMA_FRAGMENTS_H
#define KILN_MMA_FRAGMENTS_H

#include <kiln/compat/float16_native.h>
#include <kiln/compat/warp_widths.h>

namespace kiln_mma
{

using kiln_cuda::copy_bytes;

template <class Value, int count> using Vector = Value __attribute__((ext_vector_type(count)));
template <int count> using Words = Vector<unsigned, count>;

template <class Element>
using Sum = typename kiln_cuda::Choose<sizeof(Element) == 1, int, float>::Type;
template <class Element, int count> using Sums = Vector<Sum<Element>, count>;

KILN_INLINE unsigned lane()
{
    return kiln_cuda::lane<32>();
}

/*
 * Returns a value that has been computed by now, and is not used before now. Left to itself, the
 * compiler starts all products at once and adds them up last, which takes too many registers.
 */
template <class Value> KILN_INLINE Value in_turn(Value value)
{
#ifndef KILN_HOST_PASS
    __asm__ volatile("" : "+v"(value));
#endif
    return value;
}

template <class Element> KILN_INLINE Sum<Element> element_of(unsigned word, int index)
{
    auto element = kiln_cuda::from_bits<Element>(word >> 8 * sizeof(Element) * index);
    if constexpr (sizeof(Element) == 2)
        return kiln_cuda::operand(element);
    else
        return element;
}

/* Adds the dot product of two words to a sum. */
template <class Left, class Right> struct Dot {
    KILN_INLINE Sum<Left> operator()(unsigned a, unsigned b, Sum<Left> sum) const
    {
#pragma unroll
        for (int i = 0; i < int(4 / sizeof(Left)); i++) {
            if constexpr (sizeof(Left) == 1)
                sum += element_of<Left>(a, i) * element_of<Right>(b, i);
            else
                sum = __builtin_fmaf(element_of<Left>(a, i), element_of<Right>(b, i), sum);
        }
        return sum;
    }
};

/* Adds the products of the words that lane `holder` of each quad has for one step. */
template <int blocks, class LeftWords, class RightWords, class Results, class AddDot>
KILN_INLINE Results add_words(LeftWords a, RightWords b, Results sums, AddDot add_dot, int step,
                              int holder)
{
    auto even = kiln_cuda::read_lane<32>(b[step], lane() % 4 * 8 + holder);
    auto odd = kiln_cuda::read_lane<32>(b[step], lane() % 4 * 8 + 4 + holder);
#pragma unroll
    for (int block = 0; block < blocks; block++) {
        auto row = kiln_cuda::shuffle<32>(a[block + blocks * step], holder, 4);
        sums[2 * block] = in_turn(add_dot(row, even, sums[2 * block]));
        sums[2 * block + 1] = in_turn(add_dot(row, odd, sums[2 * block + 1]));
    }
    return sums;
}

/* Adds a * b to `sums`, in the order of k. A word may also be a double. */
template <int blocks, int depth, class LeftWords, class RightWords, class Results, class AddDot>
KILN_INLINE Results add_by_shuffles(LeftWords a, RightWords b, Results sums, AddDot add_dot)
{
#pragma unroll
    for (int word = 0; word < 4 * depth; word++)
        sums = add_words<blocks>(a, b, sums, add_dot, word / 4, word % 4);
    return sums;
}

/*
 * Takes the rare product that the matrix unit cannot. A kernel may have hundreds of products, so
 * this one stays a loop. A call would be shorter still, but would tie up registers.
 */
template <class Left, class Right, int blocks, int depth>
KILN_INLINE Sums<Left, 2 * blocks> product_without_unit(Words<blocks * depth> a, Words<depth> b)
{
    auto sums = Sums<Left, 2 * blocks>(0);
#pragma nounroll
    for (int holder = 0; holder < 4; holder++) {
#pragma unroll
        for (int step = 0; step < depth; step++)
            sums = add_words<blocks>(a, b, sums, Dot<Left, Right>(), step, holder);
    }
    return sums;
}

} // namespace kiln_mma

#endif
