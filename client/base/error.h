/* The table of failure classes, and the functions that fill a struct kiln_error. Thread-safe. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* How long the cache answers with a failure before the compile is tried again. */
enum remembered {
    REMEMBERED_NEVER,
    REMEMBERED_BRIEFLY,
    REMEMBERED_UNTIL_INPUTS_CHANGE,
    REMEMBERED_UNTIL_LIFTED,
};

struct failure_class {
    const char *name;
    bool falls_back; /* After this failure, the next variant of a kernel may be tried. */
    enum remembered remembered;
    int exit_code; /* The `kiln` command exits with this status. */
};

const struct failure_class *failure_class(enum kiln_class kind);

/* Returns KILN_CLASS_NONE for NULL or an unknown name. */
enum kiln_class failure_class_find(const char *name);

/* The next four accept a NULL `error`, and return false so that a caller can return that. */
__attribute__((format(printf, 3, 4))) bool error_set(struct kiln_error *error, enum kiln_class kind,
                                                     const char *format, ...);
/* Puts the place of an error before its message: "PREFIX: message". */
__attribute__((format(printf, 2, 3))) bool error_prefix(struct kiln_error *error,
                                                        const char *format, ...);
/* Reports a failed system call as "WHAT: errno's text". The class is io_error or out_of_memory. */
__attribute__((format(printf, 2, 3))) bool error_from_errno(struct kiln_error *error,
                                                            const char *format, ...);
bool error_no_memory(struct kiln_error *error);

/* These convert between an error and a result's `reason`. error_from_json() starts the message with
 * the reason's file and line, and returns false. */
json_t *error_to_json(const struct kiln_error *error);
bool error_from_json(struct kiln_error *error, const json_t *reason);
