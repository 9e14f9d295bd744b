/* Finds headers for a toolchain that lacks its own, as the copy in a Python wheel does. They are
 * only ever taken from a full install of the same version. Thread-safe; may wait for the disk. */
#pragma once

#include "daemon/toolchain/toolchain.h"

/* Every layout has a root of this name, which exists only if it has all of its headers. */
#define HEADERS_ROOT "headers"

/* How to look for one maker's full installs. */
struct install_search {
    const char *const *roots; /* Patterns of folders, which end with NULL. */
    const char *own_root;     /* A folder that the client names, to try first; may be NULL. */
    bool (*read_layout)(const char *root, struct layout *layout, struct kiln_error *error);
    bool (*is_same_version)(const struct layout *a, const struct layout *b);
};

/* Call this on every layout that is found. If it lacks headers and a full install of its version
 * exists, it borrows them. With `may_replace` it becomes that install instead, compiler and all, so
 * that it shares the entries that were built there. Otherwise its `advice` is completed. */
void headers_complete(struct layout *layout, const struct install_search *search, bool may_replace);

/* Adds to a compile's system facts that headers were missing, if they were. Its entry then cannot
 * serve a client that has the same compiler with all of its headers. */
void headers_note_missing(const struct layout *layout, struct string_map *system_facts);

/* Adds the layout's advice, if it has any, to the reason for a missing header of the toolchain. */
void headers_advise(const struct layout *layout, struct reason *reason);
