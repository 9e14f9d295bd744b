/* Writes a dependency file in the form that clang gives it. */
#pragma once

#include "client/cc/invocation.h"

/* Returns a path as make reads it. The caller frees it. */
char *depfile_quote(const char *path);

/* `lists` has each pass's files, as its result has them. The host's list comes first. */
bool depfile_write(const struct depfile *depfile, const struct strings *lists,
                   struct kiln_error *error);
