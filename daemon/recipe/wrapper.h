/*
 * The text that hipRTC compiles, which includes the source. It is
 *
 *     the macros that headers answer to, the prelude, the leading headers    (its head)
 *     <kiln/threshold.h>, the user's other macros and pre-included headers, the source
 *
 * so a precompiled head stands for exactly the text that it replaces.
 */
#ifndef KILN_DAEMON_WRAPPER_H
#define KILN_DAEMON_WRAPPER_H

#include "daemon/recipe/survey.h"

#define WRAPPER_NAME "<kiln>"

/* The caller frees these. Without its leading headers, a head serves more sources. */
char *wrapper_head(const struct unit *unit, const struct survey *survey, bool with_leading);
char *wrapper_write(const struct unit *unit, const struct survey *survey);

/* For NVRTC, which needs no shims: the macros, the pre-included headers and the source. */
char *wrapper_write_headless(const struct unit *unit);

/* The header that one of a unit's options has the wrapper include, or NULL for any other option. */
const char *wrapper_pre_include(const json_t *option);

#endif
