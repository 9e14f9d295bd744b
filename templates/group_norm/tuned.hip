/* A group is cut into tiles, and a block holds a tile in registers.
 *
 * A group of one tile is read once, by `apply` alone. For a larger one, `measure` first leaves the
 * moments of up to THREADS parts of it in the workspace, and each block of `apply` merges them
 * while its own tile is on the way. The wide kernels need channels that start on 16-byte
 * boundaries. */
#include "family.h"
#include "moments.h"

typedef KILN_TYPE(DTYPE) input;
typedef KILN_TYPE(PARAM_DTYPE) parameter;
#if AUTOCAST
typedef kiln_f32 output;
#else
typedef input output;
#endif

struct tiled {
    family norm;
    moments *parts;
    int part_count; /* For each group; 0 if a group is one tile. */
    int tile_count; /* For each group. */
};

/* This thread's runs of Count elements, out of Size elements that start at `first` in a group. */
template <int Size, int Count> struct tile {
    static constexpr int held = Size / THREADS / Count;
    static constexpr int padded = Count == 1 ? 2 : Count; /* A vector is at least a word. */

    kiln_vector<input, padded> runs[held];
    int valid;

    KILN_FUNCTION int offset(int run) { return (run * THREADS + kiln_thread()) * Count; }
    KILN_METHOD bool holds(int run) const { return offset(run) < valid; }

    /* A run past the end repeats the first, so that no load waits on a branch. */
    KILN_METHOD int source(int run) const { return holds(run) ? offset(run) : 0; }

    KILN_METHOD tile(const family &norm, kiln_i64 row, kiln_i64 first)
    {
        const input *x = static_cast<const input *>(norm.x) + row * norm.shape.width + first;
        valid = kiln_min<kiln_i64>(norm.shape.width - first, Size);
        KILN_UNROLL
        for (int run = 0; run < held; run++)
            runs[run] = Count == 1 ? kiln_load_some<input, padded>(x + source(run), 1)
                                   : kiln_load<input, padded>(x + source(run));
    }

    KILN_METHOD moments measure() const
    {
        pivoted_sums sums = {runs[0][0], 0.0F, 0.0F, 0.0F};
        KILN_UNROLL
        for (int run = 0; run < held; run++) {
            if (holds(run)) {
                KILN_UNROLL
                for (int i = 0; i < Count; i++)
                    sums.add(runs[run][i]);
            }
        }
        return sums.finish();
    }

    KILN_METHOD void store(output *y, int run, float mean, float scale, float bias) const
    {
        float values[padded];
        KILN_UNROLL
        for (int i = 0; i < padded; i++)
            values[i] = kiln_fma(runs[run][i] - mean, scale, bias);
        if (Count == 1)
            kiln_store_some(y + offset(run), kiln_pack<output>(values), 1);
        else
            kiln_store(y + offset(run), kiln_pack<output>(values));
    }
};

/* Finds the channel of an offset in a tile with one multiplication. A channel longer than a tile
 * counts as one tile long, which keeps the numbers small enough for floats to be exact. */
template <int Size> struct channels {
    kiln_i64 first;
    float lead; /* How far into its channel the tile starts, and a half to round safely. */
    float per_element;

    KILN_METHOD channels(const family &norm, kiln_u32 row, kiln_i64 start)
    {
        const kiln_i64 within_group = (kiln_u64)start / norm.spatial;
        const kiln_i64 remaining = (within_group + 1) * norm.spatial - start;
        const int length = kiln_min<kiln_i64>(norm.spatial, Size);
        first = row % (kiln_u32)norm.groups * norm.group_channels + within_group;
        lead = length - (int)kiln_min<kiln_i64>(remaining, length) + 0.5F;
        per_element = kiln_rcp_approx(length);
    }

    KILN_METHOD float read(const void *values, int offset, float absent) const
    {
        const parameter *from = static_cast<const parameter *>(values);
        return from ? kiln_to_float(from[first + (int)((lead + offset) * per_element)]) : absent;
    }
};

template <int Size, int Count> KILN_FUNCTION void measure(const tiled &args)
{
    const kiln_u32 block = kiln_block_x();
    const kiln_u32 row = block / args.part_count;
    moments mine = {};
    for (int index = block % args.part_count; index < args.tile_count; index += args.part_count)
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
    if (kiln_thread() < args.part_count)
        mine = args.parts[row * args.part_count + kiln_thread()];
    const tile<Size, Count> x(norm, row, first);
    const channels<Size> channel(norm, row, first);
    float weights[x.held], biases[x.held];
    KILN_UNROLL
    for (int run = 0; run < x.held; run++) {
        weights[run] = channel.read(norm.weight, x.source(run), 1.0F);
        biases[run] = channel.read(norm.bias, x.source(run), 0.0F);
    }

    const moments group = moments_of_block<THREADS>(args.part_count ? mine : x.measure());
    const float rstd =
        kiln_rsqrt_approx(group.squares * kiln_rcp_approx(group.count) + norm.shape.eps);
    output *y = static_cast<output *>(norm.y) + row * norm.shape.width + first;
    KILN_UNROLL
    for (int run = 0; run < x.held; run++)
        if (x.holds(run))
            x.store(y, run, group.mean, rstd * weights[run], biases[run]);
}

KILN_KERNEL(THREADS) void group_norm_measure_wide(tiled args)
{
    measure<WIDE_TILE, 16 / sizeof(input)>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_wide(tiled args)
{
    apply<WIDE_TILE, 16 / sizeof(output)>(args);
}

KILN_KERNEL(THREADS) void group_norm_measure_narrow(tiled args)
{
    measure<NARROW_TILE, 1>(args);
}

KILN_KERNEL(THREADS) void group_norm_apply_narrow(tiled args)
{
    apply<NARROW_TILE, 1>(args);
}
