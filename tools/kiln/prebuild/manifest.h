/* Reads a prebuild manifest. A list in an entry's `params` or `defines` stands for each of its
 * values, so one entry can become many kernels. The daemon checks the specs themselves. */
#pragma once

#include "client/base/base.h"

enum { MANIFEST_MAX_BUILDS = 100000 };

/* An entry with one value chosen from each of its lists. */
struct manifest_kernel {
    size_t index;                    /* The entry's place in the manifest's `kernels`. */
    char *label;                     /* A name for people, which no other kernel has. */
    json_t *spec;                    /* The daemon gets this once for each target. */
    char *folder;                    /* Where the spec's paths start. */
    struct strings targets;          /* Canonical ids. There may be none. */
    struct strings fallback_targets; /* The targets on which a lower rung may serve. */
};

struct manifest {
    const char *path;
    struct strings targets; /* The targets of all kernels together. */
    struct manifest_kernel *kernels;
    size_t kernel_count;
    size_t build_count; /* A build is one kernel for one target. */
};

/* Unless `targets` is empty, it replaces the manifest's own. `path` is borrowed. Call
 * manifest_clear() whether this works or not. */
bool manifest_read(struct manifest *manifest, const char *path, const struct strings *targets,
                   struct kiln_error *error);
void manifest_clear(struct manifest *manifest);
