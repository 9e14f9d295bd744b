/*
 * Attention on the wide products of <kiln/matrix/wide.h>. Each wave owns one strip of queries, and
 * the thread block takes the keys KEYS at a time. K and V are double-buffered: while one stage is
 * used, the next step's are loaded into the other.
 *
 * The thread block is two teams of four waves, which meet at one barrier in each step. One team
 * reaches it before its softmax, and the other after. So one team uses the matrix units while the
 * other does its softmax on the ordinary ones.
 */
#include <kiln/matrix/wide.h>

#include "fetch.h"
#include "strip.h"

static_assert(QUERIES == THREADS / KILN_WAVE_SIZE * KILN_TILE_SIZE, "the waves share the queries");

typedef kiln_wide_panel<element, KEYS, HEAD_DIM> step_panel;

struct panels {
    struct {
        step_panel k, v;
    } stages[2];
    panel<QUERIES> q; /* At the end, this panel holds the output. */
};
static_assert(sizeof(panels) + KILN_WIDE_ALIGNMENT <= LDS_BYTES,
              "the manifest asks for too little LDS");

struct wave {
    panels &lds;
    const attention_args &args;
    const block &work;
    int first_row; /* The wave's first query, counted from the thread block's first. */
    kiln_left<element> weights[KEY_TILES / 2];
    score_tiles scores[1];
    strip strips[1];
    fetch<step_panel> keys, values;

    KILN_METHOD step_panel &keys_of(int key) const
    {
        return lds.stages[(kiln_u32)key / KEYS % 2].k;
    }
    KILN_METHOD step_panel &values_of(int key) const
    {
        return lds.stages[(kiln_u32)key / KEYS % 2].v;
    }

    /* Loads the queries and the first keys into LDS. */
    KILN_METHOD void prepare()
    {
        fetch<panel<QUERIES>> rows;
        rows.start(lds.q, work.q, 0);
        keys.start(keys_of(0), work.k, 0);
        rows.finish(lds.q, work.q, 0);
        keys.finish(keys_of(0), work.k, 0);
        kiln_wide_publish();
        kiln_barrier();
    }

    /*
     * Starts to load what is needed after a step's softmax: its values, and the next step's keys.
     */
    KILN_METHOD void start_fetch(int key)
    {
        if (key < work.key_end)
            values.start(values_of(key), work.v, key);
        if (key + KEYS < work.key_end)
            keys.start(keys_of(key + KEYS), work.k, key + KEYS);
    }

    /*
     * Completes this step's loads, waits at the barrier, and starts the next loads. Each wave's
     * products have ended when it gets here, so the stages that they read may be overwritten.
     */
    KILN_METHOD void meet(int key)
    {
        values.finish(values_of(key), work.v, key);
        if (key + KEYS < work.key_end)
            keys.finish(keys_of(key + KEYS), work.k, key + KEYS);
        kiln_wide_publish();
        kiln_barrier();
        start_fetch(key + KEYS);
    }

    /* Starts to compute scores = Q K^T. */
    KILN_METHOD void start_scores(int key)
    {
        kiln_left<element> queries[DIM_STEPS];
        KILN_UNROLL
        for (int step = 0; step < DIM_STEPS; step++)
            queries[step] =
                kiln_load_left(lds.q.at(first_row, step * KILN_TILE_DEPTH), lds.q.pitch);
        kiln_wide_begin(scores[0]);
        KILN_UNROLL
        for (int step = 0; step < DIM_STEPS; step++) {
            KILN_UNROLL
            for (int t = 0; t < KEY_TILES; t += KILN_WIDE_TILES)
                kiln_wide_multiply<false>(&scores[0][t], queries[step], keys_of(key),
                                          t * KILN_TILE_SIZE, step * KILN_TILE_DEPTH, step == 0);
        }
        kiln_wide_end();
    }

    /* Starts to add weights * V to the output. */
    KILN_METHOD void start_output(int key)
    {
        kiln_wide_begin(strips[0].output);
        KILN_UNROLL
        for (int step = 0; step < KEY_TILES / 2; step++) {
            KILN_UNROLL
            for (int t = 0; t < OUTPUT_TILES; t += KILN_WIDE_TILES)
                kiln_wide_multiply<true>(&strips[0].output[t], weights[step], values_of(key),
                                         step * KILN_TILE_DEPTH, t * KILN_TILE_SIZE);
        }
        kiln_wide_end();
    }

    KILN_METHOD void round_weights(const score_tiles &from)
    {
        KILN_UNROLL
        for (int t = 0; t < KEY_TILES; t += 2)
            weights[t / 2] = kiln_tiles_to_left<element>(from[t], from[t + 1]);
    }

    /*
     * Tries to compute the weights with the current shifts, which saves the search for the largest
     * score. The sums then show whether every weight was well inside the range of f16. If not, this
     * returns false, and the weights must be computed again.
     */
    KILN_METHOD bool try_weights(float scale)
    {
        strip tried = {{strips[0].row[0], strips[0].row[1]}};
        score_tiles copy;
        KILN_COPY_BYTES(copy, scores[0], sizeof copy);
        tried.row[0].sum = tried.row[1].sum = 0;
        tried.weigh(copy, scale);
        round_weights(copy);
        bool holds = true;
        KILN_UNROLL
        for (const softmax &row : tried.row)
            holds &= row.fuses() & (row.sum <= 4096);
        if (kiln_ballot(!holds))
            return false;
        KILN_UNROLL
        for (int r = 0; r < KILN_TILE_ROWS; r++)
            strips[0].row[r].sum += tried.row[r].sum;
        return true;
    }

    KILN_METHOD void weigh(int key)
    {
        mask_scores(scores, args, work.first_query + first_row, key);
        if (try_weights(softmax_scale(args)))
            return;
        strips[0].raise(scores[0], softmax_scale(args));
        strips[0].weigh(scores[0], 1);
        round_weights(scores[0]);
    }

    KILN_METHOD void attend()
    {
        bool meets_first = kiln_wave() / 4 % 2;
        prepare();
        start_fetch(0);
        for (int key = 0; key < work.key_end; key += KEYS) {
            start_scores(key);
            kiln_wide_wait<0>(scores[0]);
            kiln_wide_pin(strips[0].output);
            if (meets_first)
                meet(key);
            weigh(key);
            if (!meets_first)
                meet(key);
            start_output(key);
        }
        kiln_wide_wait<0>(strips[0].output);
    }
};

KILN_KERNEL_RESIDENT(THREADS, RESIDENT) void attention_wide(attention_args args)
{
    panels &lds = *(panels *)kiln_wide_align(kiln_dynamic_lds());
    const block work = block_of(args);
    wave self = {lds, args, work, kiln_wave() * KILN_TILE_SIZE};
    if (work.key_end > 0)
        self.attend();
    store_strips(work.o, self.strips, lds.q);
}
