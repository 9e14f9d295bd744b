/*
 * The functions of method.h for a verbatim unit, which hipRTC gets as the drop-in's caller gave it.
 * Raise RECIPE_VERSION with a change that could alter an object.
 */
#ifndef KILN_DAEMON_VERBATIM_H
#define KILN_DAEMON_VERBATIM_H

#include "daemon/pch/pch.h"

void verbatim_survey(struct survey *survey, const struct unit *unit, const char *text,
                     struct findings *findings);
json_t *verbatim_order(const struct unit *unit, const struct survey *survey,
                       const json_t *user_roots, const struct layout *layout, const char *folder);
json_t *verbatim_report(const struct unit *unit, const struct survey *survey,
                        const struct ending *ending, const char *folder);

/* Its precompiled header is hipRTC's built-in one, and is used only where no one could tell. */
json_t *verbatim_pch_choices(const struct unit *unit, const struct survey *survey,
                             const struct layout *layout);
bool verbatim_pch_apply(const struct entry *pch, struct cache *cache, const struct unit *unit,
                        const struct survey *survey, struct findings *findings, json_t *order);
bool verbatim_pch_is_suspect(enum kiln_class failure, const char *log, const struct ending *ending);

#endif
