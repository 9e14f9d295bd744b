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

/* A panel is a range of rows, copied to LDS. The whole thread block moves a panel together, and the
 * caller places the barriers. Each row is padded, so that a column lies in different banks. */
template <int Rows, int Columns = HEAD_DIM> struct alignas(16) panel {
    static constexpr int row_count = Rows;
    static constexpr int pitch = Columns + chunk::count;

    element elements[Rows * pitch];

    KILN_METHOD element *at(int row, int column) { return elements + row * pitch + column; }
};

/*
 * Neighbouring threads take neighbouring chunks, so the thread block moves this many rows at once.
 */
constexpr int ROWS_PER_TURN = THREADS / CHUNKS_PER_ROW;

KILN_FUNCTION int turn_row(int turn)
{
    return turn * ROWS_PER_TURN + (kiln_u32)kiln_thread() / CHUNKS_PER_ROW;
}

KILN_FUNCTION int turn_column()
{
    return (kiln_u32)kiln_thread() % CHUNKS_PER_ROW * chunk::count;
}

KILN_FUNCTION chunk chunk_load(const rows &from, int row, int column)
{
    const element *address = from.at(row, column);
    return kiln_is_aligned(address) ? kiln_load(address) : kiln_load_some(address, chunk::count);
}

/* Fills a panel with the rows from `first` on, whatever their alignment. */
template <typename Panel> KILN_FUNCTION void panel_load(Panel &to, const rows &from, int first)
{
    KILN_ROLLED
    for (int row = turn_row(0); row < Panel::row_count; row += ROWS_PER_TURN)
        kiln_store(to.at(row, turn_column()), chunk_load(from, first + row, turn_column()));
}

template <typename Panel> KILN_FUNCTION void panel_store(const rows &to, Panel &from)
{
    KILN_ROLLED
    for (int row = turn_row(0); row < to.count; row += ROWS_PER_TURN) {
        element *address = to.at(row, turn_column());
        chunk values = kiln_load(from.at(row, turn_column()));
        if (kiln_is_aligned(address))
            kiln_store(address, values);
        else
            kiln_store_some(address, values, chunk::count);
    }
}

#endif
