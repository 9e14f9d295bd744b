/* Asks Kiln for the drop-in's compiles, through one client for each real library. Thread-safe. */
#pragma once

#include "client/hiprtc/api.h"
#include "client/hiprtc/pass.h"

/* Waits for the result of a verbatim spec, which the caller frees. That result is final even if it
 * is a failure. Returns NULL and fills `pass` if the real library must compile instead. With no
 * `library`, Kiln chooses the toolchain. */
struct kiln_result *service_compile(const struct real *library, const json_t *spec,
                                    struct pass *pass);
