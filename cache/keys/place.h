/* A place is an absolute path, or the name of a root and a path below it, such as "I0/tile.h".
 * Roots are a map from such names to folders, so a place can be found in a source tree that has
 * moved. A place may hold PATH_BESIDE, since #embed looks beside the file that a link leads to.
 * Thread-safe; calls may wait for the disk. */
#pragma once

#include "client/base/base.h"

/* Returns a place as it is stored, which the caller frees. Entries are JSON, so a place that is not
 * UTF-8 becomes "%" and its bytes, with "%XX" for each "%" and each byte that is not ASCII. */
char *place_encode(const char *place);

/* Returns the path of a place, stored or not, or NULL if its root is not among `roots`. The caller
 * frees it. */
char *place_locate(const char *place, const struct string_map *roots);
