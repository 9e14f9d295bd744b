/* Lets programs that differ only in a temporary name share one compile: see
 * client/protocol/neutral_name.h. Thread-safe. */
#pragma once

#include "client/hiprtc/service.h"

/* Works like service_compile(), but asks under the neutral name wherever that gives the same. */
struct kiln_result *naming_compile(const struct real *library, const json_t *spec,
                                   struct pass *pass);

/* Returns the log of such a result as it would be for the program's own name. The caller frees it.
 */
char *naming_restore_log(struct kiln_result *result, const char *name);
