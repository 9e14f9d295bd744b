/* Reads code objects with comgr, AMD's code object manager: their kernels and instructions. */
#pragma once

#include "daemon/worker/compiler.h"

/* Loads comgr, and adds the processors that it can compile for to a list. */
bool comgr_load(const char *path, struct strings *processors, struct kiln_error *error);

/* Sets the report's kernels and code object version. Returns false if `code` is no code object. */
bool comgr_read_kernels(struct blob code, struct report *report);

/* Returns a symbol as C++ writes it, with its parameters. The caller frees the text. */
char *comgr_demangle(const char *symbol);

/* Offsets count from the start of the function. */
struct instruction {
    uint64_t offset;
    char *text;
    bool is_branch;
    uint64_t target; /* The offset that a branch leads to. */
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

/* Declares a listing that is cleared when it leaves scope. */
#define AUTO_LISTING __attribute__((cleanup(listing_clear))) struct listing
void listing_clear(struct listing *listing);

/* Fills a listing that is all zeros. */
bool comgr_disassemble(const char *arch, struct blob code, struct listing *listing,
                       struct kiln_error *error);
