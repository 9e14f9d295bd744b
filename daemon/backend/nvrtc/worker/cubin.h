/* What an NVIDIA code object holds. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* Loads the C++ library, for its demangler. */
bool cubin_load(struct kiln_error *error);

/*
 * The kernels as a result lists them, or NULL if this is no cubin. `capability` is the number in
 * its target's name. The caller releases them.
 */
json_t *cubin_read_kernels(const char *object, size_t size, int capability);
