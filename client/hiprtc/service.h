/*
 * The drop-in's dealings with Kiln, through one client for the process. Thread-safe; calls block.
 */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* Why a piece of work is passed to the real library. */
struct pass {
    const char *reason; /* A literal: one of those in docs/hiprtc.md. */
    char detail[1024];
};

/* These return false, so that a caller can return their value. */
__attribute__((format(printf, 3, 4))) bool pass_set(struct pass *pass, const char *reason,
                                                    const char *format, ...);
bool pass_out_of_memory(struct pass *pass);

/* Kiln's last word on a spec, be it a failure, which the caller frees. Else NULL, and `pass`. */
struct kiln_result *service_compile(const json_t *spec, struct pass *pass);

/* For `kiln stats`. It needs no daemon. */
void service_count_pass(const struct pass *pass);
