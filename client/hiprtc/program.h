/*
 * What an hiprtcProgram points to. It only records the caller's words, so that a hit loads no
 * compiler. If Kiln cannot serve it, they are replayed to the real library, which then answers all.
 */
#pragma once

#include "client/hiprtc/api.h"

#include <jansson.h>

/* Every pointer is owned. The JSON strings hold the caller's bytes, which may not be UTF-8. */
struct program {
    json_t *source;
    json_t *name; /* Empty if it has none. */
    json_t *headers;
    json_t *header_names;
    json_t *expressions;

    /* Once Kiln has answered. */
    struct kiln_result *result;
    json_t *options;
    size_t compiled_expressions; /* How many there were by then. */
    bool is_fatal;               /* It must never reach the compiler in this process. */
    char *log;

    struct program *real; /* The real library's handle, once it has taken over. */
};

/* A list of strings with any bytes. NULL if one of them is, or memory runs out. */
json_t *program_copy_strings(const char *const *strings, int count);
