/* Reads the files of shared libraries. Thread-safe; calls may wait for the disk. */
#pragma once

#include "cache/keys/digest.h"

/* Returns the values of one kind of name in a library's dynamic section, such as DT_NEEDED. */
struct strings library_list_names(const char *path, int64_t tag);

/* Digests a library's code and data. It leaves out the tables that only say how the library is
 * found and linked, because a Python wheel holds copies in which patchelf has rewritten those. A
 * file that is no library is digested whole. Returns false if the file cannot be read. */
bool library_digest(const char *path, struct digest *digest);
