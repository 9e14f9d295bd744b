/* Finds the programs that would have run without Kiln. The caller frees each path. */
#pragma once

#include "client/base/base.h"

/* Returns the tool of this name from hipcc's own clang folder, or NULL if there is no hipcc. */
char *real_compiler_find(const char *name, char *const *arguments);

/* Returns whether a hipcc, or if that is NULL the one that a build would find, has a clang. */
bool real_compiler_exists(const char *hipcc);

/* Returns the full path of a program, as a shell would find it, or NULL. */
char *real_compiler_search_path(const char *program);
