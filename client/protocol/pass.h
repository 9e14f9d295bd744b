/* Why a stand-in passes a piece of work to the real hipRTC or clang. Thread-safe. */
#pragma once

#include "client/base/base.h"

struct pass {
    const char *reason; /* A string literal: one of the reasons in docs/hiprtc.md or hipcc.md. */
    char detail[1024];
};

/* These two fill in a pass. They return false, so that a caller can return that. */
__attribute__((format(printf, 3, 4))) bool pass_set(struct pass *pass, const char *reason,
                                                    const char *format, ...);
bool pass_out_of_memory(struct pass *pass);

/* Counts a pass for `kiln stats`. It needs no daemon. */
void pass_count(const char *tool, const struct pass *pass);
