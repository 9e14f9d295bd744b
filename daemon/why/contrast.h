/*
 * Why an entry does not serve a request, added to a list of differences. Thread-safe; calls block.
 */
#ifndef KILN_DAEMON_CONTRAST_H
#define KILN_DAEMON_CONTRAST_H

#include "daemon/compile/lookup.h"
#include "daemon/why/differences.h"

/* In what the request says, its target and its toolchain. It reads none of the user's files. */
void contrast_request(json_t *list, const struct entry *entry, const struct lookup *lookup);

/*
 * In the files on disk. `kind` is "header" or "system_header"; see cache/keys/facts.h for the rest.
 */
void contrast_files(json_t *list, const char *kind, json_t *facts, const json_t *roots);

#endif
