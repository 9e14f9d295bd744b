/* The interface between the worker process and a compiler's library, and the helpers that every
 * compiler needs. A worker loads one compiler, and serves its requests in turn on one thread. */
#pragma once

#include "cache/entry/blob.h"
#include "daemon/worker/view.h"

/* A request and its answer. The worker frees all of it once the answer is sent. */
struct exchange {
    struct worker_request request;
    struct worker_answer answer;
    struct blob output; /* The code object or the bitcode. */
};

/* The functions fail only if they could not try. A source that does not compile is an answer. */
struct compiler {
    const char *name;
    const struct strings *processors; /* The targets that it knows, which load() fills in. */
    struct view_rules view;
    bool runs_programs; /* All its `libraries` but the first are programs, or folders of them. */

    /* `libraries` are the paths that the toolchain gave, and then NULL. */
    bool (*load)(char *const *libraries, struct kiln_error *error);
    bool (*compile)(struct exchange *exchange, struct kiln_error *error);
    bool (*disassemble)(struct exchange *exchange, struct kiln_error *error); /* May be NULL. */
};

struct library_symbol {
    const char *name;
    void *pointer; /* The address of the function pointer to set. */
};

/* Loads a library for good and finds each function by `prefix` and name, or gives no_toolchain. */
bool library_load(const char *path, const char *prefix, const struct library_symbol *symbols,
                  size_t count, struct kiln_error *error);

/* Adds a line to the answer's log. */
__attribute__((format(printf, 2, 3))) void answer_log(struct worker_answer *answer,
                                                      const char *format, ...);

/* Adds a kernel to the list, and returns it for the caller to fill in its figures. */
struct kernel_info *kernels_add(struct kernel_list *kernels, const char *symbol,
                                const char *demangled);
void kernel_add_argument(struct kernel_info *kernel, struct kernel_argument argument);

/* Returns NULL if no kernel has this symbol. */
struct kernel_info *kernels_find(const struct kernel_list *kernels, const char *symbol);

/* Returns a kernel's name as people write it. For any other function it returns the symbol. */
const char *kernels_name_of(const struct kernel_list *kernels, const char *symbol);
