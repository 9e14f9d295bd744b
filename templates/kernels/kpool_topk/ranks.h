/*
 * Sets of ranks. A thread block visits a set together, by calling its each(visit).
 *
 * A rank has a score's key in its upper 32 bits, and the score's index in its lower 32. So the best
 * score has the lowest rank, the lower index wins a tie, and no two ranks are equal.
 */
#ifndef KPOOL_TOPK_RANKS_H
#define KPOOL_TOPK_RANKS_H

#include <kiln/device.h>

#include "row.h"

typedef kiln_vector<float> quad;

/* Returns the score that a rank's key stands for, or NaN if no number has that key. */
KILN_FUNCTION float score_of(kiln_u64 rank)
{
    kiln_u32 key = rank >> 32;
    return kiln_bits_float(key < 0x80000000U ? 0x7fffffffU - key : key);
}

/*
 * The ranks of a row's scores that are not below `floor`. The row is read in aligned quads of four
 * scores, and only one quad in `step` is read. A thread has Loads quads in flight at a time.
 */
template <int Loads> struct row_ranks {
    const topk_row &row;
    int step;
    float floor;

    template <typename Visit> KILN_METHOD void offer(float score, kiln_u32 index, Visit visit) const
    {
        if (!(score < floor))
            visit((kiln_u64)topk_key(score) << 32 | index);
    }

    /* Offers up to Loads quads, `stride` scores apart, from `first` to before `end`. */
    template <typename Visit>
    KILN_METHOD void offer_quads(kiln_u32 first, kiln_u32 stride, kiln_u32 end, Visit visit) const
    {
        quad scores[Loads];
        KILN_UNROLL
        for (int i = 0; i < Loads; i++)
            scores[i] = kiln_load(row.scores + kiln_min(first + i * stride, end - quad::count));
        KILN_UNROLL
        for (int i = 0; i < Loads; i++, first += stride) {
            if (first >= end)
                return;
            KILN_UNROLL
            for (int e = 0; e < quad::count; e++)
                offer(scores[i][e], first + e, visit);
        }
    }

    template <typename Visit> KILN_METHOD void each(Visit visit) const
    {
        kiln_u32 thread = kiln_thread(), apart = step * quad::count;
        kiln_u32 head = -(kiln_u64)row.scores % sizeof(quad) / sizeof(float);
        kiln_u32 body = (row.count - head) / quad::count * quad::count;
        KILN_ROLLED
        for (kiln_u32 at = thread * apart; at < body; at += Loads * THREADS * apart)
            offer_quads(head + at, THREADS * apart, head + body, visit);
        kiln_u32 edge = thread < head ? thread : thread + body;
        if (edge < (kiln_u32)row.count)
            offer(row.scores[edge], edge, visit);
    }
};

/* The ranks in a list that are at or below `limit`. */
struct candidate_ranks {
    const kiln_u64 *ranks;
    kiln_u32 count;
    kiln_u64 limit;

    template <typename Visit> KILN_METHOD void each(Visit visit) const
    {
        KILN_ROLLED
        for (kiln_u32 i = kiln_thread(); i < count; i += THREADS)
            if (ranks[i] <= limit)
                visit(ranks[i]);
    }
};

#endif
