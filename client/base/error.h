/* The one table of failure classes, and the filling of errors. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* How long a failure is served without another try. */
enum remembered {
    REMEMBERED_NEVER,
    REMEMBERED_BRIEFLY,
    REMEMBERED_UNTIL_INPUTS_CHANGE,
    REMEMBERED_UNTIL_LIFTED,
};

struct failure_class {
    const char *name;
    bool falls_back;
    enum remembered remembered;
    int exit_code;
};

const struct failure_class *failure_class(enum kiln_class kind);

/* KILN_CLASS_NONE for NULL or an unknown name. */
enum kiln_class failure_class_find(const char *name);

/* These accept a NULL `error`, and return false so that a caller can return their value. */
__attribute__((format(printf, 3, 4))) bool error_set(struct kiln_error *error, enum kiln_class kind,
                                                     const char *format, ...);
/* Says where it happened: "PREFIX: message". */
__attribute__((format(printf, 2, 3))) bool error_prefix(struct kiln_error *error,
                                                        const char *format, ...);
/* A failed system call: "WHAT: errno's text", as io_error or out_of_memory. */
__attribute__((format(printf, 2, 3))) bool error_from_errno(struct kiln_error *error,
                                                            const char *format, ...);
bool error_no_memory(struct kiln_error *error);

/* To and from a result's `reason`. Coming back, the message starts with the file and line. */
json_t *error_to_json(const struct kiln_error *error);
bool error_from_json(struct kiln_error *error, const json_t *reason);
