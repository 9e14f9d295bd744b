/* What nvcc's -arch and -gencode mean for a unit, whose target is named apart from them. */
#pragma once

#include "templates/unit/ladder.h"

/*
 * For an AMD target, chooses one of the architectures that these whole options name as the unit's
 * `cuda_arch`, and adds the other macros that nvcc has for it to `macros`. Adds a notice to the
 * unit's ladder where the target or the spec overrules the options.
 */
bool cuda_arch_choose(struct unit *unit, const json_t *options, json_t *macros,
                      struct ladder *ladder, struct kiln_error *error);
