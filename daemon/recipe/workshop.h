/* The files that Kiln lays out in a worker's folder, and what a compiler leaves there. Calls block.
 */
#ifndef KILN_DAEMON_WORKSHOP_H
#define KILN_DAEMON_WORKSHOP_H

#include "templates/unit.h"

/* Writes the shims if they are not there, and the files of `unit`, which may be NULL. */
bool workshop_prepare(const char *folder, const struct unit *unit, struct kiln_error *error);

/* Those folders, as an order's `sealed`: "shims" and "mem". The caller releases it. */
json_t *workshop_roots(const char *folder);

/* A folder that stays empty. The caller frees the path. */
char *workshop_empty_folder(const char *folder);

/*
 * The compiler's log (which may be NULL), then what it wrote to standard error, without the names
 * of temporary folders or of the wrapper around the source. The caller frees it.
 */
char *workshop_collect_log(const char *folder, const char *log);

#endif
