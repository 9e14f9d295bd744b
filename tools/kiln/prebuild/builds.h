/* A build is one kernel of a manifest for one target. This module sends a manifest's builds to the
 * daemon, many at a time, and keeps the outcome of each. It belongs to the main thread, and ends
 * the program if the daemon cannot be reached. */
#pragma once

#include "cache/store/store.h"
#include "tools/kiln/prebuild/manifest.h"

enum build_outcome {
    BUILD_BUILT,
    BUILD_CACHED,
    BUILD_ALLOWED_FALLBACK,
    BUILD_FALLBACK,
    BUILD_FAILED,
    BUILD_MISSING,
    BUILD_NOT_KEPT,   /* The build has usable code, but a server would compile it again. */
    BUILD_NOT_SHARED, /* The build is in the cache, but the remote did not take it. */
    BUILD_OUTCOME_COUNT,
};

extern const struct build_outcome_row {
    const char *name; /* For JSON. */
    const char *word; /* For people. */
    bool passes;
} build_outcomes[BUILD_OUTCOME_COUNT];

/* The fields of the daemon's result that the reports show. */
struct build_result {
    char *key, *variant;
    int64_t compile_ms;
    json_t *reason; /* As the daemon wrote it, or NULL. error_from_json() reads it. */
    char *log;      /* NULL if the daemon had nothing cached and could not compile. */
};

extern const struct codec build_result_codec;

struct build {
    const struct manifest_kernel *kernel;
    const char *arch;
    enum build_outcome outcome;
    struct build_result result;
    struct key_list keys; /* The entries that a bundle needs to give this result again. */
};

struct builds {
    const struct manifest *manifest;
    struct build *items; /* In the order of the manifest's kernels. */
    size_t count;
};

/* All builds start as missing. The manifest must outlast them. */
struct builds builds_list(const struct manifest *manifest);
void builds_clear(struct builds *builds);

/* Finds out what is cached, and ends the program at the first spec that is wrong. Nothing is
 * compiled, and with `only_checks` nothing is sent to the remote. */
void builds_look_up(struct builds *builds, bool only_checks);

/* Compiles what is missing, with progress on standard error, and checks that the cache keeps it. */
void builds_compile(struct builds *builds);

/* Makes a build that passed fail after all. */
void build_reject(struct build *build, enum build_outcome outcome, const struct kiln_error *why);

bool build_passes(const struct build *build);

/* Returns 0 if the build passes, and otherwise the exit code of its reason's class. */
int build_exit_code(const struct build *build);

/* Returns a text such as "FAILED: a.cu for gfx942", which the caller frees. */
char *build_describe(const struct build *build);
