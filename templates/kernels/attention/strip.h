/* A strip is the 16 queries of one row of matrix tiles, with their softmax and output so far. */
#ifndef ATTENTION_STRIP_H
#define ATTENTION_STRIP_H

#include <kiln/matrix.h>

#include "block.h"
#include "softmax.h"

constexpr int KEY_TILES = KEYS / KILN_TILE_SIZE;
constexpr int DIM_STEPS = HEAD_DIM / KILN_TILE_DEPTH;
constexpr int OUTPUT_TILES = HEAD_DIM / KILN_TILE_SIZE;

/* Calls visit(value, column) on each element that this lane holds of its row r. */
template <int Count, typename Visit>
KILN_FUNCTION void each_in_row(kiln_tile (&tiles)[Count], int r, Visit visit)
{
    KILN_UNROLL
    for (int t = 0; t < Count; t++) {
        KILN_UNROLL
        for (int c = 0; c < KILN_TILE_COLUMNS; c++)
            visit(tiles[t].at[r][c], t * KILN_TILE_SIZE + kiln_tile_column(c));
    }
}

typedef kiln_tile score_tiles[KEY_TILES];

KILN_FUNCTION float largest_in_row(score_tiles &scores, int r)
{
    float top = -KILN_INFINITY;
    each_in_row(scores, r, [&](float score, int) { top = kiln_fmax(top, score); });
    return top;
}

/* Masks the scores of the keys that the queries of a wave's strips do not see. */
template <int Count>
KILN_FUNCTION void mask_scores(score_tiles (&scores)[Count], const attention_args &args,
                               int first_query, int first_key)
{
    if (first_key + KEYS <= attention_visible_keys(&args, CAUSAL, first_query))
        return;
    float masked = softmax_masked(softmax_scale(args));
    KILN_UNROLL
    for (int i = 0; i < Count * KILN_TILE_ROWS; i++) {
        int s = i / KILN_TILE_ROWS, r = i % KILN_TILE_ROWS;
        int query = first_query + s * KILN_TILE_SIZE + kiln_tile_row(r);
        int end = attention_visible_keys(&args, CAUSAL, query) - first_key;
        each_in_row(scores[s], r,
                    [&](float &score, int key) { score = key < end ? score : masked; });
    }
}

struct strip {
    softmax row[KILN_TILE_ROWS];
    kiln_tile output[OUTPUT_TILES] = {};

    KILN_METHOD bool holds(score_tiles &scores, float scale) const
    {
        bool all = true;
        KILN_UNROLL
        for (int r = 0; r < KILN_TILE_ROWS; r++)
            all &= row[r].holds(largest_in_row(scores, r), scale);
        return all;
    }

    /* Scales the scores, and raises each row's shift to their largest. */
    KILN_METHOD void raise(score_tiles &scores, float scale)
    {
        KILN_UNROLL
        for (int r = 0; r < KILN_TILE_ROWS; r++) {
            each_in_row(scores, r, [&](float &score, int) { score = kiln_mul(score, scale); });
            float factor = row[r].raise(kiln_tile_reduce(largest_in_row(scores, r), kiln_larger()));
            each_in_row(output, r, [&](float &sum, int) { sum *= factor; });
        }
    }

    /* Turns scores into weights. */
    KILN_METHOD void weigh(score_tiles &scores, float scale)
    {
        KILN_UNROLL
        for (int r = 0; r < KILN_TILE_ROWS; r++)
            each_in_row(scores, r, [&](float &score, int) {
                score = row[r].weigh(kiln_fma(score, scale, -row[r].shift));
            });
    }

    /* Writes the finished rows to a panel, from its row `first` on. */
    KILN_METHOD void store(panel<QUERIES> &to, int first)
    {
        KILN_UNROLL
        for (int r = 0; r < KILN_TILE_ROWS; r++) {
            float normalizer = softmax_normalizer(kiln_tile_reduce(row[r].sum, kiln_plus()));
            float run[KILN_TILE_RUN];
            int filled = 0;
            each_in_row(output, r, [&](float sum, int column) {
                run[filled++ % KILN_TILE_RUN] = sum * normalizer;
                if (filled % KILN_TILE_RUN == 0)
                    kiln_store(to.at(first + kiln_tile_row(r), column + 1 - KILN_TILE_RUN),
                               kiln_pack<element>(run));
            });
        }
    }
};

/*
 * Turns the scores of a wave's strips into weights. Once the first keys have set the shifts, those
 * seldom need to rise. So the wave votes, and usually skips the shuffles and the rescaling.
 */
template <int Count>
KILN_FUNCTION void weigh_scores(strip (&strips)[Count], score_tiles (&scores)[Count], float scale)
{
    bool holds = true;
    KILN_UNROLL
    for (int s = 0; s < Count; s++)
        holds &= strips[s].holds(scores[s], scale);
    if (kiln_ballot(!holds)) {
        KILN_UNROLL
        for (int s = 0; s < Count; s++)
            strips[s].raise(scores[s], scale);
        scale = 1;
    }
    KILN_UNROLL
    for (int s = 0; s < Count; s++)
        strips[s].weigh(scores[s], scale);
}

/* Writes the thread block's output through a panel, which overwrites whatever was in that LDS. */
template <int Count>
KILN_FUNCTION void store_strips(const rows &to, strip (&strips)[Count], panel<QUERIES> &lds)
{
    kiln_barrier();
    KILN_UNROLL
    for (int s = 0; s < Count; s++)
        strips[s].store(lds, (kiln_wave() * Count + s) * KILN_TILE_SIZE);
    kiln_barrier();
    panel_store(to, lds);
}

#endif
