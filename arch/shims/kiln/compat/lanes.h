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

#include <kiln/compat/base.h>

namespace kiln_cuda
{

#if defined(KILN_HOST_PASS)
constexpr int wave_size = KILN_HOST_WAVE_SIZE;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w64 /* The host pass only parses it. */
#elif __has_builtin(__builtin_amdgcn_ballot_w32)
constexpr int wave_size = 32;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w32
#else
constexpr int wave_size = 64;
#define KILN_WAVE_BALLOT __builtin_amdgcn_ballot_w64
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

KILN_INLINE unsigned first_lane(unsigned long long lanes)
{
    return __builtin_ctzll(lanes);
}

/* The lanes of a wave run in lockstep, so only their memory accesses need ordering. */
KILN_INLINE void sync_warp()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <int size = warp_size, class Value>
KILN_INLINE Value read_lane(Value value, unsigned source)
{
    int words[(sizeof(Value) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(Value));
#pragma unroll
    for (int &word : words)
        word = __builtin_amdgcn_ds_bpermute(4 * (warp_start<size>() + source), word);
    __builtin_memcpy((void *)&value, words, sizeof(Value));
    return value;
}

/*
 * The four shuffles work within segments of `width` lanes. A lane whose source is out of range
 * keeps its own value.
 */
template <int size = warp_size, class Value>
KILN_INLINE Value shuffle(Value value, unsigned source, unsigned width)
{
    return read_lane<size>(value, (lane<size>() & -width) | (source & (width - 1)));
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_up(Value value, unsigned delta, unsigned width)
{
    delta %= size;
    return read_lane<size>(value, (lane<size>() & (width - 1)) >= delta ? lane<size>() - delta
                                                                        : lane<size>());
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_down(Value value, unsigned delta, unsigned width)
{
    delta %= size;
    return read_lane<size>(
        value, (lane<size>() & (width - 1)) + delta < width ? lane<size>() + delta : lane<size>());
}

template <int size = warp_size, class Value>
KILN_INLINE Value shuffle_xor(Value value, unsigned flip, unsigned width)
{
    unsigned source = lane<size>() ^ (flip % size);
    return read_lane<size>(value, source <= (lane<size>() | (width - 1)) ? source : lane<size>());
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
template <int size = warp_size, class Value, class Combine>
KILN_INLINE Value reduce_segment(Value value, unsigned width, Combine combine)
{
#pragma unroll
    for (unsigned flip = width / 2; flip; flip /= 2)
        value = combine(value, read_lane<size>(value, lane<size>() ^ flip));
    return value;
}

/* Combines the values of the active lanes of `members`. */
template <int size = warp_size, class Value, class Combine>
KILN_INLINE Value reduce_lanes(LanesOf<size> members, Value value, Combine combine)
{
    LanesOf<size> left = ballot<size>(true) & members;
    if (left == LanesOf<size>(-1))
        return reduce_segment<size>(value, size, combine);
    Value total = read_lane<size>(value, first_lane(left));
    while (left &= left - 1)
        total = combine(total, read_lane<size>(value, first_lane(left)));
    return total;
}

} // namespace kiln_cuda

#endif
