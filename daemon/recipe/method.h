/* What differs between the compilers, on the daemon's side. */
#ifndef KILN_DAEMON_METHOD_H
#define KILN_DAEMON_METHOD_H

#include "daemon/pch/pch.h"

/* Each function does what its namesake in survey.h, recipe.h, record.h, diagnose.h or pch.h does.
 */
struct method {
    void (*survey)(struct survey *survey, const struct unit *unit, const char *text,
                   struct findings *findings);
    bool (*revise)(struct survey *survey, enum kiln_class failure, const char *log); /* Or NULL. */
    json_t *(*order)(const struct unit *unit, const struct survey *survey, const json_t *user_roots,
                     const struct layout *layout, const char *folder);
    json_t *(*report)(const struct unit *unit, const struct survey *survey,
                      const struct ending *ending, const char *folder);
    json_t *(*diagnose)(const char *log, const struct target *target, const struct survey *survey);
    char *(*trial)(const char *log); /* Or NULL. */

    /* All three are NULL where there are no precompiled headers. */
    json_t *(*pch_choices)(const struct unit *unit, const struct survey *survey,
                           const struct layout *layout);
    bool (*pch_apply)(const struct entry *pch, struct cache *cache, const struct unit *unit,
                      const struct survey *survey, struct findings *findings, json_t *order);
    bool (*pch_is_suspect)(enum kiln_class failure, const char *log, const struct ending *ending);
};

/* For a unit whose target has a compiler. */
const struct method *method_for(const struct unit *unit);

#endif
