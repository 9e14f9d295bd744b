/* A group is cut into tiles, and a block holds a tile in registers.
 *
 * A group of one tile is read once, by `apply` alone. For a larger one, `measure` first leaves the
 * moments of its parts in the workspace, and each block of `apply` merges them while its own tile
 * is on the way. For the largest, `merge` does that once and works out each channel's map, which
 * leaves `stream` nothing to wait for but its tile.
 *
 * The second pass goes backwards, as what `measure` read last is still in the cache. The wide
 * kernels need channels that start on 16-byte boundaries. */
#include "tile.h"

struct tiled {
    family norm;
    moments *parts; /* The channels' maps follow them. */
    int part_count; /* For each group; 0 if a group is one tile. */
    int tile_count; /* For each group. */

    KILN_METHOD affine *maps() const
    {
        return reinterpret_cast<affine *>(parts + norm.shape.rows * part_count);
    }
};

template <int Size, int Count> KILN_FUNCTION void measure(const tiled &args)
{
    const kiln_u32 block = kiln_block_x();
    const kiln_i64 width = args.norm.shape.width, start = block / args.part_count * width;
    moments mine = {};
    for (kiln_i64 first = block % args.part_count * Size; first < width;
         first += args.part_count * Size) {
        const tile<Size, Count> x(args.norm, start + first, width - first);
        mine = moments_merge(mine, x.measure());
    }
    const moments part = moments_of_block<THREADS>(mine);
    if (kiln_thread() == 0)
        args.parts[block] = part;
}

template <int Size, int Count> KILN_FUNCTION void apply(const tiled &args)
{
    const family &norm = args.norm;
    const kiln_u32 block = norm.shape.rows * args.tile_count - 1 - kiln_block_x();
    const kiln_u32 row = block / args.tile_count;
    const kiln_i64 first = (kiln_i64)(block % args.tile_count) * Size;

    moments mine = {};
    if (kiln_thread() < args.part_count)
        mine = args.parts[row * args.part_count + kiln_thread()];
    const tile<Size, Count> x(norm, row * norm.shape.width + first, norm.shape.width - first);
    const channels<Size> channel(norm, row, first);
    float weights[x.held], biases[x.held];
    KILN_UNROLL
    for (int run = 0; run < x.held; run++) {
        weights[run] = parameter_or(norm.weight, channel.at(x.source(run)), 1.0F);
        biases[run] = parameter_or(norm.bias, channel.at(x.source(run)), 0.0F);
    }

    const moments group = moments_of_block<THREADS>(args.part_count ? mine : x.measure());
    const float rstd = moments_rstd(group, norm.shape.eps);
    output *y = static_cast<output *>(norm.y) + row * norm.shape.width + first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        x.store(y, run, {group.mean, rstd * weights[run], biases[run]});
}

/* A block for each group. */
KILN_KERNEL(THREADS) void group_norm_merge(tiled args)
{
    const family &norm = args.norm;
    const kiln_i64 row = kiln_block_x();
    moments parts[PARTS / THREADS] = {}, mine = {};
    KILN_UNROLL
    for (int i = 0; i < PARTS / THREADS; i++)
        if (i * THREADS + kiln_thread() < args.part_count)
            parts[i] = args.parts[row * args.part_count + i * THREADS + kiln_thread()];
    KILN_UNROLL
    for (moments part : parts)
        mine = moments_merge(mine, part);
    const moments group = moments_of_block<THREADS>(mine);
    const float rstd = moments_rstd(group, norm.shape.eps);
    for (int i = kiln_thread(); i < norm.group_channels; i += THREADS) {
        const kiln_i64 channel = row % norm.groups * norm.group_channels + i;
        args.maps()[row * norm.group_channels + i] = {
            group.mean, rstd * parameter_or(norm.weight, channel, 1.0F),
            parameter_or(norm.bias, channel, 0.0F)};
    }
}

/* The grid's axes are a channel's tiles, a group's channels and the groups, so nothing divides. */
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

KILN_KERNEL(THREADS) void group_norm_measure_wide(tiled args)
{
    measure<LONG_TILE, 16 / sizeof(input)>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_wide(tiled args)
{
    apply<LONG_TILE, 16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_stream_wide(tiled args)
{
    stream<16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_measure_narrow(tiled args)
{
    measure<SHORT_TILE, 1>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_narrow(tiled args)
{
    apply<SHORT_TILE, 1>(args);
}

KILN_KERNEL(THREADS) void group_norm_stream_narrow(tiled args)
{
    stream<1>(args);
}
