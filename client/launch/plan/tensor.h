/* Facts about a DLPack tensor, and how messages write them. */
#pragma once

#include "client/kiln_launch.h"

#include <jansson.h>

/* Far beyond any memory, and small enough that byte counts and sums of them cannot overflow. */
#define TENSOR_MAX_ELEMENTS (INT64_C(1) << 56)

static inline uintptr_t tensor_address(const struct kiln_tensor *tensor)
{
    return (uintptr_t)tensor->data + tensor->byte_offset;
}

__attribute__((cold)) bool tensor_refuse_shape(const char *name, const int64_t *shape, int ndim,
                                               struct kiln_error *error);

/* Fails for a shape that no tensor can have. After that, no product of its sizes overflows. */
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

/* From its first byte to its last, for a tensor that a call has accepted. */
size_t tensor_span_bytes(const struct kiln_tensor *tensor);

/* Returned by value, so that it can stand among a message's arguments. */
struct short_text {
    char text[192];
};

struct short_text tensor_number_text(int64_t number);
struct short_text tensor_list_text(const int64_t *numbers, int count); /* "[2, 3]" */
struct short_text tensor_pattern_text(const json_t *shape);            /* "[N, C, ...S]" */
struct short_text tensor_dtype_text(struct kiln_dtype dtype);          /* "f64" */
struct short_text tensor_device_text(struct kiln_dl_device device);    /* "hip:1" */
