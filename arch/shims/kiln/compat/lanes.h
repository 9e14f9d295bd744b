/*
 * The warp, as the dialect sees it. In the cuda dialect a warp has 32 lanes, so a 64-lane wave
 * holds two warps. In the hip dialect a warp is the whole wave. Lane numbers and masks here count
 * from the start of the caller's own warp.
 *
 * Each function takes the warp's size as its first template argument. Only PTX passes one, because
 * its warp has 32 lanes in both dialects.
 */
#ifndef KILN_COMPAT_LANES_H
#define KILN_COMPAT_LANES_H

#include <kiln/compat/dpp.h>

namespace kiln_cuda
{

#if defined(KILN_HOST_PASS)
constexpr int wave_size = KILN_HOST_WAVE_SIZE;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w64 /* The host pass only parses these. */
#define KILN_WAVE_INVERSE_BALLOT __builtin_amdgcn_inverse_ballot_w64
#elif __has_builtin(__builtin_amdgcn_ballot_w32)
constexpr int wave_size = 32;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w32
#define KILN_WAVE_INVERSE_BALLOT __builtin_amdgcn_inverse_ballot_w32
#else
constexpr int wave_size = 64;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w64
#define KILN_WAVE_INVERSE_BALLOT __builtin_amdgcn_inverse_ballot_w64
#endif

#ifdef KILN_DIALECT_CUDA
constexpr int warp_size = 32;
#else
constexpr int warp_size = wave_size;
#endif

template <int size> using LanesOf = typename Unsigned<size / 8>::Type;
using Lanes = LanesOf<warp_size>;

KILN_INLINE unsigned lane_in_wave()
{
    unsigned low = __builtin_amdgcn_mbcnt_lo(-1, 0);
    return wave_size == 32 ? low : __builtin_amdgcn_mbcnt_hi(-1, low);
}

template <int size = warp_size> KILN_INLINE unsigned lane()
{
    return lane_in_wave() % size;
}

template <int size = warp_size> KILN_INLINE unsigned warp_start()
{
    return lane_in_wave() & (wave_size - size);
}

template <int size = warp_size> KILN_INLINE LanesOf<size> ballot(bool predicate)
{
    return LanesOf<size>(KILN_WAVE_BALLOT(predicate) >> warp_start<size>());
}

template <class Mask> KILN_INLINE unsigned first_lane(Mask lanes)
{
    return sizeof lanes == 8 ? __builtin_ctzll(lanes) : __builtin_ctz(lanes);
}

template <class Mask> KILN_INLINE unsigned last_lane(Mask lanes)
{
    return sizeof lanes == 8 ? 63 - __builtin_clzll(lanes) : 31 - __builtin_clz(lanes);
}

/* The lanes of a wave run in lockstep, so only their memory accesses need ordering. */
KILN_INLINE void sync_warp()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/* Without the optimiser, code that is never reached would still take scratch memory. */
#ifdef __OPTIMIZE__
constexpr bool optimises = true;
#else
constexpr bool optimises = false;
#endif

/* Tells whether the optimiser can prove that the condition is true. */
KILN_INLINE bool is_certain(bool condition)
{
    return __builtin_constant_p(condition) & condition;
}

template <int size = warp_size, class Value>
KILN_INLINE Value read_lane(Value value, unsigned source)
{
    int address = 4 * (warp_start<size>() + source);
    return move_words(
        value, [=](int word) KILN_LAMBDA { return __builtin_amdgcn_ds_bpermute(address, word); });
}

/*
 * Tells whether the calling lane is from `first` to before `end` in its segment of `width` lanes.
 * The arguments must be the same in all lanes. With constants it takes no vector instruction.
 */
KILN_INLINE bool is_in_segment_part(unsigned first, unsigned end, unsigned width)
{
#if defined(__OPTIMIZE__) && (__has_builtin(__builtin_amdgcn_inverse_ballot_w32) || \
                              __has_builtin(__builtin_amdgcn_inverse_ballot_w64))
    unsigned long long starts = ~0ull / (~0ull >> (64 - width));
    return KILN_WAVE_INVERSE_BALLOT(starts * (~0ull >> (64 - (end - first)) << first));
#else
    return lane_in_wave() % width - first < end - first;
#endif
}

/*
 * Tells whether a shuffle's distance and width are constants that DPP or a swizzle can serve.
 *
 * A distance is often a constant only once its loop is unrolled. The compiler unrolls a loop if it
 * foresees that little will be left, so the functions below have few cases and test single bits.
 */
KILN_INLINE bool is_fixed_step(unsigned distance, unsigned width)
{
    return __builtin_constant_p(distance) & __builtin_constant_p(width) &
           (__builtin_popcount(distance) == 1) & (distance < lesser(width, 32u));
}

/* Each lane reads the lane `its own ^ flip`, where `flip` is a fixed step. */
template <class Value> KILN_INLINE Value flip_by_step(Value value, unsigned flip)
{
    return flip & 1   ? flip_lanes<1>(value)
           : flip & 2 ? flip_lanes<2>(value)
           : flip & 4 ? flip_lanes<4>(value)
           : flip & 8 ? flip_lanes<8>(value)
                      : flip_lanes<16>(value);
}

