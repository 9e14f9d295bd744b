/* Checks the macros, folders and names that a spec or its options give, and adds them to a unit. */
#pragma once

#include "templates/unit/unit.h"

/* A NULL value undefines the macro. The name may have parameters, as in "F(x)". */
bool argument_add_define(struct unit *unit, const char *name, const char *value,
                         struct kiln_error *error);
bool argument_add_include(struct unit *unit, const char *folder, const char *path,
                          struct kiln_error *error);
bool argument_add_name(struct unit *unit, const char *expression, struct kiln_error *error);

/* Returns the full path, which the caller frees. A relative one is refused if `folder` is NULL. */
char *argument_resolve_path(const char *folder, const char *path, struct kiln_error *error);
