/* Finding families: in the folders of a search path, then built in. Thread-safe; calls block. */
#pragma once

#include "arch/embedded.h"
#include "templates/family/family.h"

/* A built-in family is read once; a user's is read anew, so that an edit shows at once. */
const struct family *catalog_open(const struct strings *search_path, const char *name,
                                  struct kiln_error *error);
void catalog_close(const struct family *family); /* Accepts NULL. */

/* The names of all families, each once, in the order of search. The caller releases the list. */
struct strings catalog_names(const struct strings *search_path);

/* A built-in file, such as "group_norm/tuned.hip", or NULL. */
const struct embedded_file *catalog_embedded(const char *path);
