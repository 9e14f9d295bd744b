/* The instructions of an AMD code object, as comgr prints them. */
#pragma once

#include "daemon/worker/compiler.h"

#include <stdint.h>

/* Offsets count from the start of the function. */
struct instruction {
    uint64_t offset;
    char *text;
    bool is_branch;
    uint64_t target; /* Where a branch leads. */
};

/* A kernel, or a device function that was not inlined. */
struct function {
    char *symbol;
    uint64_t address;
    uint64_t size;
    struct instruction *instructions;
    size_t count;
};

struct listing {
    struct function *functions;
    size_t count;
};

/* `path` is comgr's. */
bool disassembly_load(const char *path, struct kiln_error *error);

/* On success the caller releases the listing with disassembly_free(). */
bool disassembly_read(const char *arch, const char *data, size_t size, struct listing *listing,
                      struct kiln_error *error);
void disassembly_free(struct listing *listing);

/* Carries out a "disassemble" order: see order.h. */
bool disassembly_answer(const json_t *order, struct answer *answer, struct kiln_error *error);
