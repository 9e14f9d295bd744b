/*
 * The tuned GroupNorm. A group is cut into tiles, and a thread block holds one tile in registers.
 * Which kernels run depends on the size of a group:
 *
 * - A group of one tile is read once, by `apply` alone.
 * - For a larger group, `measure` first writes the moments of its parts to the workspace. Each
 *   thread block of `apply` then merges them while its own tile is being loaded.
 * - For the largest, `merge` merges the parts once and computes each channel's affine map. `stream`
 *   then applies the maps, and waits for nothing but its tile.
 *
 * `apply` and `stream` go through the tensor backwards, since what `measure` read last is still in
 * the cache. The wide kernels need channels that start on 16-byte boundaries.
 */
#include <kiln/device.h>

#include "family.h"

/* ---- The mean and variance, piece by piece and without cancellation at a large mean ---- */

struct alignas(16) moments {
    float count;
    float mean;
    float squares; /* The sum of the squared distances from the mean. */
};

/* Merges the moments of two sets of values by Chan's formula. Either set may be empty. */
KILN_FUNCTION moments moments_merge(moments a, moments b)
{
    const float count = a.count + b.count;
    const float part = a.count == 0.0F ? 1.0F : b.count * kiln_rcp_approx(count);
    const float gap = b.mean - a.mean;
    return {count, a.mean + gap * part, a.squares + b.squares + gap * (gap * (a.count * part))};
}

KILN_FUNCTION float moments_rstd(moments all, float eps)
{
    return kiln_rsqrt_approx(all.squares * kiln_rcp_approx(all.count) + eps);
}

template <int Threads> KILN_FUNCTION moments moments_of_block(moments mine)
{
    return kiln_block_reduce<Threads>(mine,
                                      [](moments a, moments b) { return moments_merge(a, b); });
}

/*
 * Sums the values' distances from a pivot, which is one of the values. The pivot counts towards the
 * variance too, so over a few dozen values the final subtraction loses a few bits at worst.
 */
struct pivoted_sums {
    float pivot;
    float sum;
    float squares;

    KILN_METHOD void add(float x)
    {
        const float distance = x - pivot;
        sum += distance;
        squares = kiln_fma(distance, distance, squares);
    }

    KILN_METHOD moments finish(float count) const
    {
        const float offset = sum * kiln_rcp_approx(kiln_fmax(count, 1.0F));
        return {count, count > 0.0F ? pivot + offset : 0.0F, squares - sum * offset};
    }
};

/* ---- Tiles. Each is a contiguous part of a group. ---- */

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

/* ---- The kernels ---- */

struct tiled {
    family norm;
    moments *parts; /* The workspace: the moments of all parts, and then the channels' maps. */
    int part_count; /* The parts in each group, or 0 if a group is one tile. */
    int tile_count; /* The tiles in each group. */

    KILN_METHOD moments my_part(kiln_u32 row) const
    {
        return kiln_thread() < part_count ? parts[row * part_count + kiln_thread()] : moments{};
    }

    KILN_METHOD affine *maps() const
    {
        return reinterpret_cast<affine *>(parts + norm.shape.rows * part_count);
    }
};

/*
 * Computes the moments of one part of a group. The tiles start at the group's first 16-byte
 * boundary, and the first part also takes the elements before and after them.
 */
KILN_KERNEL(THREADS) void group_norm_measure(tiled args)
{
    constexpr int run = 16 / sizeof(input);
    const kiln_u32 block = kiln_block_x(), part = block % args.part_count;
    const kiln_i64 width = args.norm.shape.width, start = block / args.part_count * width;
    const input *group = static_cast<const input *>(args.norm.x) + start;
    const int lead = -(kiln_u64)group % 16 / sizeof(input);
    const kiln_i64 covered = (kiln_u64)(width - lead) / run * run;

    moments mine = {};
    const kiln_i64 loose = kiln_thread() + (kiln_thread() < lead ? 0 : covered);
    if (part == 0 && loose < width)
        mine = {1.0F, kiln_to_float(group[loose]), 0.0F};
    KILN_ROLLED
    for (kiln_i64 first = part * LONG_TILE; first < covered; first += args.part_count * LONG_TILE) {
        const tile<LONG_TILE, run> x(args.norm, start + lead + first, covered - first);
        mine = moments_merge(mine, x.measure());
    }
    const moments all = moments_of_block<THREADS>(mine);
    if (kiln_thread() == 0)
        args.parts[block] = all;
}

