/*
 * Attention on matrix tiles. Each wave owns STRIPS strips of 16 queries, and the thread block takes
 * the keys KEYS at a time. V is loaded while the scores are computed, and the next K while V is
 * used.
 */
#include "fetch.h"
#include "strip.h"

constexpr int WAVE_QUERIES = STRIPS * KILN_TILE_SIZE;
static_assert(QUERIES == THREADS / KILN_WAVE_SIZE * WAVE_QUERIES, "the waves share the queries");

typedef panel<QUERIES> query_panel;
typedef panel<KEYS> key_panel;

#if KILN_TILE_TRANSPOSES
typedef panel<KEYS> value_panel;
typedef fetch<value_panel> value_fetch;

KILN_FUNCTION kiln_right<element> load_values(value_panel &v, int key, int column)
{
    return kiln_load_right_transposed(v.at(key, column), v.pitch);
}
#else
typedef panel<HEAD_DIM, KEYS> value_panel;
typedef transposing_fetch<value_panel> value_fetch;

KILN_FUNCTION kiln_right<element> load_values(value_panel &v, int key, int column)
{
    return kiln_load_right(v.at(column, key), v.pitch);
}
#endif

/*
 * If the queries are kept in registers, K and V reuse their LDS. At the end, `q` holds the output.
 */
#if KEEP_QUERIES
union panels {
#else
struct panels {
#endif
    query_panel q;
    struct {
        key_panel k;
        value_panel v;
    } step;
};
static_assert(sizeof(panels) <= LDS_BYTES, "the manifest asks for too little LDS");

struct wave {
    panels &lds;
    int first_row; /* The wave's first query, counted from the thread block's first. */
    kiln_left<element> kept[STRIPS][DIM_STEPS];
    strip strips[STRIPS];

    KILN_METHOD kiln_left<element> load_queries(int s, int step) const
    {
        return kiln_load_left(lds.q.at(first_row + s * KILN_TILE_SIZE, step * KILN_TILE_DEPTH),
                              lds.q.pitch);
    }

    KILN_METHOD void keep_queries()
    {
        KILN_UNROLL
        for (int i = 0; i < STRIPS * DIM_STEPS; i++)
            kept[i / DIM_STEPS][i % DIM_STEPS] = load_queries(i / DIM_STEPS, i % DIM_STEPS);
    }

    /* Adds Q K^T to the scores. Each operand that is read from LDS serves every strip. */
    KILN_METHOD void score(score_tiles (&scores)[STRIPS])
    {
        KILN_UNROLL
        for (int step = 0; step < DIM_STEPS; step++) {
            kiln_left<element> queries[STRIPS];
            KILN_UNROLL
            for (int s = 0; s < STRIPS; s++)
                queries[s] = KEEP_QUERIES ? kept[s][step] : load_queries(s, step);
            KILN_UNROLL
            for (int t = 0; t < KEY_TILES; t++) {
                auto keys = kiln_load_right(
                    lds.step.k.at(t * KILN_TILE_SIZE, step * KILN_TILE_DEPTH), key_panel::pitch);
                KILN_UNROLL
                for (int s = 0; s < STRIPS; s++)
                    kiln_tile_multiply(scores[s][t], queries[s], keys);
            }
        }
    }

    /* Adds weights * V to the output. */
    KILN_METHOD void accumulate(score_tiles (&weights)[STRIPS])
    {
        KILN_UNROLL
        for (int k = 0; k < KEY_TILES; k += 2) {
            kiln_left<element> left[STRIPS];
            KILN_UNROLL
            for (int s = 0; s < STRIPS; s++)
                left[s] = kiln_tiles_to_left<element>(weights[s][k], weights[s][k + 1]);
            KILN_UNROLL
            for (int t = 0; t < OUTPUT_TILES; t++) {
                auto values = load_values(lds.step.v, k * KILN_TILE_SIZE, t * KILN_TILE_SIZE);
                KILN_UNROLL
                for (int s = 0; s < STRIPS; s++)
                    kiln_tile_multiply(strips[s].output[t], left[s], values);
            }
        }
    }
};

KILN_FUNCTION void fetch_queries(wave &self, const block &work)
{
    fetch<query_panel> queries;
    queries.start(self.lds.q, work.q, 0);
    queries.finish(self.lds.q, work.q, 0);
    if (KEEP_QUERIES) {
        kiln_barrier();
        self.keep_queries();
        kiln_barrier();
    }
}

KILN_FUNCTION void attend(wave &self, const attention_args &args, const block &work)
{
    fetch<key_panel> keys;
    value_fetch values;
    keys.start(self.lds.step.k, work.k, 0);
    for (int key = 0; key < work.key_end; key += KEYS) {
        keys.finish(self.lds.step.k, work.k, key);
        kiln_barrier(); /* K has arrived, and every wave is done with the previous V. */
        values.start(self.lds.step.v, work.v, key);
        score_tiles scores[STRIPS] = {};
        self.score(scores);
        mask_scores(scores, args, work.first_query + self.first_row, key);

        values.finish(self.lds.step.v, work.v, key);
        kiln_barrier(); /* V has arrived, and every wave is done with K. */
        if (key + KEYS < work.key_end)
            keys.start(self.lds.step.k, work.k, key + KEYS);
        weigh_scores(self.strips, scores, softmax_scale(args));
        self.accumulate(scores);
    }
}

KILN_KERNEL_RESIDENT(THREADS, RESIDENT) void attention_matrix(attention_args args)
{
    const block work = block_of(args);
    wave self = {*(panels *)kiln_dynamic_lds(), kiln_wave() * WAVE_QUERIES};
    if (work.key_end > 0) {
        fetch_queries(self, work);
        attend(self, args, work);
    }
    store_strips(work.o, self.strips, self.lds.q);
}
