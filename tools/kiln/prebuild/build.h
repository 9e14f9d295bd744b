/* One kernel of a manifest for one target, and what has come of it so far. */
#pragma once

#include "tools/kiln/prebuild/manifest.h"

enum build_outcome {
    BUILD_BUILT,
    BUILD_CACHED,
    BUILD_ALLOWED_FALLBACK,
    BUILD_FALLBACK,
    BUILD_FAILED,
    BUILD_MISSING,
    BUILD_NOT_KEPT, /* It has usable code, but would be compiled again. */
    BUILD_OUTCOME_COUNT,
};

struct build_outcome_row {
    const char *name; /* In JSON. */
    const char *word; /* For people. */
    bool passes;
};

extern const struct build_outcome_row build_outcomes[BUILD_OUTCOME_COUNT];

struct build {
    const struct manifest_kernel *kernel;
    const char *arch;
    enum build_outcome outcome;
    json_t *result; /* What reports show of the daemon's: key, variant, reason, log and so on. */
    json_t *keys;   /* The entries that it takes to give this result again. */
};

/* In the order of the manifest, all of them missing. There are manifest->builds. */
struct build *builds_new(const struct manifest *manifest);
void builds_free(struct build *builds, size_t count);

/* Replaces all that was known by what a result from the daemon says. */
void build_take_result(struct build *build, const json_t *result);

/* Makes a build that passed fail after all. */
void build_reject(struct build *build, enum build_outcome outcome, const struct kiln_error *why);

bool build_passes(const struct build *build);

/* Fills `reason` and returns true, if there is one. */
bool build_reason(const struct build *build, struct kiln_error *reason);

/* 0 if it passes; else that of its reason's class. */
int build_exit_code(const struct build *build);
