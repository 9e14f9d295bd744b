/* The code that all top-k kernels share: the arguments, the order of scores, and a row's output. */
#ifndef KPOOL_TOPK_ROW_H
#define KPOOL_TOPK_ROW_H

#include <kiln/scalar.h>

/* These must match the manifest's argument list `all`. The pointers after `lengths` may be null. */
struct topk_args {
    int *indices;
    const float *score;
    const int *lengths, *row_starts, *seq_lens, *offsets, *page_rows, *page_table;
    kiln_i64 indices_stride, score_stride, page_stride;
    kiln_i64 rows, width, table_rows, table_width;
    int columns, group_topk, pool, padding;
};

struct topk_row {
    const float *scores;
    /* The number of pools to choose from. Their scores are read only if there are more than K. */
    int count;
    int length, tail;
    kiln_i64 table_row, offset;
};

/*
 * Describes row b. Lengths and starts lie in device memory, so no launch can check them. A row is
 * therefore cut to the scores that exist, and a negative length counts as zero.
 */
KILN_FUNCTION struct topk_row topk_row_of(const struct topk_args *args, kiln_i64 b)
{
    kiln_i64 start = args->row_starts ? args->row_starts[b] : 0;
    kiln_i64 available = start >= 0 && start < args->width ? args->width - start : 0;
    struct topk_row row;
    row.scores = args->score + b * args->score_stride + (available ? start : 0);
    row.length = args->lengths[b] > 0 ? args->lengths[b] : 0;
    row.count =
        row.length > args->group_topk && row.length > available ? (int)available : row.length;
    row.tail = args->seq_lens ? args->seq_lens[b] % args->pool : 0;
    row.table_row = args->page_rows ? args->page_rows[b] : b;
    row.offset = args->offsets ? args->offsets[b] : 0;
    return row;
}

/*
 * Maps a score to a key that is lower for a better score. NaN is the best of all, as in PyTorch,
 * and +0 and -0 tie.
 */
KILN_FUNCTION kiln_u32 topk_key(float score)
{
    kiln_u32 bits = kiln_float_bits(score), magnitude = bits & 0x7fffffffU;
    if (magnitude > 0x7f800000U)
        return 0;
    return bits > 0x80000000U ? bits : 0x7fffffffU - magnitude;
}

/* Maps a token through the row's offset or page table. A token outside the table gives -1. */
KILN_FUNCTION int topk_place_token(const struct topk_args *args, const struct topk_row *row,
                                   kiln_i64 token)
{
    if (!args->page_table)
        return (int)(token + row->offset);
    if (row->table_row < 0 || row->table_row >= args->table_rows || token >= args->table_width)
        return -1;
    return args->page_table[row->table_row * args->page_stride + token];
}

/* Returns one column of a row's output. `chosen` is read only if the row has more than K pools. */
KILN_FUNCTION int topk_output(const struct topk_args *args, const struct topk_row *row,
                              const kiln_u32 *chosen, int column)
{
    int all_taken = row->count <= args->group_topk;
    int past_pools = column - (all_taken ? row->count : args->group_topk) * args->pool;
    if (past_pools >= 0 && past_pools >= row->tail)
        return -1;
    if (past_pools >= 0)
        return topk_place_token(args, row, (kiln_i64)row->length * args->pool + past_pools);
    kiln_i64 pool = all_taken ? (kiln_u32)(column / args->pool) : chosen[column / args->pool];
    return topk_place_token(args, row, pool * args->pool + column % args->pool);
}

#endif
