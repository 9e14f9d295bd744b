/*
 * Why an entry does not serve a request. A difference is a JSON object: `kind`, `name`, `cached`,
 * `requested` and `message`. Each function adds to an array of them. Thread-safe; calls block.
 */
#ifndef KILN_DAEMON_DIFFERENCES_H
#define KILN_DAEMON_DIFFERENCES_H

#include "daemon/compile/lookup.h"

/* In what the request says, its target and its toolchain. It reads no file. */
void differences_in_request(json_t *list, const struct entry *entry, const struct lookup *lookup);

/* In the files on disk. `kind` is "header" or "system_header"; see cache/facts.h for the rest. */
void differences_in_files(json_t *list, const char *kind, json_t *facts, const json_t *roots);

/* `name` and the two values may be NULL. Returns the difference, lent. */
__attribute__((format(printf, 6, 7))) json_t *differences_add(json_t *list, const char *kind,
                                                              const char *name, json_t *cached,
                                                              json_t *requested, const char *format,
                                                              ...);

/* How far apart they make the two: 0 for no differences. */
int differences_weigh(const json_t *list);

#endif
