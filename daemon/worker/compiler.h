/* A compiler library inside the worker. One is loaded, once, and runs one order at a time. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* The worker frees all of it. */
struct answer {
    json_t *fields; /* An object to fill in: see order.h. */
    char *data;
    size_t size;
};

struct compiler {
    const char *name;
    /* `libraries` ends with NULL. Which they are is the toolchain's to say. */
    bool (*load)(char *const *libraries, struct kiln_error *error);
    /* A source that does not compile is an answer; these fail only if they could not try. */
    bool (*compile)(const json_t *order, struct answer *answer, struct kiln_error *error);
    bool (*describe)(struct answer *answer, struct kiln_error *error);
};

extern const struct compiler compiler_hiprtc;
extern const struct compiler compiler_nvrtc;

/* Sets the answer's log, cut to the limit. */
void answer_set_log(struct answer *answer, char *log);

/* Adds a line to the log. */
__attribute__((format(printf, 2, 3))) void answer_add_log(struct answer *answer, const char *format,
                                                          ...);

/* Fails the compile with an error in its log. `place` is "FILE:LINE:COLUMN: ", or empty. */
__attribute__((format(printf, 3, 4))) void
answer_add_error(struct answer *answer, const char *place, const char *format, ...);

/* The one of the answer's kernels that has this symbol, or NULL. */
const json_t *answer_find_kernel(const struct answer *answer, const char *symbol);

/* A kernel's name as people write it. For any other function it is the symbol. */
const char *answer_name_function(const struct answer *answer, const char *symbol);

/* Adds a kernel's `symbol`, and its `name` as people write it, from the demangled symbol. */
void kernel_set_names(json_t *kernel, const char *symbol, const char *demangled);
