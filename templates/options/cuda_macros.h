/*
 * The macros that nvcc's options define besides -D: __CUDA_ARCH__ for -arch and -gencode, and
 * others such as __CUDACC_RDC__. A .cu file may still turn out to be HIP, so the others travel in a
 * header that defines them only in the cuda dialect.
 */
#pragma once

#include "templates/options/option_words.h"

#define CUDA_MACROS_HEADER "kiln_nvcc_macros.h"

/*
 * Sets the `cuda_arch` of a unit that is otherwise complete, and adds the header with `macros` and
 * those of the architecture. The unit's own -D and -U win over them. The option that includes the
 * header becomes the unit's first. The ladder gets a notice if -arch or -gencode is overruled.
 */
bool cuda_macros_add(struct unit *unit, const struct parsed_options *options,
                     struct string_map *macros, struct ladder *ladder, struct kiln_error *error);
