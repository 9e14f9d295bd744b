/*
 * Gives up, for good, what no compiler needs: writing outside one folder, running programs, opening
 * connections and signalling others. Reading stays free, since a source may include any file.
 */
#pragma once

#include <jansson.h>

/*
 * Call it before any thread starts. It does what the kernel offers, and returns what that was:
 * `landlock` (its version, or 0) and `seccomp` (a boolean). The caller releases it.
 */
json_t *confine_to_folder(const char *folder);
