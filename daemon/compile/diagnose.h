/* From a failed compile's log to a reason: its class, its place, and what to do about it. */
#ifndef KILN_DAEMON_DIAGNOSE_H
#define KILN_DAEMON_DIAGNOSE_H

#include "arch/arch.h"

/*
 * `source` is the main file's text and `name` its path as the compiler saw it: some failures come
 * with no place, and are looked for there. The caller releases the reason.
 */
json_t *diagnose(const char *log, const struct target *target, const char *name,
                 const char *source);

#endif
