/* Looking for a toolchain's files, under the watch of cache/keys/watch.h. The caller frees each
 * path. */
#pragma once

#include <stddef.h>

/* FOLDER/PATTERN with its links resolved: the highest version if several match, or NULL. */
char *probe_path(const char *folder, const char *pattern);

/* The same for the first of several patterns that matches. They end with NULL. */
char *probe_first(const char *folder, const char *const *patterns);

/* What follows ".so." in a library's name; empty if nothing does. */
const char *probe_version(const char *library);
