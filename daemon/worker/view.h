/*
 * The compiler's view of the file system. The worker defines open() and stat() itself, and the
 * compiler's libraries call those.
 *
 * A user's folders appear under fixed names, so an object does not depend on where its source tree
 * is. Each file that is read, and each place where one is sought, goes into the trace. Since those
 * names exist nowhere else, a read that escaped the trace would fail rather than go unrecorded.
 */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

/* `folder` is the worker's own. It and the order must last until view_end(). */
bool view_begin(const char *folder, const json_t *order, struct kiln_error *error);

/* Fails if the trace is not complete. */
bool view_end(struct kiln_error *error);

/* For interpose.c. Each does what its namesake does. */
struct stat;
int view_open(const char *path, int flags, unsigned mode);
int view_stat(const char *path, struct stat *status);
int view_access(const char *path, int mode);

/* The compiler asks for the time of day, as clang does to expand __TIME__ and the like. */
void view_note_clock(void);
