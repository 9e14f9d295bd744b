/* A file's stamp does not always show that it has been written: see file_watch_writes(). The
 * compiler gets a private copy of such a file, and the daemon digests that copy, so a digest is
 * always of the very bytes that were compiled. Calls may wait for the disk. */
#pragma once

#include "daemon/worker/trace.h"

/* Removes the copies that the last request left in a worker's folder. */
void copies_clear(const char *folder);

/* Takes over `fd`, which is open on the regular file that `record` describes, and returns what the
 * compiler is to read: `fd` itself, or else a copy, which it notes in the record. All the names of
 * one file lead to one copy. Returns -1 and sets errno if it cannot make the copy. */
int copies_substitute(const char *folder, int fd, struct trace_record *record);
