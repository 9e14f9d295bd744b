/* NumPy's .npy files. The tensors that these functions return are dense and on the host. Each is
 * one allocation with its shape and data, so the caller releases it with free(). */
#pragma once

#include "client/kiln_launch.h"

/* Makes a tensor of zeros. */
struct kiln_tensor *npy_new(struct kiln_dtype dtype, const int64_t *shape, int ndim);

/* Reads a file in either byte order, and in C's or Fortran's order of axes. */
struct kiln_tensor *npy_read(const char *path, struct kiln_error *error);

/* NumPy has no bf16, so this reads a file of f32. It fails unless every value is also a bf16. */
struct kiln_tensor *npy_read_bf16(const char *path, struct kiln_error *error);

/* Writes a dense tensor. A tensor of bf16 is written as f32. */
bool npy_write(const char *path, const struct kiln_tensor *tensor, struct kiln_error *error);
