/*
 * Shuffles and reductions. All threads of the wave, or of the thread block for kiln_block_*, must
 * make each call together. A Value is any plain type whose size is a multiple of 4 bytes.
 */
#ifndef KILN_DEVICE_REDUCE_H
#define KILN_DEVICE_REDUCE_H

#include <kiln/device/vendor.h>

/* Returns the index of this wave in a one-dimensional thread block. */
KILN_FUNCTION int kiln_wave()
{
    return kiln_uniform(kiln_thread() / KILN_WAVE_SIZE);
}

/* Returns the `value` of another lane. `lane` is taken modulo KILN_WAVE_SIZE. */
template <typename Value> KILN_FUNCTION Value kiln_shuffle(Value value, int lane)
{
    static_assert(sizeof(Value) % 4 == 0, "a shuffle moves whole 32-bit words");
    kiln_u32 words[sizeof(Value) / 4];
    KILN_COPY_BYTES(words, &value, sizeof value);
    KILN_UNROLL
    for (kiln_u32 &word : words)
        word = kiln_shuffle_word(word, lane);
    KILN_COPY_BYTES(&value, words, sizeof value);
    return value;
}

template <typename Value> KILN_FUNCTION Value kiln_shuffle_xor(Value value, int mask)
{
    return kiln_shuffle(value, kiln_lane() ^ mask);
}

/* Counts the lanes before this one whose bits are set in a ballot. */
KILN_FUNCTION int kiln_lanes_before(kiln_u64 ballot)
{
    return kiln_popcount(ballot & ((1ULL << kiln_lane()) - 1));
}

struct kiln_plus {
    template <typename Value> KILN_METHOD Value operator()(Value a, Value b) const { return a + b; }
};

struct kiln_larger {
    KILN_METHOD float operator()(float a, float b) const { return kiln_fmax(a, b); }
    template <typename Value> KILN_METHOD Value operator()(Value a, Value b) const
    {
        return a < b ? b : a;
    }
};

/*
 * Combines the values of each group of Lanes neighbouring lanes, and returns the result to all of
 * them. Lanes is a power of two. Neighbours combine first, then neighbouring pairs, and so on, so
 * the result's bits do not depend on the wave size.
 */
template <int Lanes = KILN_WAVE_SIZE, typename Value, typename Combine>
KILN_FUNCTION Value kiln_wave_reduce(Value value, Combine combine)
{
    static_assert(Lanes <= KILN_WAVE_SIZE && (Lanes & (Lanes - 1)) == 0, "not a part of a wave");
    if constexpr (sizeof(Value) <= 8) {
        KILN_UNROLL
        for (int mask = 1; mask < Lanes; mask *= 2)
            value = combine(value, kiln_shuffle_xor(value, mask));
    } else {
        /* For a large value, a loop adds little to each step, and unrolling is slow to compile. */
        KILN_ROLLED
        for (int mask = 1; mask < Lanes; mask *= 2)
            value = combine(value, kiln_shuffle_xor(value, mask));
    }
    return value;
}

template <int Lanes = KILN_WAVE_SIZE, typename Value> KILN_FUNCTION Value kiln_wave_sum(Value value)
{
    return kiln_wave_reduce<Lanes>(value, kiln_plus());
}

template <int Lanes = KILN_WAVE_SIZE, typename Value> KILN_FUNCTION Value kiln_wave_max(Value value)
{
    return kiln_wave_reduce<Lanes>(value, kiln_larger());
}

/* Returns the sum of the values of this lane and of those before it. */
template <typename Value> KILN_FUNCTION Value kiln_wave_prefix_sum(Value value)
{
    KILN_UNROLL
    for (int distance = 1; distance < KILN_WAVE_SIZE; distance *= 2) {
        Value earlier = kiln_shuffle(value, kiln_lane() - distance);
        if (kiln_lane() >= distance)
            value += earlier;
    }
    return value;
}

/*
 * Does what kiln_wave_reduce does, in the same order, over a one-dimensional thread block. Threads
 * is its size, a power of two. A kernel needs no barrier between two calls.
 */
template <int Threads, typename Value, typename Combine>
KILN_FUNCTION Value kiln_block_reduce(Value value, Combine combine)
{
    if constexpr (Threads <= KILN_WAVE_SIZE) {
        return kiln_wave_reduce<Threads>(value, combine);
    } else {
        constexpr int waves = Threads / KILN_WAVE_SIZE;
        KILN_SHARED Value partials[waves];
        value = kiln_wave_reduce(value, combine);
        if (kiln_lane() == 0)
            partials[kiln_thread() / KILN_WAVE_SIZE] = value;
        kiln_barrier();
        value = partials[kiln_lane() % waves];
        kiln_barrier(); /* All must have read before the next call writes the same partials. */
        return kiln_wave_reduce<waves>(value, combine);
    }
}

template <int Threads, typename Value> KILN_FUNCTION Value kiln_block_sum(Value value)
{
    return kiln_block_reduce<Threads>(value, kiln_plus());
}

template <int Threads, typename Value> KILN_FUNCTION Value kiln_block_max(Value value)
{
    return kiln_block_reduce<Threads>(value, kiln_larger());
}

#endif