/* Loads the weight or the bias of each run's channel, or `absent` if there is no such tensor. */
template <int Size, int Count>
KILN_FUNCTION void gather(float *values, const void *parameters, float absent,
                          const tile<Size, Count> &x, const channels<Size> &channel)
{
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        values[run] = absent;
    if (!parameters)
        return;
    const parameter *first = static_cast<const parameter *>(parameters) + channel.first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        values[run] = kiln_to_float(first[channel.after_first(x.source(run))]);
}

template <int Size, int Count> KILN_FUNCTION void apply(const tiled &args)
{
    const family &norm = args.norm;
    const kiln_u32 block = norm.shape.rows * args.tile_count - 1 - kiln_block_x();
    const kiln_u32 row = block / args.tile_count;
    const kiln_i64 first = (kiln_i64)(block % args.tile_count) * Size;

    const moments mine = args.my_part(row);
    const tile<Size, Count> x(norm, row * norm.shape.width + first, norm.shape.width - first);
    const channels<Size> channel(norm, row, first);
    float weights[x.held], biases[x.held];
    gather(weights, norm.weight, 1.0F, x, channel);
    gather(biases, norm.bias, 0.0F, x, channel);

    const moments group = moments_of_block<THREADS>(args.part_count ? mine : x.measure());
    const float rstd = moments_rstd(group, norm.shape.eps);
    output *y = static_cast<output *>(norm.y) + row * norm.shape.width + first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        x.store(y, run, {group.mean, rstd * weights[run], biases[run]});
}

/* This kernel has a thread block for each group, and a thread for each part. */
KILN_KERNEL(PARTS) void group_norm_merge(tiled args)
{
    const family &norm = args.norm;
    const kiln_u32 row = kiln_block_x();
    const moments group = moments_of_block<PARTS>(args.my_part(row));
    const float rstd = moments_rstd(group, norm.shape.eps);
    for (int i = kiln_thread(); i < norm.group_channels; i += PARTS) {
        const kiln_i64 channel = first_channel(norm, row) + i;
        args.maps()[row * norm.group_channels + i] = {
            group.mean, rstd * parameter_or(norm.weight, channel, 1.0F),
            parameter_or(norm.bias, channel, 0.0F)};
    }
}

/* The grid's axes are a channel's tiles, a group's channels and the groups, to avoid divisions. */
template <int Count> KILN_FUNCTION void stream(const tiled &args)
{
    const family &norm = args.norm;
    const kiln_i64 channel =
        (norm.shape.rows - kiln_block_z()) * norm.group_channels - 1 - kiln_block_y();
    const kiln_i64 first = (kiln_i64)kiln_block_x() * STREAM_TILE;
    const tile<STREAM_TILE, Count> x(norm, channel * norm.spatial + first, norm.spatial - first);
    const affine map = args.maps()[channel];
    output *y = static_cast<output *>(norm.y) + channel * norm.spatial + first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        x.store(y, run, map);
}

KILN_KERNEL(THREADS) void group_norm_apply_wide(tiled args)
{
    apply<LONG_TILE, 16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_stream_wide(tiled args)
{
    stream<16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_narrow(tiled args)
{
    apply<SHORT_TILE, 1>(args);
}

KILN_KERNEL(THREADS) void group_norm_stream_narrow(tiled args)
{
    stream<1>(args);
}
