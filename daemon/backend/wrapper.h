/* A compiler is not given a unit's source itself, but a wrapper: a short text that defines the
 * unit's macros and then includes the source. These are the pieces that back ends share. */
#pragma once

#include "templates/options/options.h"

#define WRAPPER_NAME "<kiln>" /* The file name under which the wrapper appears in a log. */

/* Adds the macros that configure system headers, such as NDEBUG. They go before any header. */
void wrapper_add_header_macros(struct buffer *wrapper, const struct unit *unit);

/* Adds the unit's other macros, the headers that its options include, and its source. */
void wrapper_add_source(struct buffer *wrapper, const struct unit *unit);

/* Returns the wrapper with the main file's text written out in it. The caller frees it. */
char *wrapper_expand(const char *wrapper, const struct unit *unit, const char *text);
