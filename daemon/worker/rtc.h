/* Compiles through the C interface that the vendors' runtime compilers have in common. */
#pragma once

#include "daemon/worker/compiler.h"

/* A library hands out each product of a compile in two calls. */
struct rtc_output {
    int (*get_size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
};

/* Every function returns 0 on success. */
struct rtc {
    const char *title;
    int (*create_program)(void **program, const char *source, const char *name, int header_count,
                          char **headers, char **header_names);
    int (*destroy_program)(void **program);
    int (*add_name_expression)(void *program, const char *expression);
    int (*compile_program)(void *program, int option_count, char **options);
    int (*get_lowered_name)(void *program, const char *expression, const char **symbol);
    struct rtc_output log;
};

/* Sets the answer's `compiled`, its log and its names. Returns the program, for the caller to fetch
 * the outputs from and to destroy, or NULL if the library could not try. */
void *rtc_compile(const struct rtc *rtc, const struct worker_request *request,
                  struct worker_answer *answer, struct kiln_error *error);

/* The caller frees the data, which a NUL follows. */
struct blob rtc_fetch(const struct rtc_output *output, void *program);

/* Fails a compile that has succeeded, if one of its name expressions has no symbol. */
void rtc_check_names(struct exchange *exchange);
