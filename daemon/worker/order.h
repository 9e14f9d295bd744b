/*
 * What the daemon and a worker agree on. A worker is started as
 *
 *     kiln-worker FOLDER COMPILER LIBRARY...
 *
 * with a socket as its standard input, and answers each frame with one frame. An order is JSON:
 *
 *     op       "compile", or "describe" for the compiler's targets
 *     arch, name, source, options, names   as hipRTC takes them
 *     headers  [NAME, TEXT] pairs, for hipRTC itself to write out; only a verbatim order has them
 *     bitcode  whether to return bitcode, as which a precompiled header comes out
 *     direct   whether the source does without hipRTC's built-in header and its version's macros
 *     check    whether an object that would crash or mix warp widths counts as a failed compile
 *     roots    name to folder: the compiler sees each as /kiln/NAME, and its use is traced
 *     sealed   the same for Kiln's own folders, which no path can climb out of
 *
 * The answer has `compiled`, `log`, `kernels`, `names` and `code_object_version`, and the object as
 * its raw bytes; or only a `reason`, if the order could not be tried.
 *
 * The op "disassemble" takes `arch` and `object`, in hex. Its answer has `functions`, each with
 * `symbol`, `bytes` and `instructions`.
 */
#ifndef KILN_WORKER_ORDER_H
#define KILN_WORKER_ORDER_H

#define VIEW_PREFIX "/kiln/"

/*
 * The trace begins when the compiler opens a file in a root. An order whose source is in none puts
 * this empty root first on the search path, and the trace begins when the compiler looks at it.
 */
#define VIEW_START_ROOT "start"

/* In the trace, it says that the compiler asked for the time of day. */
#define VIEW_CLOCK VIEW_PREFIX "clock"

/*
 * In the worker's folder, begun anew for each order, and there to read after a crash. The trace is
 * a series of struct stamp, each followed by the path as the compiler gave it, and a NUL.
 */
#define WORKER_TRACE_FILE "trace"
#define WORKER_STDERR_FILE "stderr"

/* The check fails with these words where only a compile with KILN_CHECK_CUT_BALLOTS can tell. */
#define WORKER_HALF_OF_BALLOT "only the lower half of this ballot is read"

enum {
    WORKER_MAX_LOG_BYTES = 256 << 10,
    WORKER_MAX_OBJECT_BYTES = 256 << 20,
    WORKER_MAX_FILE_BYTES = 512 << 20, /* A worker that writes past it exits, with this status: */
    WORKER_STATUS_FILE_TOO_LARGE = 100
};

#endif
