/* A prebuild manifest with its lists multiplied out. The daemon checks the specs themselves. */
#pragma once

#include "client/kiln.h"

#include <jansson.h>

enum { MANIFEST_MAX_BUILDS = 100000 };

/* One value of each list. */
struct manifest_kernel {
    size_t index;     /* In the manifest's `kernels`. */
    json_t *label;    /* For people. No other kernel has it. */
    json_t *spec;     /* It has no target. */
    json_t *folder;   /* Where its paths start. */
    json_t *targets;  /* Those that it is built for, by canonical id. There may be none. */
    json_t *fallible; /* Those of them on which it may fall back. */
};

struct manifest {
    const char *path;
    json_t *targets; /* Those of all kernels. */
    struct manifest_kernel *kernels;
    size_t count;
    size_t builds; /* Pairs of a kernel and a target. */
};

/*
 * `targets`, a list that may be empty, stands in for the manifest's own. `path` is borrowed. Call
 * manifest_clear() whether this works or not.
 */
bool manifest_read(struct manifest *manifest, const char *path, const json_t *targets,
                   struct kiln_error *error);
void manifest_clear(struct manifest *manifest);

/* Adds the targets in a text such as "gfx942;GFX1100" that `targets` lacks. */
bool manifest_add_targets(json_t *targets, const char *text, struct kiln_error *error);
