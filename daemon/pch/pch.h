/*
 * Precompiled headers. One stands for the head of a wrapper (see wrapper.h) with one target, one
 * toolchain and one set of options. It is an entry in the cache, beside a file of its own.
 *
 * The compiler checks nothing of it, so Kiln does. It is built with an empty folder at each end of
 * the search path; its facts about those, under the roots "early" and "late", are the names that a
 * user's folder in that place must not hold. Calls block.
 */
#ifndef KILN_DAEMON_PCH_H
#define KILN_DAEMON_PCH_H

#include "daemon/jobs/task.h"
#include "daemon/recipe/recipe.h"

/* What each header that could serve is made from, the best first. The caller releases the list. */
json_t *pch_choices(const struct unit *unit, const struct survey *survey,
                    const struct layout *layout);

/* Its entry, which may be a failure, or NULL if there is none or its file is damaged. */
struct entry *pch_find(struct cache *cache, struct toolchain *toolchain, const json_t *inputs,
                       const struct target *target);

/* Makes an order use it and adds its facts to the findings, unless the unit would shadow it. */
bool pch_apply(const struct entry *pch, struct cache *cache, const struct unit *unit,
               const struct survey *survey, struct findings *findings, json_t *order);

/* Whether an outcome may be the precompiled header's doing, and not the source's. */
bool pch_is_suspect(enum kiln_class failure, const char *log, const struct ending *ending);

/* How many functions of an object have a name that fits a pattern, with FNM_EXTMATCH. */
size_t pch_count_functions(const struct blob *object, const char *pattern);

/* A task that builds and stores one. It never blocks, and takes a reference to the inputs. */
struct task *pch_task_new(struct cache *cache, struct toolchain *toolchain, json_t *inputs,
                          const struct target *target);

#endif
