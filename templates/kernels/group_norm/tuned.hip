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
#include "tile.h"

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
