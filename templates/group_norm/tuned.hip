/* A group is cut into tiles, and a block holds a tile in registers.
 *
 * A group of one tile is read once, by `apply` alone. For a larger one, `measure` first leaves the
 * moments of its parts in the workspace, and each block of `apply` merges them while its own tile
 * is on the way. With more parts than a block has threads, a launch in between merges them once.
 *
 * The wide kernels need channels that start on 16-byte boundaries. */
#include "tile.h"

struct tiled {
    family norm;
    moments *parts;
    int part_count; /* For each group; 0 if a group is one tile. */
    int tile_count; /* For each group. */
    int merged;
};

template <int Size, int Count> KILN_FUNCTION void measure(const tiled &args)
{
    const kiln_u32 block = kiln_block_x();
    const kiln_u32 row = block / args.part_count;
    moments mine = {};
    for (int index = block % args.part_count; (kiln_i64)index * Size < args.norm.shape.width;
         index += args.part_count)
        mine = moments_merge(mine,
                             tile<Size, Count>(args.norm, row, (kiln_i64)index * Size).measure());
    const moments part = moments_of_block<THREADS>(mine);
    if (kiln_thread() == 0)
        args.parts[block] = part;
}

template <int Size, int Count> KILN_FUNCTION void apply(const tiled &args)
{
    const family &norm = args.norm;
    /* Last tile first: what `measure` read last is still in the cache. */
    const kiln_u32 block = norm.shape.rows * args.tile_count - 1 - kiln_block_x();
    const kiln_u32 row = block / args.tile_count;
    const kiln_i64 first = (kiln_i64)(block % args.tile_count) * Size;

    moments mine = {};
    const int part = args.merged ? 0 : kiln_thread();
    if (part < args.part_count)
        mine = args.parts[row * args.part_count + part];
    const tile<Size, Count> x(norm, row, first);
    const channels<Size> channel(norm, row, first);
    float weights[x.held], biases[x.held];
    KILN_UNROLL
    for (int run = 0; run < x.held; run++) {
        weights[run] = channel.read(norm.weight, x.source(run), 1.0F);
        biases[run] = channel.read(norm.bias, x.source(run), 0.0F);
    }

    const moments group =
        args.merged ? mine : moments_of_block<THREADS>(args.part_count ? mine : x.measure());
    const float rstd =
        kiln_rsqrt_approx(group.squares * kiln_rcp_approx(group.count) + norm.shape.eps);
    output *y = static_cast<output *>(norm.y) + row * norm.shape.width + first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        if (x.holds(run))
            x.store(y, run, group.mean, rstd * weights[run], biases[run]);
}

/* Leaves the moments of a whole group in its first part. */
KILN_KERNEL(THREADS) void group_norm_merge(tiled args)
{
    moments *parts = args.parts + kiln_block_x() * args.part_count;
    moments mine = {};
    for (int part = kiln_thread(); part < args.part_count; part += THREADS)
        mine = moments_merge(mine, parts[part]);
    const moments group = moments_of_block<THREADS>(mine);
    if (kiln_thread() == 0)
        parts[0] = group;
}

KILN_KERNEL(THREADS) void group_norm_measure_wide(tiled args)
{
    measure<LONG_TILE, 16 / sizeof(input)>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_wide(tiled args)
{
    apply<LONG_TILE, 16 / sizeof(output)>(args);
}

/* With nothing left to merge, short tiles stream faster. */
KILN_KERNEL(THREADS) void group_norm_apply_merged(tiled args)
{
    args.merged = true;
    apply<SHORT_TILE, 16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_measure_narrow(tiled args)
{
    measure<SHORT_TILE, 1>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_narrow(tiled args)
{
    apply<SHORT_TILE, 1>(args);
}
