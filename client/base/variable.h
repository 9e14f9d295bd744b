/* Environment variables. One that is empty counts as unset. */
#pragma once

#include "client/kiln.h"

#include <stdint.h>

/* Lent, or NULL. */
const char *variable_get(const char *name);

/* These leave *value alone if the variable is unset. Errors are bad_spec, and quote its text. */
bool variable_read_boolean(const char *name, bool *value, struct kiln_error *error);
bool variable_read_bytes(const char *name, int64_t *value, struct kiln_error *error); /* Not 0. */

/* The error says that it expected `what`, such as "milliseconds". */
bool variable_read_integer(const char *name, const char *what, int min, int max, int64_t *value,
                           struct kiln_error *error);
