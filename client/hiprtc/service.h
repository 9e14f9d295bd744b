/* Asks Kiln for the drop-in's compiles, through one client for the whole process. Thread-safe. */
#pragma once

#include "client/base/base.h"

/* Why a piece of work is passed to the real library. */
struct pass {
    const char *reason; /* A string literal: one of the reasons in docs/hiprtc.md. */
    char detail[1024];
};

/* Completes a verbatim spec with the target and options that hipRTC would take from this process,
 * and waits for its result, which the caller frees. That result is final even if it is a failure.
 * Returns NULL and fills `pass` if the real library must compile instead. A NULL spec means that
 * memory ran out. */
struct kiln_result *service_compile(json_t *spec, struct pass *pass);

/* Counts a pass for `kiln stats`. It needs no daemon. */
void service_count_pass(const struct pass *pass);
