/* What differs between the compilers, on the daemon's side. */
#ifndef KILN_DAEMON_METHOD_H
#define KILN_DAEMON_METHOD_H

#include "daemon/compile/survey.h"

/* Each function does what its namesake in survey.h, recipe.h or diagnose.h does for hipRTC. */
struct method {
    bool has_pch;
    void (*survey)(struct survey *survey, const struct unit *unit, const char *text,
                   struct findings *findings);
    bool (*revise)(struct survey *survey, enum kiln_class failure, const char *log); /* Or NULL. */
    json_t *(*order)(const struct unit *unit, const struct survey *survey, const json_t *user_roots,
                     const struct layout *layout, const char *folder);
    json_t *(*diagnose)(const char *log, const struct target *target, const struct survey *survey);
    char *(*trial)(const char *log); /* Or NULL. */
};

/* For a unit whose target has a compiler. */
const struct method *method_for(const struct unit *unit);

#endif
