/* From a failed compile's log to a reason: its class, its place, and what to do about it. */
#ifndef KILN_DAEMON_DIAGNOSE_H
#define KILN_DAEMON_DIAGNOSE_H

#include "daemon/recipe/survey.h"

/* The caller releases the reason. */
json_t *diagnose(const char *log, const struct target *target, const struct survey *survey);

/*
 * If other GPUs may have what this one lacks: a source that needs no header, and compiles for just
 * those that do. Else NULL. The caller frees it.
 */
char *diagnose_trial(const char *log);

#endif
