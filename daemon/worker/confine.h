/* Gives up, for good, what no compiler needs: writing outside one folder, writing huge files,
 * running programs, opening connections and signalling other processes. Reading stays free, since a
 * source may include any file. */
#pragma once

#include "client/base/base.h"

struct confinement {
    int landlock_version; /* It is 0 if Landlock is not in force. */
    bool seccomp;
};

/* Applies as much as the kernel offers, and returns what that was. Call it before any thread. */
struct confinement confine_to_folder(const char *folder);
