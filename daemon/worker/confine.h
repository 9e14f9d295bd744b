/* Gives up, for good, what no compiler needs: writing outside one folder, writing huge files,
 * running unknown programs, opening connections and signalling other processes. Reading stays free,
 * since a source may include any file. */
#pragma once

#include "client/base/base.h"

struct confinement {
    int landlock_version; /* It is 0 if Landlock is not in force. */
    bool seccomp;
};

/* Applies as much as the kernel offers, and returns what that was. Call it before any thread.
 * `programs` are the files and folders that may still be run, and then NULL; or it is NULL. */
struct confinement confine_to_folder(const char *folder, char *const *programs);
