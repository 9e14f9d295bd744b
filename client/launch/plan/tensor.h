/* Facts about a DLPack tensor, and how messages write them. */
#pragma once

#include "client/launch/expr/expr.h"

/* This is far beyond any memory, yet small enough that sums of byte counts cannot overflow. */
#define TENSOR_MAX_ELEMENTS (INT64_C(1) << 56)

struct short_text tensor_list_text(const int64_t *numbers, int count); /* "[2, 3]" */
struct short_text tensor_dtype_text(struct kiln_dtype dtype);          /* "f64" */
struct short_text tensor_device_text(struct kiln_dl_device device);    /* "hip:1" */

static inline uintptr_t tensor_address(const struct kiln_tensor *tensor)
{
    return (uintptr_t)tensor->data + tensor->byte_offset;
}

/* Fails for a shape that no tensor can have. Once it has passed, no product of sizes overflows.
 * This function is inline because a launch calls it for every tensor. */
static inline bool tensor_count_elements(const char *name, const int64_t *shape, int ndim,
                                         int64_t *count, struct kiln_error *error)
{
    if (ndim < 0 || ndim > KILN_MAX_AXES || (ndim > 0 && !shape))
        return error_set(error, KILN_BAD_SPEC, "'%s' has %d axes; expected a shape of at most %d",
                         name, ndim, KILN_MAX_AXES);
    int64_t product = 1;
    bool empty = false;
    for (int i = 0; i < ndim; i++) {
        if (shape[i] == 0)
            empty = true;
        else if (shape[i] < 0 || __builtin_mul_overflow(product, shape[i], &product) ||
                 product > TENSOR_MAX_ELEMENTS)
            return error_set(error, KILN_BAD_SPEC, "'%s' has the impossible shape %s", name,
                             tensor_list_text(shape, ndim).text);
    }
    *count = empty ? 0 : product;
    return true;
}

/* Counts the bytes from a tensor's first to its last. Its shape and strides must be valid. */
size_t tensor_span_bytes(const struct kiln_tensor *tensor);

/* Fills a tensor on the host from a copy of its span, and leaves the gaps between its rows alone.
 * The tensor must have strides and elements. */
void tensor_copy_from_span(const struct kiln_tensor *tensor, const char *span);
