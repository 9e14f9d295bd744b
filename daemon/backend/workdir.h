/* The files that Kiln lays out in a worker's folder, and the log that a compiler leaves there.
 * Calls may wait for the disk. */
#pragma once

#include "cache/keys/digest.h"
#include "daemon/worker/protocol.h"
#include "templates/unit/unit.h"

/* Which of the headers in arch/shims a compile can see. Its key covers exactly those, so a change
 * to any other leaves its entry valid. */
enum shim_set {
    SHIMS_NONE,
    SHIMS_DEVICE, /* <kiln/device.h> and its kin, which imitate nothing of CUDA's. */
    SHIMS_ALL,
    SHIM_SET_COUNT,
};

struct digest workdir_digest_shims(enum shim_set set);

/* Writes the shims unless they are there, and removes the files of the last unit. */
bool workdir_prepare(const char *workdir, enum shim_set set, struct kiln_error *error);

/* Writes the files that travel with a unit in memory. */
bool workdir_add_files(const char *workdir, const struct unit *unit, struct kiln_error *error);

/* Shows the shims and the unit's files to the compiler, as the roots "shims" and "mem". */
void workdir_show(const char *workdir, enum shim_set set, struct worker_request *request);

/* Returns the path of a folder that stays empty. The caller frees it. */
char *workdir_empty_folder(const char *workdir);

/* Returns a log with the compiler's temporary files under bare names. The caller frees it. */
char *workdir_hide_paths(const char *workdir, const char *log);

/* Returns the compiler's log followed by what it wrote to standard error, without the names of
 * temporary folders or of the wrapper around the source. The caller frees it. */
char *workdir_collect_log(const char *workdir, const char *log);
