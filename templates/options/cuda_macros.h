/*
 * The macros that nvcc's options define besides -D, such as __CUDACC_RDC__. A .cu file may still
 * turn out to be HIP, so they travel in a header that only the cuda dialect takes them from.
 */
#pragma once

#include "templates/unit/unit.h"

#define CUDA_MACROS_HEADER "kiln_nvcc_macros.h"

/*
 * Adds that header to a unit that is otherwise complete. `macros` maps names to texts. The unit's
 * own -D and -U win over them. The option that includes the header becomes the unit's first.
 */
void cuda_macros_add(struct unit *unit, json_t *macros);

/* Whether the text is in the unit's files in memory or in its macros. */
bool cuda_macros_is_named(const struct unit *unit, const char *text);
