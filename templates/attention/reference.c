/* The eager reference of attention. It widens q, k and v to f32 in the workspace, and then one turn
 * takes a few queries through an online softmax, for SLICE columns of their output. That too is f32
 * in the workspace, until the last pass rounds it.
 *
 * A widened head is made of groups of GROUP rows, padded with zeros. A group holds the first four
 * columns of each of its rows, then the next four, and so on. So a turn finds a group's keys at
 * constant offsets whatever the head's size, and neighbouring turns read neighbouring queries. */
#include <kiln/eager.h>

#include "args.h"

enum {
    GROUP = 8,
    SLICE = 64,
    TURN_QUERIES = 2 /* Each key that is loaded serves this many. */
};

struct __attribute__((aligned(16))) quad {
    float at[4];
};

/* A tensor, and its widened copy in the workspace. */
struct convert_args {
    struct attention_tensor tensor;
    kiln_i64 heads, rows, first_quad, quads;
    struct quad *workspace;
    kiln_i64 head_dim, type;
};

/* The widened q comes first in the workspace. */
struct attend_args {
    struct attention_args all;
    struct quad *workspace;
    kiln_i64 first_key_quad, first_value_quad, first_output_quad, head_dim, causal;
};

/* A query's softmax and its slice of the output so far. */
struct query {
    int visible;
    float shift, sum;
    float output[SLICE];
};

KILN_FUNCTION kiln_i64 groups_of(kiln_i64 rows)
{
    return (rows + GROUP - 1) / GROUP;
}

/* Where widened quad i starts in its tensor. Returns 0 if it is padding. */
KILN_FUNCTION int locate_quad(const struct convert_args *args, kiln_i64 i, kiln_i64 *start)
{
    kiln_i64 row_quads = args->head_dim / 4, group = i / GROUP / row_quads;
    kiln_i64 head = group / groups_of(args->rows);
    kiln_i64 row = group % groups_of(args->rows) * GROUP + i % GROUP;
    *start = head / args->heads * args->tensor.batch_stride +
             head % args->heads * args->tensor.head_stride + row * args->tensor.row_stride +
             i / GROUP % row_quads * 4;
    return row < args->rows;
}

KILN_EAGER(attention_widen, struct convert_args, args)
{
    KILN_FOR (i, args.quads) {
        struct quad wide = {{0}};
        kiln_i64 start;
        if (locate_quad(&args, i, &start))
            for (int e = 0; e < 4; e++)
                wide.at[e] = kiln_read(args.tensor.data, args.type, start + e);
        args.workspace[args.first_quad + i] = wide;
    }
}

KILN_EAGER(attention_narrow, struct convert_args, args)
{
    KILN_FOR (i, args.quads) {
        struct quad wide = args.workspace[args.first_quad + i];
        kiln_i64 start;
        if (locate_quad(&args, i, &start))
            for (int e = 0; e < 4; e++)
                kiln_write(args.tensor.data, args.type, start + e, wide.at[e]);
    }
}

KILN_FUNCTION void score_group(float scores[TURN_QUERIES][GROUP], const struct quad *q,
                               const struct quad *k, int group_quads)
{
    for (int at = 0; at < group_quads; at += GROUP) {
        KILN_UNROLL
        for (int pair = 0; pair < GROUP * TURN_QUERIES; pair++) {
            int j = pair / TURN_QUERIES, r = pair % TURN_QUERIES;
            struct quad query = q[at + r], key = k[at + j];
            KILN_UNROLL
            for (int e = 0; e < 4; e++)
                scores[r][j] += query.at[e] * key.at[e];
        }
    }
}

/* Turns a query's scores into weights, and shrinks what it has summed if the largest has risen. */
KILN_FUNCTION void weigh_group(struct query *query, float scores[GROUP], int key, float scale)
{
    float shift = query->shift;
    KILN_UNROLL
    for (int j = 0; j < GROUP; j++) {
        scores[j] = key + j < query->visible ? kiln_mul(scores[j], scale) : -KILN_INFINITY;
        shift = kiln_fmax(shift, scores[j]);
    }
    float factor = kiln_exp2(query->shift - shift);
    query->shift = shift;
    query->sum *= factor;
    KILN_UNROLL
    for (int d = 0; d < SLICE; d++)
        query->output[d] *= factor;
    KILN_UNROLL
    for (int j = 0; j < GROUP; j++) {
        scores[j] = kiln_exp2(scores[j] - shift);
        query->sum += scores[j];
    }
}

KILN_FUNCTION void accumulate_group(struct query queries[TURN_QUERIES],
                                    float weights[TURN_QUERIES][GROUP], const struct quad *v)
{
    KILN_UNROLL
    for (int at = 0; at < SLICE / 4 * GROUP; at++) {
        struct quad value = v[at];
        KILN_UNROLL
        for (int pair = 0; pair < TURN_QUERIES * 4; pair++) {
            int r = pair / 4, e = pair % 4;
            queries[r].output[at / GROUP * 4 + e] += weights[r][at % GROUP] * value.at[e];
        }
    }
}

/* A row that sees no key is zero. */
KILN_FUNCTION void write_slice(struct quad *output, const struct query *query)
{
    float normalizer = query->sum == 0 ? 0 : 1 / query->sum;
    KILN_UNROLL
    for (int d = 0; d < SLICE; d++)
        output[d / 4 * GROUP].at[d % 4] = query->output[d] * normalizer;
}

/* Heads are counted through the batches. `slice` is the offset of its first quad in a group. */
KILN_FUNCTION void attend(const struct attend_args *args, kiln_i64 head, int first_query, int slice)
{
    int group_quads = (int)args->head_dim / 4 * GROUP;
    kiln_i64 query_group = head * groups_of(args->all.queries) + first_query / GROUP;
    kiln_i64 key_group = head / (args->all.heads / args->all.key_heads) * groups_of(args->all.keys);
    struct quad *q = args->workspace + query_group * group_quads + first_query % GROUP;
    const struct quad *group = args->workspace + key_group * group_quads;

    struct query queries[TURN_QUERIES] = {{0}};
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++) {
        queries[r].shift = ATTENTION_LOWEST;
        queries[r].visible = attention_visible_keys(&args->all, (int)args->causal, first_query + r);
    }
    for (int key = 0; key < queries[TURN_QUERIES - 1].visible; key += GROUP, group += group_quads) {
        float scores[TURN_QUERIES][GROUP] = {{0}};
        score_group(scores, q, group + args->first_key_quad, group_quads);
        KILN_UNROLL
        for (int r = 0; r < TURN_QUERIES; r++)
            weigh_group(&queries[r], scores[r], key, args->all.scale * ATTENTION_LOG2_E);
        accumulate_group(queries, scores, group + args->first_value_quad + slice);
    }
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++)
        write_slice(q + args->first_output_quad + slice + r, &queries[r]);
}

KILN_EAGER(attention_attend, struct attend_args, args)
{
    kiln_i64 per_slice = groups_of(args.all.queries) * GROUP / TURN_QUERIES;
    kiln_i64 slices = args.head_dim / SLICE;
    KILN_FOR (i, per_slice * slices * args.all.heads * args.all.batches)
        attend(&args, i / per_slice / slices, (int)(i % per_slice * TURN_QUERIES),
               (int)(i / per_slice % slices * (SLICE / 4) * GROUP));
}
