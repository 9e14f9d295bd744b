/* The arguments of every attention kernel. They must match the manifest's argument list `all`. */
#ifndef ATTENTION_ARGS_H
#define ATTENTION_ARGS_H

#include <kiln/scalar.h>

/* A tensor's strides are counted in elements. */
struct attention_tensor {
    void *data;
    kiln_i64 batch_stride, head_stride, row_stride;
};

struct attention_args {
    struct attention_tensor q, k, v, o;
    int batches, heads, key_heads, queries, keys;
    float scale;
};

/*
 * The lowest float. It is below any score yet finite, so that a row whose keys are all masked never
 * computes inf - inf.
 */
#define ATTENTION_LOWEST (-0x1.fffffep127F)

#define ATTENTION_LOG2_E 1.44269504F

/* Returns how many keys a query attends to. The causal mask is aligned to the bottom right. */
KILN_FUNCTION int attention_visible_keys(const struct attention_args *args, int causal, int query)
{
    int hidden = causal && query < args->queries ? args->queries - 1 - query : 0;
    return hidden < args->keys ? args->keys - hidden : 0;
}

#endif
