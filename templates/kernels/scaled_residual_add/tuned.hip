/*
 * Uses a thread for each 16 bytes of y, whatever the shape. Rows that are not aligned, or whose
 * width is not a whole number of such runs, take the portable kernel instead.
 */
#include "portable.hip"

constexpr int RUN = kiln_vector<output>::count;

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
    const auto residual = kiln_load_once<stream, RUN>(view_row<stream>(args.residual, at) + column);
    const auto x = kiln_load_once<input, RUN>(view_row<input>(args.x, at) + column);
    const auto scale = kiln_load<factor, RUN>(static_cast<const factor *>(args.scale) + column);
    kiln_store_once(view_row<output>(args.y, at) + column, vector_mul_add(x, scale, residual));
}
