/* What hipRTC is given: options, and the text of wrapper.h. */
#ifndef KILN_DAEMON_RECIPE_H
#define KILN_DAEMON_RECIPE_H

#include "daemon/recipe/survey.h"

/* Part of every key. Raise it when a change here, in wrapper.c or in survey.c alters an object. */
enum {
    RECIPE_VERSION = 2
};

/* The caller frees or releases what these return. */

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
