/* The interface that hipRTC and NVRTC have in common. */
#pragma once

#include "daemon/worker/compiler.h"

/* Something that a program holds, which is handed out in two calls. */
struct rtc_output {
    int (*get_size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
};

/* Every function returns 0 on success. */
struct rtc {
    const char *title;
    bool lowers_any_name;     /* If not, names.h finds the symbols of all but verbatim orders. */
    const char *extra_option; /* Given to every compile; may be NULL. */
    int (*create_program)(void **program, const char *source, const char *name, int header_count,
                          const char **headers, const char **header_names);
    int (*destroy_program)(void **program);
    int (*add_name_expression)(void *program, const char *expression);
    int (*compile_program)(void *program, int option_count, const char **options);
    int (*get_lowered_name)(void *program, const char *expression, const char **symbol);
    struct rtc_output log;
    struct rtc_output ptx; /* NVRTC alone has this. */
};

/* Sets the answer's `compiled` and `log`; and if it compiled, its `names`, and `output` as data. */
bool rtc_compile(const struct rtc *rtc, const struct rtc_output *output, const json_t *order,
                 struct answer *answer, struct kiln_error *error);

/* For NVRTC. If it compiled, this also sets *ptx, which starts as NULL. The caller frees it. */
bool rtc_compile_with_ptx(const struct rtc *rtc, const struct rtc_output *output,
                          const json_t *order, struct answer *answer, char **ptx,
                          struct kiln_error *error);
