/* Where things are when nobody says. The caller frees each path. */
#pragma once

#include "client/kiln.h"

/* A folder on a local disk that only this user can enter. It is made if need be. */
char *paths_runtime_folder(struct kiln_error *error);

/* The same in memory, or NULL if this machine has no such place. */
char *paths_memory_folder(void);

/*
 * `chosen` (which may be NULL) or the default, with links resolved so that it has one spelling. A
 * local folder stands in for one on a network file system, whose kind is then given if asked for.
 */
char *paths_cache_folder(const char *chosen, const char **network_file_system,
                         struct kiln_error *error);

/* `chosen` (which may be NULL), or the one socket of this user and cache. */
char *paths_socket(const char *chosen, const char *cache_folder, struct kiln_error *error);

/* A file of the installation that this code was loaded from, such as "bin/kilnd". */
char *paths_installed(const char *relative);
