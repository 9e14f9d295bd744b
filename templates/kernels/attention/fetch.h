/*
 * Fills a panel in two calls, so that the loads are in flight while the thread block computes. The
 * panel must not be read from start() until a barrier after finish(). If the rows are not regular,
 * start() does nothing and finish() copies them all.
 */
#ifndef ATTENTION_FETCH_H
#define ATTENTION_FETCH_H

#include <kiln/matrix.h>

#include "block.h"

template <typename Panel> struct fetch {
    static constexpr int turns = Panel::row_count / ROWS_PER_TURN;
    static_assert(Panel::row_count % ROWS_PER_TURN == 0, "every thread takes as many chunks");

    kiln_copy<element> copies[turns];

    KILN_METHOD void start(Panel &to, const rows &from, int first)
    {
        if (!from.regular)
            return;
        KILN_UNROLL
        for (int turn = 0; turn < turns; turn++)
            copies[turn].start(to.at(turn_row(turn), turn_column()),
                               from.regular_at(first, turn_row(turn), turn_column()));
    }

    KILN_METHOD void finish(Panel &to, const rows &from, int first)
    {
        if (!from.regular)
            return panel_load(to, from, first);
        KILN_UNROLL
        for (int turn = 0; turn < turns; turn++)
            copies[turn].finish(to.at(turn_row(turn), turn_column()));
        kiln_wait_for_copies();
    }
};

/*
 * Works like `fetch`, but transposes: KEYS rows of the source become the panel's columns. A thread
 * takes a chunk from each of two neighbouring rows, so that it has whole words to write.
 */
template <typename Panel> struct transposing_fetch {
    static constexpr int pairs = KEYS / 2;
    static constexpr int turns = pairs * CHUNKS_PER_ROW / THREADS;
    static_assert(pairs * CHUNKS_PER_ROW % THREADS == 0, "every thread takes as many chunks");

    chunk held[turns][2];

    /*
     * Two neighbouring threads load 32 bytes of one row. The following threads take the following
     * rows, so that each writes to a different bank of LDS.
     */
    KILN_FUNCTION int row() { return kiln_thread() / 2 % pairs * 2; }
    KILN_FUNCTION int column(int turn)
    {
        int place = turn * THREADS + kiln_thread();
        return (place / (2 * pairs) * 2 + place % 2) * chunk::count;
    }

    KILN_FUNCTION void write(Panel &to, int turn, const chunk &upper, const chunk &lower)
    {
        KILN_UNROLL
        for (int i = 0; i < chunk::count; i++) {
            kiln_u32 low = upper.words[i / 2], high = lower.words[i / 2];
            kiln_u32 pair = i % 2 ? low >> 16 | (high & 0xffff0000U) : (low & 0xffffU) | high << 16;
            kiln_store(to.at(column(turn) + i, row()), kiln_vector<element, 2>{{pair}});
        }
    }

    KILN_METHOD void start(Panel &, const rows &from, int first)
    {
        if (!from.regular)
            return;
        KILN_UNROLL
        for (int turn = 0; turn < turns; turn++) {
            held[turn][0] = kiln_load(from.regular_at(first, row(), column(turn)));
            held[turn][1] = kiln_load(from.regular_at(first, row() + 1, column(turn)));
        }
    }

    KILN_METHOD void finish(Panel &to, const rows &from, int first)
    {
        if (from.regular) {
            KILN_UNROLL
            for (int turn = 0; turn < turns; turn++)
                write(to, turn, held[turn][0], held[turn][1]);
            return;
        }
        KILN_ROLLED
        for (int turn = 0; turn < turns; turn++)
            write(to, turn, chunk_load(from, first + row(), column(turn)),
                  chunk_load(from, first + row() + 1, column(turn)));
    }
};

#endif
