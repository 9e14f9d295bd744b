/*
 * The compiler's view of the file system. The worker defines open() and stat() itself, and the
 * compiler's libraries call those, from any of their threads. A compiler that is a program gets the
 * same functions from a library that is preloaded into it.
 *
 * A user's folders appear under fixed names, so an object does not depend on where its source tree
 * is. Each file that is read, and each place where one is sought, goes into the trace. Since those
 * names exist nowhere else, a read that escaped the trace would fail rather than go unrecorded.
 */
#pragma once

#include "client/base/base.h"
#include "daemon/worker/protocol.h"

/* The trace has this place if a plain request's source looked for something that it might have
 * found under another name: see client/protocol/neutral_name.h. */
#define VIEW_SOUGHT_SOURCE "<source>"

/* A program exits with this status if its trace cannot be written. */
enum { VIEW_STATUS_NOT_TRACED = 101 };

/* What a compiler does with files for its own sake. Each member may be NULL. */
struct view_rules {
    /* These three are patterns for text_matches(). */
    const char *never_traced;
    const char *driver_start; /* The first path that the driver of a later step looks for. */
    const char *driver_reads; /* The files that such a driver opens. */

    /* A library may write the request's headers out below the worker's folder. Given a path from
     * that folder on, this returns the part that names a header, or NULL. */
    const char *(*header_name)(const char *path);

    bool is_program; /* All that it does is traced, and it may write only in the worker's folder. */
    bool is_driver;  /* It reads no file that it does not open, and only asks if others exist. */
};

/* Starts a new trace in the worker's own folder. The arguments must last until view_end(). */
bool view_begin(const char *folder, const struct view_rules *rules,
                const struct worker_request *request, struct kiln_error *error);

/* Adds this program to the trace that a worker has begun. The arguments must last for ever. */
bool view_join(const char *folder, const struct view_rules *rules,
               const struct worker_request *request);

/* Traces the names in a folder, which a program is about to read. */
void view_trace_listing(const char *path);

/* Whether anything has asked the view for a file since view_begin(). */
bool view_was_asked(void);

/* Fails if the trace is not complete. */
bool view_end(struct kiln_error *error);
