/*
 * Macros, include folders and names, checked and added to a unit, from a spec's fields or options.
 */
#pragma once

#include "templates/unit/unit.h"

/* `value` is a string, a number or a boolean. The name may have parameters, as in "F(x)". */
bool argument_add_define(struct unit *unit, const char *name, const json_t *value,
                         struct kiln_error *error);
bool argument_add_undefine(struct unit *unit, const char *name, struct kiln_error *error);

bool argument_add_include(struct unit *unit, const char *folder, const char *path,
                          struct kiln_error *error);

bool argument_add_name(struct unit *unit, const char *expression, struct kiln_error *error);

/* `path` as seen from `folder`, which may be NULL if the path is absolute. The caller frees it. */
char *argument_resolve_path(const char *folder, const char *path, struct kiln_error *error);
