/* AMD's code object manager: what targets there are, and what an object holds. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

bool comgr_load(const char *path, struct kiln_error *error);

/* The processors that this toolchain can compile for. The caller releases the list. */
json_t *comgr_processors(void);

/* The kernels, as a result lists them; NULL if this is no code object. The caller releases them. */
json_t *comgr_read_kernels(const char *object, size_t size);
