/* A family's parameters and the rules on them. Parameter i has slot i, here and in each plan. */
#pragma once

#include "client/base/strings.h"
#include "client/launch/plan/plan.h"

struct param {
    const char *name;
    enum value_type type;
    const json_t *values; /* The only ones allowed; may be NULL. */
    int64_t min;
    int64_t max;
    const struct expr *fallback; /* The default; NULL if the parameter is required. */
};

struct params {
    struct scope scope;
    struct param items[PLAN_MAX_PARAMS];
    size_t count;
    struct rules rules;
    const json_t *scalars; /* The manifest's, to explain one that was given as a parameter. */
};

/* Fills zeroed `params`, which borrow from the manifest. Clear them even after a failure. */
bool params_read(struct params *params, const json_t *manifest, struct kiln_error *error);
void params_clear(struct params *params);

/* Checks what a spec gave (which may be NULL), and fills in every parameter's value. */
bool params_resolve(const struct params *params, const json_t *given, union value *values,
                    struct kiln_error *error);

/* One spelling for each set of values. The caller releases it. */
json_t *params_to_json(const struct params *params, const union value *values);

/* Adds each parameter's macro to a unit's defines. */
void params_add_macros(const struct params *params, const union value *values,
                       struct string_map *defines);
