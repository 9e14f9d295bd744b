/* From a failed compile's log to a reason: its class, its place, and what to do about it. */
#pragma once

#include "arch/arch.h"
#include "client/protocol/report.h"

/* Gives a report the reason for the first error in its log. */
void diagnose(struct report *report, const struct target *target, bool has_hip_headers);

/*
 * If other GPUs may have what this one lacks: a source that needs no header, and compiles for just
 * those that do. Else NULL. The caller frees it.
 */
char *diagnose_trial(const char *log);
