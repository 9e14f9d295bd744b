/* A thread block's share of the work: QUERIES rows of one head, against all the keys they see. */
#ifndef ATTENTION_BLOCK_H
#define ATTENTION_BLOCK_H

#include <kiln/device.h>

#include "args.h"

typedef KILN_TYPE(DTYPE) element;
typedef kiln_vector<element> chunk;

constexpr int CHUNKS_PER_ROW = HEAD_DIM / chunk::count;
/* The most rows that are ever fetched together. */
constexpr int MOST_ROWS = QUERIES > KEYS ? QUERIES : KEYS;

/* A range of rows of one head, in global memory. */
struct rows {
    element *data;
    kiln_i64 stride;
    int count;
    /* True if the rows are aligned for 16-byte chunks, and MOST_ROWS of them span under 4 GiB. */
    bool regular;

    /* A row past the end reads as the last row, so that it is finite if the real ones are. */
    KILN_METHOD element *at(int row, int column) const
    {
        return data + kiln_min(row, count - 1) * stride + column;
    }

    /*
     * Equals at(first + row, column) for regular rows, but is cheaper: the lanes of a wave share
     * the whole address except for a 32-bit offset.
     */
    KILN_METHOD const element *regular_at(int first, int row, int column) const
    {
        kiln_u32 pitch = (kiln_u32)stride * sizeof(element), left = column * sizeof(element);
        kiln_u32 last = kiln_min(count - 1 - first, MOST_ROWS);
        kiln_u32 offset = kiln_min(row * pitch + left, last * pitch + left);
        return (const element *)((const char *)(data + first * stride) + offset);
    }
};

KILN_FUNCTION rows rows_of(const attention_tensor &tensor, int batch, int head, int first, int end)
{
    kiln_i64 offset =
        batch * tensor.batch_stride + head * tensor.head_stride + first * tensor.row_stride;
    element *data = (element *)tensor.data + offset;
    kiln_i64 stride = tensor.row_stride;
    bool near = stride >= 0 && stride < (1 << 30) / MOST_ROWS;
    return {data, stride, end - first, near && stride % chunk::count == 0 && kiln_is_aligned(data)};
}

struct block {
    rows q, k, v, o;
    int first_query;
    int key_end; /* No query of this thread block sees this key or a later one. */
};

KILN_FUNCTION block block_of(const attention_args &args)
{
    /*
     * Under a causal mask the last rows have the most work, so they go to the first thread blocks.
     */
    int per_head = kiln_ceil_div(args.queries, QUERIES);
    int first = (per_head - 1 - kiln_block_x() % per_head) * QUERIES;
    int end = kiln_min(first + QUERIES, args.queries);
    int batch = kiln_block_x() / per_head / args.heads;
    int head = kiln_block_x() / per_head % args.heads;
    int key_head = head / (args.heads / args.key_heads);
    return {rows_of(args.q, batch, head, first, end),
            rows_of(args.k, batch, key_head, 0, args.keys),
            rows_of(args.v, batch, key_head, 0, args.keys),
            rows_of(args.o, batch, head, first, end),
            first,
            attention_visible_keys(&args, CAUSAL, end - 1)};
}

#endif
