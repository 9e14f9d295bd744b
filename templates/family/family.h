/*
 * A kernel family: its manifest, read and checked whole. It never changes afterwards, so threads
 * may share it.
 */
#pragma once

#include "client/launch/plan/plan.h"
#include "templates/family/params.h"
#include "templates/unit/unit.h"

enum { FAMILY_MAX_VARIANTS = 32 };

#define FAMILY_MANIFEST "manifest.json"
#define FAMILY_REFERENCE "reference"

struct variant {
    const char *name;
    const char *file;
    bool ptx;
    struct plan *plan; /* Its parameters and facts have slots, but no real values. */
};

struct family {
    char *name;
    char *folder; /* Absolute; NULL for a built-in family. */
    json_t *manifest;
    enum prelude prelude;
    enum dialect dialect;
    struct params params;
    struct variant variants[FAMILY_MAX_VARIANTS];
    size_t variant_count;
    struct variant reference; /* Its plan is NULL if the family has none. */
};

/* Reads the manifest in `folder`, or the built-in one. Errors name the file and the field. */
struct family *family_read(const char *name, const char *folder, struct kiln_error *error);
void family_free(struct family *family); /* Accepts NULL. */

/* What `target.NAME` means in a manifest. The caller releases it. */
json_t *family_target_facts(const struct arch *arch);

/* The family as `kiln templates --json` shows it. The caller releases it. */
json_t *family_to_json(const struct family *family);
