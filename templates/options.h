/* The allow-list of compiler options. Others could load plug-ins or write files. */
#ifndef KILN_TEMPLATES_OPTIONS_H
#define KILN_TEMPLATES_OPTIONS_H

#include "templates/unit.h"

/*
 * Starts a unit's option that names a header to #include ahead of the source. "/P2/a.h" is a.h in
 * its pre_dirs[2], so that no key holds a path. Any other name is searched for.
 */
#define OPTIONS_PRE_INCLUDE "--pre-include="

/*
 * Adds a list of options, which may be NULL, to the unit: -D, -U and -I to its macros and folders,
 * the rest to its options, as its target's compiler spells them. One that is not allowed is
 * refused by name.
 */
bool options_apply(struct unit *unit, const json_t *options, const char *folder,
                   struct kiln_error *error);

/*
 * Moves *index to the last word of the option that starts there. Returns how far into that word the
 * path of an -I or the like begins, or -1 for any other option.
 */
int options_find_path(const json_t *options, size_t *index);

#endif
