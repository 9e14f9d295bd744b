/* NVRTC's functions for method.h. Raise RECIPE_VERSION with a change that could alter an object. */
#ifndef KILN_DAEMON_NVRTC_H
#define KILN_DAEMON_NVRTC_H

#include "daemon/recipe/survey.h"

void nvrtc_survey(struct survey *survey, const struct unit *unit, const char *text,
                  struct findings *findings);
json_t *nvrtc_order(const struct unit *unit, const struct survey *survey, const json_t *user_roots,
                    const struct layout *layout, const char *folder);
json_t *nvrtc_diagnose(const char *log, const struct target *target, const struct survey *survey);

#endif
