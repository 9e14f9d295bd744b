/* The trace, in which a worker tells the daemon what its compiler found in the file system. It is a
 * series of records, each followed by a place and a NUL. A place is an absolute path, or the name
 * of one of the request's `roots` and a path below it. */
#pragma once

#include "client/base/base.h"

enum trace_event {
    TRACE_LOOKED, /* The compiler looked at the place, and any later change will alter its stamp. */
    TRACE_COPIED, /* The compiler was given a copy of the file, which is at trace_copy_path(). */
    TRACE_SEARCHED, /* An option put this folder on the search path, under its real identity. */
    TRACE_WORKS, /* The compiler came through the view to a root. No trace is whole without it. */
    TRACE_CLOCK, /* The compiler asked for the time of day. */
    TRACE_WROTE, /* A program tried to write outside the worker's folder, and was refused. */
};

struct trace_record {
    int64_t event;
    struct stamp stamp;
};

/* In a `plain` request, a relative path starts from this root, as it would from the current folder
 * of the program that called the compiler. It is the root of a unit's first `pre_dirs`. */
#define TRACE_CURRENT_ROOT "P0"

/* This folder, in the worker's own, starts empty for each request. */
#define TRACE_COPIES_FOLDER "copies"

/* Returns where the copy of the file with this stamp is kept. The caller frees the path. */
static inline char *trace_copy_path(const char *workdir, const struct stamp *stamp)
{
    return must_format("%s/" TRACE_COPIES_FOLDER "/%" PRIu64 "-%" PRIu64 "-%" PRId64, workdir,
                       stamp->device, stamp->inode, stamp->changed_ns);
}
