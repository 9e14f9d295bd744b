/* PTX's shifts, bit fields, permutations of bytes, and logic by table. */
#ifndef KILN_PTX_BITS_H
#define KILN_PTX_BITS_H

#include <kiln/ptx/integers.h>
#include <kiln/ptx/predicates.h>

namespace kiln_ptx
{

struct dot_clamp;
struct dot_l;
struct dot_shiftamt;

template <class Integer> constexpr u32 bit_count = 8 * sizeof(Integer);

/* These two shift all the bits out if the count is the width or more. */
template <class Integer> KILN_INLINE Integer shift_left(Integer a, u32 count)
{
    return count < bit_count<Integer> ? wrapping(a) << count : 0;
}

template <class Integer> KILN_INLINE Integer shift_right(Integer a, u32 count)
{
    if constexpr (is_signed_integer<Integer>)
        return a >> kiln_cuda::lesser(count, bit_count<Integer> - 1);
    else
        return count < bit_count<Integer> ? a >> count : 0;
}

/* Applies .clamp or .wrap to a position or a length within a word. */
template <class Form> KILN_INLINE u32 within_word(u32 count)
{
    return has<Form, dot_clamp> ? kiln_cuda::lesser(count, 32u) : count % 32;
}

template <class Form> KILN_INLINE u32 funnel_shift(u32 low, u32 high, u32 count)
{
    if constexpr (has<Form, dot_l>)
        return has<Form, dot_clamp> ? __funnelshift_lc(low, high, count)
                                    : __funnelshift_l(low, high, count);
    else
        return has<Form, dot_clamp> ? __funnelshift_rc(low, high, count)
                                    : __funnelshift_r(low, high, count);
}

template <class Word> KILN_INLINE Word field_mask(u32 position, u32 length)
{
    return shift_left<Word>(~shift_left(Word(-1), length), position);
}

/* Returns the low `length` bits, extended by their sign if the type is signed. */
template <class Word> KILN_INLINE Word extend_field(Word a, u32 length)
{
    u32 unused = length < bit_count<Word> ? -length % bit_count<Word> : 0;
    return length == 0 ? 0 : Word(wrapping(a) << unused) >> unused;
}

/*
 * PTX allows 8 bits for a field's position and for its length. NVIDIA's GPUs ignore any more in the
 * 32-bit forms, and read them in the 64-bit ones.
 */
template <class Word>
using FieldCount = typename kiln_cuda::Choose<sizeof(Word) == 4, u8, u32>::Type;

template <class Word>
KILN_INLINE Word extract_field(Word a, FieldCount<Word> position, FieldCount<Word> length)
{
    return extend_field(shift_right(a, position), length);
}

template <class Word>
KILN_INLINE Word insert_field(Word field, Word base, FieldCount<Word> position,
                              FieldCount<Word> length)
{
    Word mask = field_mask<Word>(position, length);
    return (shift_left(field, position) & mask) | (base & ~mask);
}

template <class Word> KILN_INLINE u32 leading_zeros(Word a)
{
    if (a == 0)
        return bit_count<Word>;
    return sizeof(Word) == 8 ? __builtin_clzll(a) : __builtin_clz(a);
}

/* Finds the highest bit that differs from the sign, or gives all ones if there is none. */
template <class Form, class Word> KILN_INLINE u32 find_highest_bit(Word a)
{
    u32 zeros = leading_zeros(a < 0 ? Word(~a) : a);
    if (zeros == bit_count<Word>)
        return ~0u;
    return has<Form, dot_shiftamt> ? zeros : bit_count<Word> - 1 - zeros;
}

/*
 * Finds set bit number `offset`, counting up from bit `base`, or down if the offset is negative. An
 * offset of 0 looks only at the base. Gives all ones if there is no such bit.
 */
KILN_INLINE u32 find_nth_bit(u32 mask, u32 base, s32 offset)
{
    base %= 32;
    if (offset == 0)
        return mask >> base & 1 ? base : ~0u;
    /* This offset has no magnitude in 32 bits, and NVIDIA's GPUs give 0 for it. */
    if (offset == kiln_cuda::Limits<s32>::lowest)
        return 0;
    u32 rest = offset > 0 ? mask >> base : __builtin_bitreverse32(mask) >> (31 - base);
    for (u32 count = distance(offset, 0); count > 1 && rest; count--)
        rest &= rest - 1;
    if (rest == 0)
        return ~0u;
    return offset > 0 ? base + __builtin_ctz(rest) : base - __builtin_ctz(rest);
}

/* This is __byte_perm, except that the top bit of a selector spreads its byte's sign. */
KILN_INLINE u32 permute_bytes(u32 a, u32 b, u32 selectors)
{
    u32 bytes = __byte_perm(a, b, selectors);
    u32 wants_sign = __byte_perm(0xff00, 0, selectors >> 3 & 0x1111);
    /* AMD's selectors 8 to 11 spread the signs of the odd bytes. */
    u32 signs = __builtin_amdgcn_perm(bytes << 8, bytes, 0x090b080a);
    return (signs & wants_sign) | (bytes & ~wants_sign);
}

/* A mode of prmt is four sets of selectors, the first in the low 16 bits. `choice` picks one. */
KILN_INLINE u32 permute_by_mode(u32 a, u32 b, u32 choice, u64 mode)
{
    return __byte_perm(a, b, mode >> choice % 4 * 16);
}

/* Takes each bit from `set` where the selector has a one, and from `clear` elsewhere. */
KILN_INLINE u32 select_bits(u32 selector, u32 set, u32 clear)
{
    return (selector & set) | (~selector & clear);
}

/* Bit 2x + y of `table` is the result for the bits x and y. */
KILN_INLINE u32 logic_of_two(u32 x, u32 y, u32 table)
{
    return (table & 8 ? x & y : 0) | (table & 4 ? x & ~y : 0) | (table & 2 ? ~x & y : 0) |
           (table & 1 ? ~x & ~y : 0);
}

/* A function of three inputs, as the two functions of x and y between which `selector` chooses. */
struct Expansion {
    u32 selector, x, y;
    u32 if_set, if_clear;

