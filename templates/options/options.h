/* The allow-list of compiler options. Others could load plug-ins or write files. */
#pragma once

#include "templates/unit/ladder.h"

/*
 * Starts a unit's option that names a header to #include ahead of the source. "/P2/a.h" is a.h in
 * its pre_dirs[2], so that no key holds a path. Any other name is searched for.
 */
#define OPTIONS_PRE_INCLUDE "--pre-include="

/*
 * Adds the words of a command line, which may be NULL, to the unit: -D, -U and -I to its macros and
 * folders, the rest to its options, as its target's compiler spells them. One that is not allowed
 * is refused by name. It may add notices to the unit's ladder. The
 * call blocks.
 */
bool options_apply(struct unit *unit, const json_t *words, const struct spec_scope *scope,
                   struct ladder *ladder, struct kiln_error *error);
