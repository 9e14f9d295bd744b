/* nvcc accepts some C++ that no option makes clang accept: a missing `template` or `typename`, an
 * `alignas` in the middle of a declaration, and a function that ends without the reference or
 * object that it should return. clang's errors say where these are, so the next compile reads
 * copies of those files with the missing words put in. The user's files stay as they are, and so do
 * the numbers of their lines. Calls may wait for the disk. */
#pragma once

#include "daemon/backend/dependencies.h"
#include "daemon/worker/protocol.h"
#include "templates/unit/unit.h"

struct repaired_file {
    char *path; /* The path by which the compiler knows the file. */
    char *text;
};

/* Set the first two members, which must outlive it, and leave the rest as zeros. */
struct repairs {
    const struct unit *unit;
    struct dependencies *dependencies;
    struct repaired_file *files;
    size_t file_count;
    int rounds;
    bool leaves_returns; /* A missing return could not be repaired, so it must stay a warning. */
};

/* Repairs what it can of the errors in a log. Returns whether another compile is worth a try. */
bool repairs_make(struct repairs *repairs, const char *log);

/* Writes the copies into a worker's folder, and has a request read them in the originals' place. */
void repairs_apply(const struct repairs *repairs, const char *workdir,
                   struct worker_request *request);

void repairs_clear(struct repairs *repairs);