/*
 * Each lane reads the lane `its own + sign * distance`, where `distance` is a fixed step. A lane
 * whose source is outside its segment of `width` lanes gets any value.
 */
template <int sign, class Value>
KILN_INLINE Value shift_lanes(Value value, unsigned distance, unsigned width)
{
    if (width <= row_size)
        return distance & 1   ? shift_row<sign>(value)
               : distance & 2 ? shift_row<2 * sign>(value)
               : distance & 4 ? shift_row<4 * sign>(value)
                              : shift_row<8 * sign>(value);
    if (width == 32 && distance == 16)
        return swizzle<15, (sign > 0 ? 16 : 0)>(value);
    if constexpr (dpp_crosses_rows) {
        if (distance == 1)
            return dpp<(sign > 0 ? Dpp::wave_shl_1 : Dpp::wave_shr_1)>(value);
    }
    /* A lane's number wraps around, so the distance can be the instruction's own offset. */
    return read_lane<wave_size>(value, lane_in_wave() + sign * distance % 64);
}

/* This is shift_lanes(), but a lane whose source is outside its segment keeps its own value. */
template <int sign, class Value>
KILN_INLINE Value shift_by_step(Value value, unsigned distance, unsigned width)
{
    Value moved = shift_lanes<sign>(value, distance, width);
    unsigned first = sign > 0 ? 0 : distance;
    bool swizzles = (width == 32) & (distance == 16); /* The swizzle leaves those lanes alone. */
    return swizzles | is_in_segment_part(first, first + width - distance, width) ? moved : value;
}

/*
 * The four shuffles work within segments of `width` lanes. A lane whose source is out of range
 * keeps its own value.
 */
template <int size = warp_size, class Value>
KILN_INLINE Value shuffle(Value value, unsigned source, unsigned width)
{
    source &= width - 1;
    /* In a wave of 32 a constant source is already a constant address. */
    if (optimises && wave_size == 64 && is_certain(width == 32) &&
        (is_certain(source == 0) || is_certain(source == 31)))
        return source ? swizzle<0, 31>(value) : swizzle<0, 0>(value);
    return read_lane<size>(value, (lane<size>() & -width) | source);
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_up(Value value, unsigned delta, unsigned width)
{
    delta %= size;
    if (optimises && is_fixed_step(delta, width))
        return shift_by_step<-1>(value, delta, width);
    unsigned own = lane<size>();
    return read_lane<size>(value, (own & (width - 1)) >= delta ? own - delta : own);
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_down(Value value, unsigned delta, unsigned width)
{
    delta %= size;
    if (optimises && is_fixed_step(delta, width))
        return shift_by_step<1>(value, delta, width);
    unsigned own = lane<size>();
    return read_lane<size>(value, (own & (width - 1)) + delta < width ? own + delta : own);
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_xor(Value value, unsigned flip, unsigned width)
{
    flip %= size;
    if (optimises && is_fixed_step(flip, width))
        return flip_by_step(value, flip);
    unsigned own = lane<size>(), source = own ^ flip;
    return read_lane<size>(value, source <= (own | (width - 1)) ? source : own);
}

/* Returns the active lanes of `members` whose value has the same bits as the caller's. */
template <int size = warp_size, class Value>
KILN_INLINE LanesOf<size> match(LanesOf<size> members, Value value)
{
    LanesOf<size> peers = 0;
    for (LanesOf<size> left = ballot<size>(true) & members; left;) {
        bool same = read_lane<size>(bits_of(value), first_lane(left)) == bits_of(value);
        LanesOf<size> group = ballot<size>(same) & members;
        peers = same ? group : peers;
        left &= ~group;
    }
    return peers;
}

/* Combines the values of each segment's lanes, which must all be active. */
template <int width, class Value, class Combine>
KILN_INLINE Value reduce_segment(Value value, Combine combine)
{
    if constexpr (width == 1)
        return value;
    else
        return reduce_segment<width / 2, Value>(
            combine(value, shuffle_xor<wave_size>(value, width / 2, width)), combine);
}

/*
 * Tells whether, in each running warp of the wave, all lanes are active and name all as `members`.
 * With a constant mask this takes only scalar instructions.
 */
template <int size> KILN_INLINE bool are_warps_whole(LanesOf<size> members)
{
    constexpr unsigned long long neighbours = size == 64 ? ~0ull >> 1 : 0x7fffffff7fffffff;
    unsigned long long active = KILN_WAVE_BALLOT(true);
    return !((active ^ active >> 1) & neighbours) &&
           !KILN_WAVE_BALLOT(members != LanesOf<size>(-1));
}

/* Combines the values of the active lanes of `members`. */
template <int size = warp_size, class Value, class Combine>
KILN_INLINE Value reduce_lanes(LanesOf<size> members, Value value, Combine combine)
{
    if (are_warps_whole<size>(members))
        return reduce_segment<size>(value, combine);
    LanesOf<size> left = ballot<size>(true) & members;
    Value total = read_lane<size>(value, first_lane(left));
    while (left &= left - 1)
        total = combine(total, read_lane<size>(value, first_lane(left)));
    return total;
}

} // namespace kiln_cuda

#endif
