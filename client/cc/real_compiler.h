/* Finds the programs that would have run without Kiln. The caller frees each path. */
#pragma once

#include "client/base/base.h"

/* Returns the tool of this name from hipcc's own clang folder, or NULL if there is no hipcc. */
char *real_compiler_find(const char *name, char *const *arguments);

/* Returns whether a hipcc, or if that is NULL the one that a build would find, has a clang. */
bool real_compiler_exists(const char *hipcc);

/* Returns HIP_CLANG_PATH, or NULL if that is unset or names the stand-in's folder. It is borrowed.
 */
const char *real_compiler_users_folder(void);

/* Returns the full path of a program, as a shell would find it, or NULL. */
char *real_compiler_search_path(const char *program);