    /* Estimates the instructions that the choice itself and the two functions need. */
    KILN_INLINE int cost() const
    {
        if (if_set == if_clear)
            return 0;
        if ((if_set ^ if_clear) == 15)
            return 1 + kiln_cuda::lesser(cost_of_two(if_set), cost_of_two(if_clear));
        return 1 + cost_of_two(if_set) + cost_of_two(if_clear);
    }

    KILN_INLINE u32 result() const
    {
        u32 set = logic_of_two(x, y, if_set), clear = logic_of_two(x, y, if_clear);
        if ((if_set ^ if_clear) == 15)
            return selector ^ clear;
        return select_bits(selector, set, clear);
    }

    /* A constant or an input is free, and a function that is 1 for two zeros needs a `not`. */
    KILN_INLINE static int cost_of_two(u32 table)
    {
        return table == 0 || table == 15 || table == 0b1100 || table == 0b1010 ? 0 : 1 + table % 2;
    }
};

/*
 * This is lop3. The table is a constant, so all but a few instructions fold away. The optimiser
 * finds the shortest form of any function of two inputs, but not of three, so the input by which
 * the function splits most cheaply is chosen here.
 */
KILN_INLINE u32 logic_of_three(u32 a, u32 b, u32 c, u8 table)
{
    /* A function that is 1 for three zeros needs a `not` somewhere, and one at the end is enough.
     */
    u32 flip = table % 2 ? ~0u : 0;
    table ^= flip;

    auto pairs = [](u32 bits) { return (bits & 3) | (bits >> 2 & 12); };
    auto evens = [](u32 bits) {
        return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4) | (bits >> 3 & 8);
    };
    Expansion by_a = {a, b, c, table / 16u, table % 16u};
    Expansion by_b = {b, a, c, pairs(table >> 2), pairs(table)};
    Expansion by_c = {c, a, b, evens(table >> 1), evens(table)};
    Expansion best = by_b.cost() < by_c.cost() ? by_b : by_c;
    return (by_a.cost() < best.cost() ? by_a : best).result() ^ flip;
}

} // namespace kiln_ptx

#endif
