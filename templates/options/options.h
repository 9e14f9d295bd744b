/* Applies a spec's compiler options to a unit. Thread-safe; calls may wait for the disk. */
#pragma once

#include "templates/unit/ladder.h"

/* A unit's option with this prefix names a header to #include ahead of the source. "/P2/a.h" is a.h
 * in the unit's pre_dirs[2], so that no key holds a path. Any other name is searched for. */
#define OPTIONS_PRE_INCLUDE "--pre-include="

/* This header holds the macros that nvcc's options define besides -D, such as __CUDACC_RDC__. If a
 * unit has it among its files, the option that includes it is the unit's first. */
#define CUDA_MACROS_HEADER "kiln_nvcc_macros.h"

/* Adds the words of a command line to the unit: -D, -U and -I to its macros and folders, and the
 * rest to its options, as its target's compiler spells them. An option that option_table.c does not
 * allow is refused by name. One that is not followed in full adds a notice to the ladder. */
bool options_apply(struct unit *unit, const struct strings *words, const struct spec_scope *scope,
                   struct ladder *ladder, struct kiln_error *error);
