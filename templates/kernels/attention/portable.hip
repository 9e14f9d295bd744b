/* Attention without matrix instructions. A team of LANES neighbouring lanes owns ROWS queries. Each
 * lane scores them against its share of the keys, then sums its share of the output's columns. */
#include "block.h"
#include "softmax.h"

constexpr int LANES = 8;
constexpr int TEAMS = THREADS / LANES;
constexpr int ROWS = QUERIES / TEAMS;
constexpr int LANE_KEYS = KEYS / LANES;
constexpr int LANE_CHUNKS = CHUNKS_PER_ROW / LANES;

struct panels {
    panel<QUERIES> q; /* At the end, this panel holds the output. */
    panel<KEYS> k, v;
    kiln_vector<float, ROWS> weights[KEYS][TEAMS + 1]; /* The extra column avoids bank conflicts. */
};

/*
 * One lane's state. Rows, keys and chunks are assigned round-robin, so that neighbouring lanes read
 * neighbouring banks of LDS.
 */
struct lane {
    panels &lds;
    int team, place;
    softmax row[ROWS];
    float output[ROWS][LANE_CHUNKS][chunk::count] = {};

    KILN_METHOD int query(int r) const { return r * TEAMS + team; }
    KILN_METHOD int key(int j) const { return j * LANES + place; }
    KILN_METHOD int column(int c) const { return (c * LANES + place) * chunk::count; }

    /* Adds Q K^T to the scores. */
    KILN_METHOD void score(float (&scores)[ROWS][LANE_KEYS]) const
    {
        KILN_ROLLED
        for (int d = 0; d < HEAD_DIM; d += chunk::count) {
            KILN_UNROLL
            for (int pair = 0; pair < ROWS * LANE_KEYS; pair++) {
                int r = pair / LANE_KEYS, j = pair % LANE_KEYS;
                chunk q = kiln_load(lds.q.at(query(r), d)), k = kiln_load(lds.k.at(key(j), d));
                KILN_UNROLL
                for (int i = 0; i < chunk::count; i++)
                    scores[r][j] = kiln_fma(q[i], k[i], scores[r][j]);
            }
        }
    }

    /* Turns row r's scores into weights. Only the first `visible` keys of the panel count. */
    KILN_METHOD void weigh(int r, float (&scores)[LANE_KEYS], float scale, int visible)
    {
        float top = -KILN_INFINITY;
        KILN_UNROLL
        for (int j = 0; j < LANE_KEYS; j++) {
            scores[j] = key(j) < visible ? kiln_mul(scores[j], scale) : -KILN_INFINITY;
            top = kiln_fmax(top, scores[j]);
        }
        float factor = row[r].raise(kiln_wave_max<LANES>(top));
        KILN_UNROLL
        for (int i = 0; i < LANE_CHUNKS * chunk::count; i++)
            output[r][i / chunk::count][i % chunk::count] *= factor;
        KILN_UNROLL
        for (int j = 0; j < LANE_KEYS; j++)
            lds.weights[key(j)][team].words[r] =
                kiln_float_bits(row[r].weigh(scores[j] - row[r].shift));
    }

    /* Adds weights * V to the output. */
    KILN_METHOD void accumulate()
    {
        KILN_ROLLED
        for (int j = 0; j < KEYS; j++) {
            kiln_vector<float, ROWS> weights = lds.weights[j][team];
            KILN_UNROLL
            for (int pair = 0; pair < ROWS * LANE_CHUNKS; pair++) {
                int r = pair / LANE_CHUNKS, c = pair % LANE_CHUNKS;
                chunk v = kiln_load(lds.v.at(j, column(c)));
                KILN_UNROLL
                for (int i = 0; i < chunk::count; i++)
                    output[r][c][i] = kiln_fma(weights[r], v[i], output[r][c][i]);
            }
        }
    }

    KILN_METHOD void store(int r)
    {
        float normalizer = softmax_normalizer(kiln_wave_sum<LANES>(row[r].sum));
        KILN_UNROLL
        for (int c = 0; c < LANE_CHUNKS; c++) {
            KILN_UNROLL
            for (float &sum : output[r][c])
                sum *= normalizer;
            kiln_store(lds.q.at(query(r), column(c)), kiln_pack<element>(output[r][c]));
        }
    }
};

KILN_FUNCTION void attend(lane &self, const attention_args &args, const block &work, int key)
{
    panel_load(self.lds.k, work.k, key);
    panel_load(self.lds.v, work.v, key);
    kiln_barrier();
    float scores[ROWS][LANE_KEYS] = {};
    self.score(scores);
    KILN_UNROLL
    for (int r = 0; r < ROWS; r++) {
        int visible = attention_visible_keys(&args, CAUSAL, work.first_query + self.query(r));
        self.weigh(r, scores[r], softmax_scale(args), visible - key);
    }
    kiln_wave_barrier(); /* A team lies within a wave, and reads only its own weights. */
    self.accumulate();
}

KILN_KERNEL(THREADS) void attention_portable(attention_args args)
{
    KILN_SHARED panels lds;
    const block work = block_of(args);
    lane self = {lds, kiln_thread() / LANES, kiln_thread() % LANES};
    panel_load(lds.q, work.q, 0);
    for (int key = 0; key < work.key_end; key += KEYS) {
        kiln_barrier();
        attend(self, args, work, key);
    }
    kiln_barrier();
    KILN_UNROLL
    for (int r = 0; r < ROWS; r++)
        self.store(r);
    kiln_barrier();
    panel_store(work.o, lds.q);
}
