/* nvcc accepts some C++ that no option makes clang accept: a missing `template` or `typename`, an
 * `alignas` in the middle of a declaration, and a function that ends without the reference or
 * object that it should return. clang's errors say where these are, so the next compile reads
 * copies of those files with the missing words put in. The user's files stay as they are, and so do
 * the numbers of their lines. Calls may wait for the disk. */
#pragma once

#include "daemon/backend/backend.h"

/* The first member is borrowed. The rest start as zeros, and the owner clears the map. */
struct repairs {
    struct compilation *compilation;
    struct string_map files; /* The repaired texts, by the paths that the compiler knows. */
    int rounds;
    bool leaves_returns; /* A missing return could not be repaired, so it must stay a warning. */
};

/* Repairs what it can of the errors in a log. Returns whether another compile is worth a try. */
bool repairs_make(struct repairs *repairs, const char *log);

/* Writes the copies into a worker's folder, and has a request read them in the originals' place. */
void repairs_apply(const struct repairs *repairs, struct worker_request *request);
