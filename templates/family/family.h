/* A kernel family is a manifest that has been read and checked whole. It never changes, so threads
 * may share it. Its texts point into the manifest's JSON. Finding one may wait for the disk. */
#pragma once

#include "arch/embedded.h"
#include "client/launch/plan/plan.h"
#include "templates/unit/unit.h"

enum { FAMILY_MAX_VARIANTS = 32 };

#define FAMILY_MANIFEST "manifest.json"
#define FAMILY_REFERENCE "reference"

/* The parameter with index i has slot i, in the family's scope and in each of its plans. */
struct param {
    const char *name;
    enum value_type type;
    int64_t min, max;
    struct strings values;            /* Only these are allowed, unless the list is empty. */
    struct strings example;           /* This holds the manifest's `example`, if it has one. */
    const struct expr *default_value; /* This is NULL if the parameter is required. */
};

struct variant {
    const char *name;
    const char *file;
    bool ptx;
    struct plan *plan; /* The plan has slots for the parameters and facts, but not their values. */
};

struct family {
    char *name;
    char *folder;       /* This is an absolute path, or NULL for a built-in family. */
    bool is_from_entry; /* It is another release's, so its files are not here. */
    json_t *manifest;
    enum prelude prelude;
    enum dialect dialect;
    struct scope scope;
    struct param params[PLAN_MAX_PARAMS];
    size_t param_count;
    struct rules rules;
    struct variant variants[FAMILY_MAX_VARIANTS];
    size_t variant_count;
    struct variant reference; /* Its name and plan are NULL if the family has no reference. */
};

/* Finds a family in the folders of a search path, or else among those built in. A built-in family
 * is read once. A user's is read each time, so that an edit shows at once. */
const struct family *family_open(const struct strings *search_path, const char *name,
                                 struct kiln_error *error);

/* Reads the manifest that an entry of a built-in family carries. Returns NULL if it cannot. */
const struct family *family_from_entry(const char *name, const char *manifest);

/* Declares a variable whose family, which may be NULL, is closed when it leaves scope. */
#define AUTO_FAMILY __attribute__((cleanup(family_close))) const struct family
void family_close(const struct family **family);

/* Lists the name of every family once, in the order of search. The caller clears the list. */
struct strings family_list_names(const struct strings *search_path);

/* Tells whether a name is one of the scalars, which are given at each launch and not in a spec. */
bool family_has_scalar(const struct family *family, const char *name);

/* Checks a spec's `params`, which may be NULL, and gives every parameter its value in `values`. */
bool family_resolve_params(const struct family *family, const json_t *given, union value *values,
                           struct kiln_error *error);

/* Reads a plan for these values of the parameters, on no particular target. `variant` is one of the
 * manifest's, or NULL. The caller frees the plan. */
struct plan *family_read_plan(const struct family *family, const union value *values,
                              json_t *variant, struct kiln_error *error);

/* These write a plan's `params` and `target`, and a family as `kiln templates --json` shows it. */
json_t *family_params_to_json(const struct family *family, const union value *values);
json_t *family_target_facts(const struct arch *arch);
json_t *family_to_json(const struct family *family);

/* Finds a built-in file, such as "group_norm/tuned.hip". Returns NULL if there is none. */
const struct embedded_file *family_find_embedded(const char *path);
