/* From the end of a compile to an entry in the cache. Calls block. */
#ifndef KILN_DAEMON_RECORD_H
#define KILN_DAEMON_RECORD_H

#include "daemon/compile/subject.h"
#include "daemon/jobs/task.h"
#include "daemon/recipe/survey.h"

/* An entry's report. `folder` is the worker's. The caller releases it. */
json_t *record_report(const struct unit *unit, const struct survey *survey,
                      const struct ending *ending, const char *folder);

/* It takes the ending's data over. The caller holds the one reference. */
struct entry *record_entry(const struct subject *subject, json_t *report, struct ending *ending,
                           struct findings *findings);

/* An order's source with the main file written out in it, for `kiln show`. The caller frees it. */
char *record_source(const struct unit *unit, const char *text, const json_t *order);

/* Keeps it for as long as its class is remembered, if its findings are complete. */
void record_keep(struct cache *cache, struct entry *entry, const struct findings *findings,
                 const char *text);

#endif
