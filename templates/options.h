/* The allow-list of compiler options. Others could load plug-ins or write files. */
#ifndef KILN_TEMPLATES_OPTIONS_H
#define KILN_TEMPLATES_OPTIONS_H

#include "templates/unit.h"

/*
 * Adds a list of options, which may be NULL, to the unit: -D, -U and -I to its macros and folders,
 * the rest to its options. One that is not allowed is refused by name.
 */
bool options_apply(struct unit *unit, const json_t *options, const char *folder,
                   struct kiln_error *error);

#endif
