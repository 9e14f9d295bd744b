/* Loading a compiler's library and its functions. Failures are no_toolchain. */
#pragma once

#include "client/kiln.h"

struct library_symbol {
    const char *name;
    void *pointer; /* The address of the function pointer to set. */
};

/* The library stays loaded. */
bool library_load(const char *path, const struct library_symbol *symbols, size_t count,
                  struct kiln_error *error);
