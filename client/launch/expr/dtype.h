/* The element types of tensors, and the reading and writing of single elements on the host. */
#pragma once

#include "client/kiln_launch.h"

/* Manifests and kernels know a type by this number, so the order is fixed. */
enum dtype_code { DTYPE_F32, DTYPE_F16, DTYPE_BF16, DTYPE_I32, DTYPE_I64, DTYPE_U8, DTYPE_COUNT };

struct dtype {
    const char *name;
    struct kiln_dtype dlpack;
    int64_t size_bytes;
};

extern const struct dtype dtypes[DTYPE_COUNT];

/* These return NULL if there is no such type. */
const struct dtype *dtype_by_name(const char *name);
const struct dtype *dtype_by_dlpack(struct kiln_dtype dlpack);

static inline const struct dtype *dtype_by_code(int64_t code)
{
    return code >= 0 && code < DTYPE_COUNT ? &dtypes[code] : NULL;
}

static inline bool dtype_is_float(const struct dtype *dtype)
{
    return dtype->dlpack.code == KILN_DL_FLOAT || dtype->dlpack.code == KILN_DL_BFLOAT;
}

/* These read and write one element of an aligned array. Storing rounds to nearest, ties to even. */
double dtype_load(const struct dtype *dtype, const void *array, size_t index);
void dtype_store(const struct dtype *dtype, void *array, size_t index, double value);
