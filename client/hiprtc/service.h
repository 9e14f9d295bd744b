/* Asks Kiln for the drop-in's compiles, through one client for each real library. Thread-safe. */
#pragma once

#include "client/hiprtc/api.h"
#include "client/protocol/pass.h"

/* Waits for the result of a verbatim spec, which the caller frees. That result is final even if it
 * is a failure. Returns NULL and fills `pass` if the real library must compile instead. With no
 * `library`, Kiln chooses the toolchain. */
struct kiln_result *service_compile(const struct real *library, const json_t *spec,
                                    struct pass *pass);

/* Returns whether a result says that the source is blocked, or crashes the compiler. Any other
 * failure is the compiler's own error, which its log explains. */
bool service_is_fatal(struct kiln_result *result);

/* Returns whether a daemon runs, and starts none. */
bool service_is_running(const struct real *library);
