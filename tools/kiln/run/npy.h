/* NumPy's .npy files. */
#pragma once

#include "client/kiln_launch.h"

/* A dense array on the host, in C's order. */
struct array {
    struct kiln_tensor tensor; /* Owns its data. */
    int64_t shape[KILN_MAX_AXES];
    size_t count;
};

/* Zeroed. The caller frees it with array_free(). */
struct array *array_new(struct kiln_dtype dtype, const int64_t *shape, int ndim);
void array_free(struct array *array); /* Accepts NULL. */

/* Takes either byte order and either order of axes. Errors name the file. */
struct array *npy_read(const char *path, struct kiln_error *error);

/* The type must be one that NumPy has. */
bool npy_write(const char *path, const struct array *array, struct kiln_error *error);
