/* The part of a spec that brings a user's own source, and its fallbacks. Calls block. */
#pragma once

#include "templates/spec/spec.h"

#define SOURCE_FIELDS                                                                              \
    "file", "source", "name", "defines", "include_dirs", "headers", "options", "names", "dialect", \
        "cuda_arch"

/* Relative paths start from the scope's folder, and are refused if that is NULL. */
bool source_build_ladder(const json_t *spec, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error);
