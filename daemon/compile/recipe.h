/*
 * What hipRTC is given: options, and a wrapper that includes the source. The wrapper is
 *
 *     the macros that headers answer to, the prelude, the leading headers    (its head)
 *     <kiln/threshold.h>, the user's other macros and pre-included headers, the source
 *
 * so a precompiled head stands for exactly the text that it replaces.
 */
#ifndef KILN_DAEMON_RECIPE_H
#define KILN_DAEMON_RECIPE_H

#include "daemon/compile/survey.h"

/* Part of every key. Raise it with any change here, or in survey.c, that could change an object. */
enum {
    RECIPE_VERSION = 1
};

#define RECIPE_WRAPPER_NAME "<kiln>"

/* The caller frees or releases what these return. */

/* Without its leading headers, a head serves more sources. */
char *recipe_head(const struct unit *unit, const struct survey *survey, bool with_leading);

/* All but the user's include folders. */
json_t *recipe_options(const struct unit *unit, const struct survey *survey,
                       const struct layout *layout);

/*
 * An order for `source` with those options, in a worker's folder. The two lists name the roots to
 * search before and after all other folders; `user_roots` says where they are.
 */
json_t *recipe_order(const struct target *target, const char *source, const json_t *options,
                     const struct survey *survey, const json_t *user_roots,
                     const struct layout *layout, const char *folder);

/* The order for a whole unit. */
json_t *recipe_unit_order(const struct unit *unit, const struct survey *survey,
                          const json_t *user_roots, const struct layout *layout,
                          const char *folder);

/* Adds options to an order. The list ends with NULL. */
void recipe_add_options(json_t *order, const char *const *options);

#endif
