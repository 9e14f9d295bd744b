/*
 * The eager reference of attention. The first passes widen q, k and v to f32 in the workspace. In
 * the next, each iteration takes a few queries through an online softmax, and sums their output in
 * the workspace too. The last pass rounds the output to its type.
 *
 * A widened head is made of groups of GROUP rows, padded with zeros. A group holds the first two
 * columns of each of its rows, then the next two, and so on. An iteration therefore finds a group's
 * keys at constant offsets whatever the head's size, and neighbouring iterations read neighbouring
 * queries.
 */
#include <kiln/eager.h>

#include "args.h"

/* The manifest repeats GROUP and TURN_QUERIES, and must agree with them. */
enum {
    GROUP = 32,
    TURN_QUERIES = 4,                  /* The queries of one iteration, which share each key. */
    GROUP_TURNS = GROUP / TURN_QUERIES /* The distance between one iteration's queries. */
};

/* Holds two neighbouring columns. With four, the kernel spills registers on AMD's GPUs. */
struct __attribute__((aligned(8))) duo {
    float at[2];
};

/* Describes a tensor, and where its widened copy lies in the workspace. */
struct convert_args {
    struct attention_tensor tensor;
    kiln_i64 heads, rows, first_duo, duos;
    struct duo *workspace;
    kiln_i64 head_dim, type;
};

/* The widened q comes first in the workspace. */
struct attend_args {
    struct attention_args all;
    struct duo *workspace;
    kiln_i64 first_key_duo, first_value_duo, first_output_duo, head_dim, causal;
};

/* The state of one query's softmax, with its weights for the current group of keys. */
struct query {
    int visible;
    float shift, sum;
    float factor; /* The output of the earlier groups must be multiplied by this. */
    float weights[GROUP];
};

KILN_FUNCTION kiln_i64 groups_of(kiln_i64 rows)
{
    return (rows + GROUP - 1) / GROUP;
}

/* Finds the offset in the tensor of duo i of its widened copy. Returns 0 if the duo is padding. */
KILN_FUNCTION int locate_duo(const struct convert_args *args, kiln_i64 i, kiln_i64 *start)
{
    kiln_i64 row_duos = args->head_dim / 2, group = i / GROUP / row_duos;
    kiln_i64 head = group / groups_of(args->rows);
    kiln_i64 row = group % groups_of(args->rows) * GROUP + i % GROUP;
    *start = head / args->heads * args->tensor.batch_stride +
             head % args->heads * args->tensor.head_stride + row * args->tensor.row_stride +
             i / GROUP % row_duos * 2;
    return row < args->rows;
}

KILN_EAGER(attention_widen, struct convert_args, args)
{
    KILN_FOR (i, args.duos) {
        struct duo wide = {{0}};
        kiln_i64 start;
        if (locate_duo(&args, i, &start))
            for (int e = 0; e < 2; e++)
                wide.at[e] = kiln_read(args.tensor.data, args.type, start + e);
        args.workspace[args.first_duo + i] = wide;
    }
}

KILN_EAGER(attention_narrow, struct convert_args, args)
{
    KILN_FOR (i, args.duos) {
        struct duo wide = args.workspace[args.first_duo + i];
        kiln_i64 start;
        if (locate_duo(&args, i, &start))
            for (int e = 0; e < 2; e++)
                kiln_write(args.tensor.data, args.type, start + e, wide.at[e]);
    }
}

KILN_FUNCTION void score_group(struct query *queries, const struct duo *q, const struct duo *k,
                               int group_duos)
{
    KILN_UNROLL
    for (int pair = 0; pair < GROUP * TURN_QUERIES; pair++)
        queries[pair / GROUP].weights[pair % GROUP] = 0;
    KILN_ROLLED
    for (int at = 0; at < group_duos; at += GROUP) {
        KILN_UNROLL
        for (int pair = 0; pair < GROUP * TURN_QUERIES; pair++) {
            int j = pair / TURN_QUERIES, r = pair % TURN_QUERIES;
            struct duo query = q[at + r * GROUP_TURNS], key = k[at + j];
            KILN_UNROLL
            for (int e = 0; e < 2; e++)
                queries[r].weights[j] += query.at[e] * key.at[e];
        }
    }
}

