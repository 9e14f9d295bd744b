/* The element types of tensors. */
#pragma once

#include <stdint.h>

#include "client/kiln_launch.h"

/* Manifests and kernels know a type by this number, so the order is fixed. */
enum dtype_code {
    DTYPE_F32,
    DTYPE_F16,
    DTYPE_BF16,
    DTYPE_I32,
    DTYPE_I64,
    DTYPE_U8,
    DTYPE_COUNT,
};

struct dtype {
    const char *name;
    struct kiln_dtype dlpack;
    int64_t size_bytes;
    double (*load)(const void *element);
    void (*store)(void *element, double value); /* Rounds to nearest, ties to even. */
};

extern const struct dtype dtypes[DTYPE_COUNT];

/* Each returns NULL if there is no such type. */
const struct dtype *dtype_by_code(int64_t code);
const struct dtype *dtype_by_name(const char *name);
const struct dtype *dtype_by_dlpack(struct kiln_dtype dlpack);

static inline bool dtype_is_float(const struct dtype *dtype)
{
    return dtype->dlpack.code == KILN_DL_FLOAT || dtype->dlpack.code == KILN_DL_BFLOAT;
}
