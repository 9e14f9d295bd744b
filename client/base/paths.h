/* Finds Kiln's folders, its socket and its installed files. The caller frees each path. */
#pragma once

#include "client/kiln.h"

/* Returns a folder on a local disk that only this user can enter. It is made if need be. */
char *paths_runtime_folder(struct kiln_error *error);

/* Returns such a private folder in /dev/shm, or NULL if there can be none. */
char *paths_memory_folder(void);

/* Returns `chosen`, or the default if that is NULL, with links resolved so that it has one
 * spelling. A folder on a network file system is replaced by a local one, and then
 * *network_file_system (if the caller asks for it) names the kind, such as "NFS". */
char *paths_cache_folder(const char *chosen, const char **network_file_system,
                         struct kiln_error *error);

/* Returns `chosen`, or if that is NULL, the default socket for this user and cache. */
char *paths_socket(const char *chosen, const char *cache_folder, struct kiln_error *error);

/* Returns the path of a file, such as "bin/kilnd", in the installation that holds this code. */
char *paths_installed(const char *relative);
