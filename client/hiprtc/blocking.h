/* Holds the user's blocks where the daemon's own check does not reach, above all in the real
 * library. Each function fails with the reason if the program must not be compiled, or if that
 * cannot be told. `spec` is a verbatim spec, whose texts may hold any bytes. Thread-safe. */
#pragma once

#include "client/hiprtc/service.h"

/* Call this before Kiln compiles. It finds the same program blocked under another temporary name,
 * or asked for as bitcode. */
bool blocking_allows_request(const struct real *library, const json_t *spec,
                             struct kiln_error *error);

/* Call this before the real library compiles. It needs no daemon. */
bool blocking_allows_pass(const struct real *library, const json_t *spec, const struct pass *pass,
                          struct kiln_error *error);

/* Call this afterwards, since a block also covers whatever compiles to the same code. */
bool blocking_allows_code(const struct real *library, struct program *real_program,
                          struct kiln_error *error);

/* Call this with the output of the real library's linker. */
bool blocking_allows_linked(const char *object, size_t size, struct kiln_error *error);

/* Fills in the reason of a result that has failed, and returns whether that is a block. */
bool blocking_explain(struct kiln_result *result, struct kiln_error *error);
