/* clang defers the error for an inline __host__ __device__ function that calls a __device__ one,
 * until host code uses it. A precompiled header forgets that error, and the object then refers to a
 * function that no linker will find. */
#pragma once

#include "cache/entry/blob.h"

/* Returns whether a host object may call a function that its preprocessed source declares for the
 * device alone. Only names are compared, so an overload for the host also counts. */
bool device_calls_may_be_in(struct blob object, const char *source);
