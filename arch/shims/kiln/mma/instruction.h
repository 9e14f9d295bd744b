/* Runs one of AMD's matrix instructions over operands of any depth, and on unsigned bytes. */
#ifndef KILN_MMA_INSTRUCTION_H
#define KILN_MMA_INSTRUCTION_H

#include <kiln/mma/fragments.h>

/*
 * Defines the instruction of a Shape for one Element. It gives each lane `count` sums, and the last
 * argument computes them from the operands a and b and the sums c.
 */
#define KILN_MMA_INSTRUCTION(Shape, Element, count, Type, ...)                             \
    template <> struct Shape<Element> {                                                    \
        using Operand = Type;                                                              \
        using Results = Sums<Element, count>;                                              \
        static __device__ __attribute__((always_inline)) Results run(Operand a, Operand b, \
                                                                     Results c)            \
        {                                                                                  \
            return __VA_ARGS__;                                                            \
        }                                                                                  \
    }

namespace kiln_mma
{

/* Returns the operand that starts at word `first`. Zeros fill what the words leave of it. */
template <class Operand, int count> KILN_INLINE Operand operand_at(Words<count> words, int first)
{
    Words<sizeof(Operand) / 4> part;
#pragma unroll
    for (int i = 0; i < int(sizeof(Operand) / 4); i++)
        part[i] = first + i < count ? words[first + i] : 0;
    return copy_bytes<Operand>(part);
}

/*
 * Returns a * b in the instruction's own layout. MFMA takes only signed bytes, so an unsigned byte
 * u is split into the signed bytes u - 128 and -128, and the second product is subtracted.
 */
template <template <class> class Shape, class Left, class Right, int count>
KILN_INLINE auto run_instruction(Words<count> a, Words<count> b)
{
    const Words<count> bias = 0x80808080;
    if constexpr (__is_same(Left, unsigned char)) {
        return run_instruction<Shape, signed char, Right, count>(a ^ bias, b) -
               run_instruction<Shape, signed char, Right, count>(bias, b);
    } else if constexpr (__is_same(Right, unsigned char)) {
        return run_instruction<Shape, Left, signed char, count>(a, b ^ bias) -
               run_instruction<Shape, Left, signed char, count>(a, bias);
    } else {
        using Operand = typename Shape<Left>::Operand;
        typename Shape<Left>::Results sums = 0;
#pragma unroll
        for (int first = 0; first < count; first += sizeof(Operand) / 4)
            sums = Shape<Left>::run(operand_at<Operand, count>(a, first),
                                    operand_at<Operand, count>(b, first), sums);
        return sums;
    }
}

} // namespace kiln_mma

#endif
