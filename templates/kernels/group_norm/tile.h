/* A tile is a contiguous part of a group, which a thread block holds in its registers. */
#ifndef KILN_GROUP_NORM_TILE_H
#define KILN_GROUP_NORM_TILE_H

#include "family.h"
#include "moments.h"

typedef KILN_TYPE(DTYPE) input;
typedef KILN_TYPE(PARAM_DTYPE) parameter;
#if AUTOCAST
typedef kiln_f32 output;
#else
typedef input output;
#endif

/* The map y = (x - mean) * scale + bias, which applies to all elements of one channel. */
struct alignas(16) affine {
    float mean, scale, bias;
};

KILN_FUNCTION float parameter_or(const void *values, kiln_i64 channel, float absent)
{
    return values ? kiln_to_float(static_cast<const parameter *>(values)[channel]) : absent;
}

KILN_FUNCTION kiln_i64 first_channel(const family &norm, kiln_u32 row)
{
    return row % (kiln_u32)norm.groups * norm.group_channels;
}

/* This thread's part of a tile of at most Size elements, as runs of Count elements each. */
template <int Size, int Count> struct tile {
    static constexpr int held = Size / THREADS / Count;
    static constexpr int padded = Count == 1 ? 2 : Count; /* A vector must fill at least a word. */

    kiln_vector<input, padded> runs[held];
    int valid;

    KILN_FUNCTION int offset(int run) { return (run * THREADS + kiln_thread()) * Count; }
    KILN_METHOD bool holds(int run) const { return offset(run) < valid; }

    /* A run past the end reads the tile's first run instead, so that no load waits on a branch. */
    KILN_METHOD kiln_u32 source(int run) const { return holds(run) ? offset(run) : 0; }

    KILN_FUNCTION kiln_vector<input, padded> load(const input *from)
    {
        if constexpr (Count == 1)
            return kiln_load_some<input, padded>(from, 1);
        else
            return kiln_load_once<input, Count>(from);
    }

    /* Loads the tile that starts at element `first` of x, with at most `remaining` elements. */
    KILN_METHOD tile(const family &norm, kiln_i64 first, kiln_i64 remaining)
    {
        const input *x = static_cast<const input *>(norm.x) + first;
        valid = kiln_min<kiln_i64>(remaining, Size);
        KILN_UNROLL
        for (int run = 0; run < held; run++)
            runs[run] = load(x + source(run));
    }

    KILN_METHOD moments measure() const
    {
        pivoted_sums sums = {runs[0][0], 0.0F, 0.0F};
        float count = 0.0F;
        KILN_UNROLL
        for (int run = 0; run < held; run++) {
            if (holds(run)) {
                count += Count;
                KILN_UNROLL
                for (int i = 0; i < Count; i++)
                    sums.add(runs[run][i]);
            }
        }
        return sums.finish(count);
    }

    KILN_METHOD void store(output *y, int run, affine map) const
    {
        if (!holds(run))
            return;
        float values[padded];
        KILN_UNROLL
        for (int i = 0; i < padded; i++)
            values[i] = kiln_fma(runs[run][i] - map.mean, map.scale, map.bias);
        if constexpr (Count == 1)
            kiln_store_some(y + offset(run), kiln_pack<output>(values), 1);
        else
            kiln_store_once(y + offset(run), kiln_pack<output>(values));
    }
};

/* Finds the channel of an offset in a tile with one multiplication. A channel longer than a tile
 * counts as one tile long, which keeps the numbers small enough for floats to be exact. */
template <int Size> struct channels {
    kiln_i64 first;
    float lead; /* The tile's offset within its first channel, plus a half to round safely. */
    float per_element;

    KILN_METHOD channels(const family &norm, kiln_u32 row, kiln_i64 start)
    {
        /* Dividing doubles is as exact as dividing 64-bit integers, in a fifth of the code. */
        const kiln_i64 within_group = (start + 0.5) / norm.spatial;
        const kiln_i64 remaining = (within_group + 1) * norm.spatial - start;
        const int length = kiln_min<kiln_i64>(norm.spatial, Size);
        first = first_channel(norm, row) + within_group;
        lead = length - (int)kiln_min<kiln_i64>(remaining, length) + 0.5F;
        per_element = kiln_rcp_approx(length);
    }

    KILN_METHOD kiln_u32 after_first(int offset) const { return (lead + offset) * per_element; }
};

#endif
