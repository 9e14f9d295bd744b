/*
 * A panel is a range of rows, copied to LDS. The whole thread block moves a panel together, and the
 * caller places the barriers.
 */
#ifndef ATTENTION_PANEL_H
#define ATTENTION_PANEL_H

#include "block.h"

/* Each row is padded by one chunk, so that a column's elements lie in different banks of LDS. */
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
