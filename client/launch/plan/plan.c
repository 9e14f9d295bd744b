#include "client/launch/plan/plan.h"

#include "client/base/base.h"
#include "client/launch/plan/entries.h"

static bool declare_constant(struct plan *plan, const char *name, const char *member,
                             const json_t *json, struct kiln_error *error)
{
    enum value_type type = json_is_boolean(json) ? VALUE_BOOL : VALUE_I64;
    union value value = {.integer = json_is_true(json) ? 1 : json_integer_value(json)};
    if (json_is_string(json) && !scope_find_literal(json_string_value(json), &type, &value))
        return error_set(error, KILN_BAD_SPEC, "unknown type '%s'", json_string_value(json));
    int slot = 0;
    if (!scope_declare(&plan->scope, name, member, type, &slot, error))
        return false;
    plan->constants[slot] = value;
    return true;
}

static bool read_param(void *plan, const char *name, json_t *value, struct kiln_error *error)
{
    return declare_constant(plan, name, NULL, value, error);
}

static bool read_fact(void *plan, const char *name, json_t *value, struct kiln_error *error)
{
    return declare_constant(plan, "target", name, value, error);
}

static bool add_binding(struct plan *plan, struct plan_bindings *bindings, const char *name,
                        const struct expr *expr, struct kiln_error *error)
{
    if (bindings->count == PLAN_MAX_BINDINGS)
        return error_set(error, KILN_BAD_SPEC, "more than %d names", PLAN_MAX_BINDINGS);
    struct plan_binding *binding = &bindings->items[bindings->count++];
    *binding = (struct plan_binding){.name = name, .expr = expr};
    plan->scope.at_call = expr->at_call || bindings == &plan->lets;
    enum value_type type = expr->type == VALUE_I32 ? VALUE_I64 : expr->type;
    return scope_declare(&plan->scope, name, NULL, type, &binding->slot, error);
}

static bool read_let(void *context, const char *name, json_t *source, struct kiln_error *error)
{
    struct plan *plan = context;
    const struct expr *expr = expr_parse(&plan->scope, source, EXPR_NUMBER, error);
    return expr && add_binding(plan, &plan->lets, name, expr, error);
}

static bool read_define(void *context, const char *name, json_t *source, struct kiln_error *error)
{
    struct plan *plan = context;
    const struct expr *expr = expr_parse(&plan->scope, source, EXPR_INTEGER | EXPR_CONSTANT, error);
    return expr && add_binding(plan, &plan->defines, name, expr, error);
}

static bool read_family(struct plan *plan, struct kiln_error *error)
{
    struct scope *scope = &plan->scope;
    if (!entries_of_object(plan->json, "params", PLAN_MAX_PARAMS, read_param, plan, error) ||
        !entries_of_object(plan->json, "target", SCOPE_MAX_SLOTS, read_fact, plan, error))
        return false;
    scope->at_call = true;
    if (!scope_declare(scope, "device", "compute_units", VALUE_I64, &plan->compute_units_slot,
                       error) ||
        !plan_read_signature(plan, error))
        return false;
    plan->first_let_slot = scope->count;
    return entries_of_object(plan->json, "let", PLAN_MAX_BINDINGS, read_let, plan, error) &&
           rules_read(&plan->checks, scope, plan->json, "checks", error) &&
           plan_read_tolerance(plan, plan->json, error) && plan_read_samples(plan, error);
}

static bool read_variant(struct plan *plan, const json_t *variant, struct kiln_error *error)
{
    struct scope *scope = &plan->scope;
    unsigned condition = EXPR_INTEGER | EXPR_CONSTANT;
    json_t *workspace = NULL;
    if (!expr_field(scope, variant, "when", condition, &plan->when, error) ||
        !entries_of_object(variant, "defines", PLAN_MAX_BINDINGS, read_define, plan, error) ||
        !expr_field(scope, variant, "exact", condition, &plan->exact, error) ||
        !entries_of_object(variant, "let", PLAN_MAX_BINDINGS, read_let, plan, error) ||
        !fields_object(variant, "workspace", &workspace, error))
        return false;
    scope->at_call = true;
    if (workspace && !plan_read_workspace(plan, workspace, error))
        return error_prefix(error, "workspace");
    return plan_read_steps(plan, variant, error) && plan_read_tolerance(plan, variant, error);
}

static bool read_all(struct plan *plan, struct kiln_error *error)
{
    const json_t *variant = json_object_get(plan->json, "variant");
    const char *name = json_get_string(variant, "name");
    plan->variant = name ? name : "reference";
    if (!read_family(plan, error))
        return false;
    return read_variant(plan, variant, error) ||
           error_prefix(error, "%s%s", name ? "variants." : "", plan->variant);
}

struct plan *plan_read(json_t *json, struct kiln_error *error)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan) {
        error_no_memory(error);
        return NULL;
    }
    plan->json = json_incref(json);
    if (read_all(plan, error))
        return plan;
    plan_free(plan);
    return NULL;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    scope_clear(&plan->scope);
    json_decref(plan->json);
    free(plan);
}

bool plan_eval_bindings(const struct plan_bindings *bindings, union value *values,
                        struct kiln_error *error)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const struct plan_binding *binding = &bindings->items[i];
        if (!expr_eval(binding->expr, values, &values[binding->slot], error))
            return error_prefix(error, "%s", binding->name);
    }
    return true;
}

bool plan_define(const struct plan *plan, union value *values, struct kiln_error *error)
{
    return plan_eval_bindings(&plan->defines, values, error) ||
           error_prefix(error, "variants.%s: defines", plan->variant);
}

/* A launch looks up every argument, and most names differ in their first letter. */
static bool same_name(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

int plan_find_tensor(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->tensor_count; i++)
        if (same_name(plan->tensors[i].name, name))
            return (int)i;
    return -1;
}

int plan_find_scalar(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->scalars.count; i++)
        if (same_name(plan->scalars.items[i].name, name))
            return (int)i;
    return -1;
}
