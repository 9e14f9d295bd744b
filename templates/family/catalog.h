/* The catalog finds families: first in the folders of a search path, then among those built in. Its
 * functions are thread-safe, and may wait for the disk. */
#pragma once

#include "arch/embedded.h"
#include "templates/family/family.h"

/* A built-in family is read once. A user's is read each time, so that an edit shows at once. */
const struct family *catalog_open(const struct strings *search_path, const char *name,
                                  struct kiln_error *error);
void catalog_close(const struct family *family); /* Accepts NULL. */

/* Lists the name of every family once, in the order of search. The caller clears the list. */
struct strings catalog_names(const struct strings *search_path);

/* Finds a built-in file, such as "group_norm/tuned.hip". Returns NULL if there is none. */
const struct embedded_file *catalog_embedded(const char *path);
