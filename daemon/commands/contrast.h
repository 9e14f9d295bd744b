/*
 * Why an entry does not serve a request, added to a list of differences. Thread-safe; calls block.
 */
#pragma once

#include "daemon/commands/differences.h"
#include "daemon/compile/compile.h"

/* In what the request says, its target and its toolchain. It reads none of the user's files. */
void contrast_request(json_t *list, const struct entry *entry, const struct miss *miss);

/*
 * In the files on disk. `kind` is "header" or "system_header"; see cache/keys/facts.h for the rest.
 */
void contrast_files(json_t *list, const char *kind, const struct string_map *facts,
                    const struct string_map *roots);
