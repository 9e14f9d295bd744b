/* Facts about a DLPack tensor, and how messages write them. */
#pragma once

#include "client/launch/expr/expr.h"

/* This is far beyond any memory, yet small enough that sums of byte counts cannot overflow. */
#define TENSOR_MAX_ELEMENTS (INT64_C(1) << 56)

static inline uintptr_t tensor_address(const struct kiln_tensor *tensor)
{
    return (uintptr_t)tensor->data + tensor->byte_offset;
}

/* Fails with the reason why tensor_count_elements() does not take a shape. */
__attribute__((cold)) bool tensor_refuse_shape(const char *name, const int64_t *shape, int ndim,
                                               struct kiln_error *error);

/* Fails for a shape that no tensor can have. Once it has passed, no product of sizes overflows. */
static inline bool tensor_count_elements(const char *name, const int64_t *shape, int ndim,
                                         int64_t *count, struct kiln_error *error)
{
    if (ndim < 0 || ndim > KILN_MAX_AXES || (ndim > 0 && !shape))
        return tensor_refuse_shape(name, shape, ndim, error);
    int64_t product = 1;
    bool empty = false;
    for (int i = 0; i < ndim; i++) {
        if (shape[i] == 0)
            empty = true;
        else if (shape[i] < 0 || __builtin_mul_overflow(product, shape[i], &product))
            return tensor_refuse_shape(name, shape, ndim, error);
    }
    *count = empty ? 0 : product;
    return product <= TENSOR_MAX_ELEMENTS || tensor_refuse_shape(name, shape, ndim, error);
}

/* Counts the bytes from a tensor's first to its last. Its shape and strides must be valid. */
size_t tensor_span_bytes(const struct kiln_tensor *tensor);

struct short_text tensor_list_text(const int64_t *numbers, int count); /* "[2, 3]" */
struct short_text tensor_dtype_text(struct kiln_dtype dtype);          /* "f64" */
struct short_text tensor_device_text(struct kiln_dl_device device);    /* "hip:1" */