/* Turns a query's scores into weights. */
KILN_FUNCTION void weigh_group(struct query *query, int key, float scale)
{
    float *scores = query->weights, shift = query->shift;
    KILN_UNROLL
    for (int j = 0; j < GROUP; j++) {
        scores[j] = j < query->visible - key ? kiln_mul(scores[j], scale) : -KILN_INFINITY;
        shift = kiln_fmax(shift, scores[j]);
    }
    query->factor = kiln_exp2(query->shift - shift);
    query->shift = shift;
    query->sum *= query->factor;
    KILN_UNROLL
    for (int j = 0; j < GROUP; j++) {
        query->weights[j] = kiln_exp2(scores[j] - shift);
        query->sum += query->weights[j];
    }
}

/* Adds a group's values to two columns of the output. */
KILN_FUNCTION void accumulate(struct duo *output, const struct query *queries, const struct duo *v)
{
    struct duo sums[TURN_QUERIES] = {{{0}}};
    KILN_UNROLL
    for (int pair = 0; pair < GROUP * TURN_QUERIES; pair++) {
        int j = pair / TURN_QUERIES, r = pair % TURN_QUERIES;
        struct duo value = v[j];
        KILN_UNROLL
        for (int e = 0; e < 2; e++)
            sums[r].at[e] += queries[r].weights[j] * value.at[e];
    }
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++) {
        struct duo earlier = output[r * GROUP_TURNS];
        KILN_UNROLL
        for (int e = 0; e < 2; e++)
            sums[r].at[e] += earlier.at[e] * queries[r].factor;
    }
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++)
        output[r * GROUP_TURNS] = sums[r];
}

KILN_FUNCTION void clear_row(struct duo *output, int group_duos)
{
    const struct duo zero = {{0}};
    KILN_ROLLED
    for (int at = 0; at < group_duos; at += GROUP)
        output[at] = zero;
}

/* Divides a row of the output by the sum of its weights. A row that sees no key stays zero. */
KILN_FUNCTION void normalize_row(struct duo *output, int group_duos, float sum)
{
    float normalizer = sum == 0 ? 0 : 1 / sum;
    KILN_ROLLED
    for (int at = 0; at < group_duos; at += GROUP)
        for (int e = 0; e < 2; e++)
            output[at].at[e] *= normalizer;
}

/* Computes the output of one iteration's queries. `head` counts the heads of all batches. */
KILN_FUNCTION void attend(const struct attend_args *args, kiln_i64 head, int first_query)
{
    int group_duos = (int)args->head_dim / 2 * GROUP;
    kiln_i64 query_group = head * groups_of(args->all.queries) + first_query / GROUP;
    kiln_i64 key_group = head / (args->all.heads / args->all.key_heads) * groups_of(args->all.keys);
    struct duo *q = args->workspace + query_group * group_duos + first_query % GROUP;
    struct duo *output = q + args->first_output_duo;
    const struct duo *group = args->workspace + key_group * group_duos;

    struct query queries[TURN_QUERIES];
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++) {
        int query = first_query + r * GROUP_TURNS;
        queries[r].visible = attention_visible_keys(&args->all, (int)args->causal, query);
        queries[r].shift = ATTENTION_LOWEST;
        queries[r].sum = 0;
        clear_row(output + r * GROUP_TURNS, group_duos);
    }
    for (int key = 0; key < queries[TURN_QUERIES - 1].visible; key += GROUP, group += group_duos) {
        score_group(queries, q, group + args->first_key_duo, group_duos);
        KILN_UNROLL
        for (int r = 0; r < TURN_QUERIES; r++)
            weigh_group(&queries[r], key, args->all.scale * ATTENTION_LOG2_E);
        KILN_ROLLED
        for (int at = 0; at < group_duos; at += GROUP)
            accumulate(output + at, queries, group + args->first_value_duo + at);
    }
    KILN_UNROLL
    for (int r = 0; r < TURN_QUERIES; r++)
        normalize_row(output + r * GROUP_TURNS, group_duos, queries[r].sum);
}

KILN_EAGER(attention_attend, struct attend_args, args)
{
    kiln_i64 per_head = groups_of(args.all.queries) * GROUP_TURNS;
    KILN_FOR (i, per_head * args.all.heads * args.all.batches)
        attend(&args, i / per_head, (int)(i % per_head / GROUP_TURNS * GROUP + i % GROUP_TURNS));
}
