/*
 * Uses a thread for each 16 bytes of y, whatever the shape. Rows that are not aligned, or whose
 * width is not a multiple of four, take the portable kernel instead.
 */
#include "portable.hip"

constexpr int RUN = kiln_vector<float>::count;

KILN_KERNEL(THREADS) void scaled_residual_add_wide(family args)
{
    /* The manifest keeps the number of runs below 2^31, so these divisions are cheap. */
    const kiln_u32 index = kiln_block_x() * THREADS + kiln_thread();
    const kiln_u32 row_runs = args.width / RUN;
    const kiln_u32 row = index / row_runs;
    if (row >= args.rows)
        return;
    const position at = position_of_small(row, args.tokens);
    const kiln_i64 column = (kiln_i64)(index % row_runs) * RUN;
    const auto residual = kiln_load_once(view_row<float>(args.residual, at) + column);
    const auto x = kiln_load_once<element, RUN>(view_row<element>(args.x, at) + column);
    const auto scale = kiln_load(args.scale + column);
    float y[RUN];
    KILN_UNROLL
    for (int i = 0; i < RUN; i++)
        y[i] = scaled_sum(residual[i], x[i], scale[i]);
    kiln_store_once(view_row<float>(args.y, at) + column, kiln_pack<float>(y));
}
