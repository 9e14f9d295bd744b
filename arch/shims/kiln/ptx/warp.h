/*
 * PTX's instructions for a warp and for a thread block. A warp has 32 lanes here in both dialects,
 * so a 64-lane wave holds two.
 */
#ifndef KILN_PTX_WARP_H
#define KILN_PTX_WARP_H

#include <kiln/compat/block_votes.h>
#include <kiln/compat/control.h>
#include <kiln/compat/warp.h>
#include <kiln/ptx/form.h>
#include <kiln/ptx/statement.h>

namespace kiln_ptx
{

struct dot_NaN;
struct dot_abs;
struct dot_add;
struct dot_all;
struct dot_and;
struct dot_any;
struct dot_bfly;
struct dot_down;
struct dot_max;
struct dot_min;
struct dot_or;
struct dot_up;

/* Returns the active lanes of `members` in which the predicate is true. */
KILN_INLINE u32 lanes_where(bool predicate, u32 members = ~0u)
{
    return kiln_cuda::ballot<32>(predicate) & members;
}

/* Calls the shuffle of CUDA's that has this mode. It has faster ways for constant operands. */
template <class Form> KILN_INLINE u32 shuffle_in_segments(u32 value, u32 operand, u32 width)
{
    if constexpr (has<Form, dot_up>)
        return kiln_cuda::shuffle_up<32>(value, operand, width);
    else if constexpr (has<Form, dot_down>)
        return kiln_cuda::shuffle_down<32>(value, operand, width);
    else if constexpr (has<Form, dot_bfly>)
        return kiln_cuda::shuffle_xor<32>(value, operand, width);
    else
        return kiln_cuda::shuffle<32>(value, operand, width);
}

/*
 * Bits 8 to 12 of `control` mark the bits of a lane's number that select its segment. Bits 0 to 4
 * give the furthest position in the segment that may be read. A lane whose source lies beyond that
 * keeps its own value.
 */
template <class Form>
KILN_INLINE u32 shuffle_word(u32 value, u32 operand, u32 control, bool &in_range)
{
    int lane = kiln_cuda::lane<32>(), step = operand % 32;
    int segment_bits = control >> 8 & 31, furthest = control & 31 & ~segment_bits;
    int start = lane & segment_bits;
    int source = has<Form, dot_up>     ? lane - step
                 : has<Form, dot_down> ? lane + step
                 : has<Form, dot_bfly> ? lane ^ step
                                       : start | (step & ~segment_bits);
    in_range = has<Form, dot_up> ? source >= (start | furthest) : source <= (start | furthest);

    int width = 32 - segment_bits;
    bool is_cudas = (width & (width - 1)) == 0 && furthest == (has<Form, dot_up> ? 0 : width - 1);
    if (kiln_cuda::is_certain(is_cudas))
        return shuffle_in_segments<Form>(value, operand, width);
    return kiln_cuda::read_lane<32>(value, in_range ? source : lane);
}

template <class Form> KILN_INLINE bool vote(bool predicate, u32 members = ~0u)
{
    bool all = !lanes_where(!predicate, members), any = lanes_where(predicate, members);
    return has<Form, dot_all> ? all : has<Form, dot_any> ? any : all || !any;
}

template <class Form, class Word> KILN_INLINE Word reduce_words(Word value, u32 members)
{
    return kiln_cuda::reduce_lanes<32>(members, value, [](Word a, Word b) {
        return has<Form, dot_min>   ? kiln_cuda::lesser(a, b)
               : has<Form, dot_max> ? kiln_cuda::greater(a, b)
                                    : Word(has<Form, dot_add>   ? u32(a) + b
                                           : has<Form, dot_and> ? a & b
                                           : has<Form, dot_or>  ? a | b
                                                                : a ^ b);
    });
}

/*
 * Floats are reduced as integers that have the same order, with -0 below +0. A NaN becomes the
 * integer that loses to all others, or with .NaN the one that wins.
 */
template <class Form> KILN_INLINE f32 reduce_floats(f32 value, u32 members)
{
    constexpr s32 highest = 0x7fffffff;
    constexpr s32 nan_rank = has<Form, dot_max> == has<Form, dot_NaN> ? highest : ~highest;
    auto flip_negative = [](s32 bits) { return bits < 0 ? bits ^ highest : bits; };

    s32 bits = kiln_cuda::bits_of(value), magnitude = bits & highest;
    s32 rank = has<Form, dot_abs> ? magnitude : flip_negative(bits);
    rank = reduce_words<Form>(magnitude > 0x7f800000 ? nan_rank : rank, members);
    return kiln_cuda::from_bits<f32>(rank == nan_rank ? highest : flip_negative(rank));
}

/*
 * An AMD workgroup has one barrier. Without the optimiser no number is known to be 0, so a wrong
 * one stops the kernel instead.
 */
KILN_INLINE void require_barrier_zero(u32 barrier)
{
#ifdef __OPTIMIZE__
    if (!kiln_cuda::is_certain(barrier == 0))
        KILN_PTX_REFUSE("AMD has no named barriers, so the barrier's number must be a constant 0");
#else
    if (barrier != 0)
        __builtin_trap();
#endif
}

} // namespace kiln_ptx

#endif
