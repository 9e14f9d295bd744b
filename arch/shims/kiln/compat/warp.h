/* The warp functions that take a mask, and the checks that keep two warp widths apart. */
#ifndef KILN_COMPAT_WARP_H
#define KILN_COMPAT_WARP_H

#include <kiln/compat/lanes.h>

namespace kiln_cuda
{

#ifdef KILN_DIALECT_CUDA
#define KILN_MIXED_WIDTHS                                                                    \
    "two warp widths: this code counts on 64 lanes, but a warp has 32 in the cuda dialect. " \
    "Compile it with --dialect hip, or size it by warpSize"
template <class Mask> constexpr bool serves_mask = true;
#else
#define KILN_MIXED_WIDTHS                                                                 \
    "two warp widths: a 32-bit mask cannot name this GPU's 64 lanes in the hip dialect. " \
    "Compile with --dialect cuda for 32-lane warps, or widen the mask"
/* From ROCm 7 on, HIP has these functions for 64-bit masks. */
template <class Mask> constexpr bool serves_mask = sizeof(Mask) < 8 || HIP_VERSION_MAJOR < 7;
#endif

__device__ void mixed_widths() __attribute__((error(KILN_MIXED_WIDTHS)));

/* Fails the compile if the optimiser can prove `mixed`. */
KILN_INLINE void refuse_if(bool mixed)
{
    if (__builtin_constant_p(mixed) && mixed)
        mixed_widths();
}

template <class Mask> constexpr int mask_width = sizeof(Mask) < 8 ? 32 : warp_size;

/* The lanes that a mask names, for a function that spans the whole warp. */
template <class Mask> KILN_INLINE Lanes members(Mask mask)
{
    static_assert(mask_width<Mask> == warp_size, KILN_MIXED_WIDTHS);
    return Lanes(mask);
}

template <class Mask> KILN_INLINE constexpr int whole_warp()
{
    static_assert(mask_width<Mask> == warp_size, KILN_MIXED_WIDTHS);
    return warp_size;
}

/* A shuffle's width. `reach` is the distance of one that feeds a reduction. */
template <class Mask> KILN_INLINE unsigned checked_width(int width, unsigned reach)
{
#ifdef KILN_DIALECT_CUDA
    refuse_if(width == 64 || reach == 32);
#else
    refuse_if(width > mask_width<Mask>);
#endif
    return width;
}

} // namespace kiln_cuda

#define KILN_MASKED KILN_INLINE __attribute__((enable_if(kiln_cuda::serves_mask<Mask>, "")))

/* A lane that only receives may pass a variable that it has not set. */
#define KILN_SHUFFLE(name, shuffle, reach)                                                       \
    template <class Mask, class Value>                                                           \
    KILN_MASKED Value name(Mask, __attribute__((maybe_undef)) Value value, unsigned operand,     \
                           int width = kiln_cuda::whole_warp<Mask>())                            \
    {                                                                                            \
        return kiln_cuda::shuffle(value, operand, kiln_cuda::checked_width<Mask>(width, reach)); \
    }

KILN_SHUFFLE(__shfl_sync, shuffle, 0);
KILN_SHUFFLE(__shfl_up_sync, shuffle_up, 0);
KILN_SHUFFLE(__shfl_down_sync, shuffle_down, operand);
KILN_SHUFFLE(__shfl_xor_sync, shuffle_xor, operand);

#undef KILN_SHUFFLE

template <class Mask> KILN_MASKED kiln_cuda::Lanes __ballot_sync(Mask mask, int predicate)
{
    return kiln_cuda::ballot(predicate) & kiln_cuda::members(mask);
}

template <class Mask> KILN_MASKED int __any_sync(Mask mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

template <class Mask> KILN_MASKED int __all_sync(Mask mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

template <class Mask> KILN_MASKED int __uni_sync(Mask mask, int predicate)
{
    return __all_sync(mask, predicate) | !__any_sync(mask, predicate);
}

template <class Mask, class Value>
KILN_MASKED kiln_cuda::Lanes __match_any_sync(Mask mask, Value value)
{
    return kiln_cuda::match(kiln_cuda::members(mask), value);
}

template <class Mask, class Value>
KILN_MASKED kiln_cuda::Lanes __match_all_sync(Mask mask, Value value, int *all_match)
{
    kiln_cuda::Lanes active = __ballot_sync(mask, true);
    auto bits = kiln_cuda::bits_of(value);
    *all_match =
        __all_sync(mask, bits == kiln_cuda::read_lane(bits, kiln_cuda::first_lane(active)));
    return *all_match ? active : 0;
}

#define KILN_REDUCE(name, Word, result)                                                  \
    template <class Mask> KILN_MASKED Word __reduce_##name##_sync(Mask mask, Word value) \
    {                                                                                    \
        return kiln_cuda::reduce_lanes(kiln_cuda::members(mask), value,                  \
                                       [](Word a, Word b) { return Word(result); });     \
    }

KILN_REDUCE(add, int, unsigned(a) + b);
KILN_REDUCE(add, unsigned, a + b);
KILN_REDUCE(min, int, kiln_cuda::lesser(a, b));
KILN_REDUCE(min, unsigned, kiln_cuda::lesser(a, b));
KILN_REDUCE(max, int, kiln_cuda::greater(a, b));
KILN_REDUCE(max, unsigned, kiln_cuda::greater(a, b));
KILN_REDUCE(and, unsigned, (a & b));
KILN_REDUCE(or, unsigned, a | b);
KILN_REDUCE(xor, unsigned, a ^ b);

#undef KILN_REDUCE

template <class Mask = unsigned> KILN_MASKED void __syncwarp(Mask = 0)
{
    kiln_cuda::sync_warp();
}

KILN_SUPPLY kiln_cuda::Lanes __activemask()
{
    return kiln_cuda::ballot(true);
}

#undef KILN_MASKED

#endif
