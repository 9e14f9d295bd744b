/* Compiles through the C interface that the vendors' runtime compilers have in common. */
#pragma once

#include "daemon/worker/compiler.h"

/* The words in which one vendor's library differs from another's. */
struct rtc_names {
    const char *title;        /* The library's name in a message. */
    const char *prefix;       /* The start of the name of each function. */
    const char *code;         /* The object, as in "nvrtcGetCUBIN". */
    const char *intermediate; /* The bitcode or the PTX, likewise. */
};

bool rtc_load(const char *path, const struct rtc_names *names, struct kiln_error *error);

/* Runs the library once, and fails only if it could not try. The result replaces the exchange's
 * output, and its answer's `compiled`, log and names. If the source compiles and the caller asks
 * for `intermediate`, that gets the intermediate code as a text, which the caller frees. */
bool rtc_compile(const struct worker_request *request, struct exchange *exchange,
                 char **intermediate, struct kiln_error *error);

/* Fails a compile that has succeeded, if one of its name expressions has no symbol. */
void rtc_check_names(struct exchange *exchange);

/* Gives WORKER_QUESTION_ERROR as the answer to each question in which the log shows an error. */
void rtc_mark_failed_questions(struct worker_answer *answer);
