/* A plan's launches, and the layout of their arguments. */
#include "client/base/base.h"
#include "client/launch/plan/entries.h"
#include "client/launch/plan/plan.h"

enum { MAX_LIST_DEPTH = 8 };

static const struct cast {
    const char *prefix;
    enum value_type type;
    unsigned needs;
} casts[] = {
    {"i32 ", VALUE_I32, EXPR_INTEGER},
    {"i64 ", VALUE_I64, EXPR_INTEGER},
    {"f32 ", VALUE_REAL, EXPR_REAL},
};

static const struct cast *find_cast(const char *text)
{
    for (size_t i = 0; text && i < COUNT_OF(casts); i++)
        if (text_starts_with(text, casts[i].prefix))
            return &casts[i];
    return NULL;
}

static bool add_arg(struct plan *plan, struct plan_step *step, const json_t *source,
                    struct kiln_error *error)
{
    if (step->arg_count == PLAN_MAX_ARGS)
        return error_set(error, KILN_BAD_SPEC, "more than %d arguments", PLAN_MAX_ARGS);
    struct plan_arg *arg = &step->args[step->arg_count++];
    const char *text = json_string_value(source);
    const struct cast *cast = find_cast(text);
    arg->expr =
        cast ? expr_parse_text(&plan->scope, text_after(text, cast->prefix), cast->needs, error)
             : expr_parse(&plan->scope, source, EXPR_OR_POINTER, error);
    if (!arg->expr)
        return false;
    arg->type = cast ? cast->type : arg->expr->type;
    arg->size = arg->type == VALUE_I32 || arg->type == VALUE_REAL ? 4 : 8;
    arg->offset = (step->args_bytes + arg->size - 1) / arg->size * arg->size;
    step->args_bytes = arg->offset + arg->size;
    return true;
}

static bool add_list(struct plan *plan, struct plan_step *step, const json_t *list, int depth,
                     struct kiln_error *error);

static bool add_named_list(struct plan *plan, struct plan_step *step, const char *name, int depth,
                           struct kiln_error *error)
{
    const json_t *list = json_object_get(json_object_get(plan->json, "args"), name);
    if (json_array_size(list) == 0)
        return error_set(error, KILN_BAD_SPEC, "the manifest's 'args' has no list '%s'", name);
    if (depth == MAX_LIST_DEPTH)
        return error_set(error, KILN_BAD_SPEC, "the list '%s' includes itself", name);
    return add_list(plan, step, list, depth + 1, error) || error_prefix(error, "%s", name);
}

static bool add_list(struct plan *plan, struct plan_step *step, const json_t *list, int depth,
                     struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *name = json_is_string(item) ? text_after(json_string_value(item), "...") : NULL;
        if (name ? !add_named_list(plan, step, name, depth, error)
                 : !add_arg(plan, step, item, error))
            return false;
    }
    return true;
}

static bool read_args(struct plan *plan, struct plan_step *step, const json_t *args,
                      struct kiln_error *error)
{
    step->args = scope_alloc(&plan->scope, PLAN_MAX_ARGS * sizeof *step->args, error);
    if (!step->args)
        return false;
    if (json_is_string(args))
        return add_named_list(plan, step, json_string_value(args), 0, error);
    if (!json_is_array(args))
        return error_set(error, KILN_BAD_SPEC, "expected a list, or the name of one");
    return add_list(plan, step, args, 0, error);
}

static bool read_extent(struct scope *scope, const json_t *entry, const char *field,
                        const struct expr *extent[3], struct kiln_error *error)
{
    const json_t *list = json_object_get(entry, field);
    if (!json_is_array(list))
        return expr_field(scope, entry, field, EXPR_INTEGER | EXPR_REQUIRED, &extent[0], error);
    if (json_array_size(list) < 1 || json_array_size(list) > 3)
        return error_set(error, KILN_BAD_SPEC, "'%s' must have one to three entries", field);
    for (size_t i = 0; i < json_array_size(list); i++) {
        extent[i] = expr_parse(scope, json_array_get(list, i), EXPR_INTEGER, error);
        if (!extent[i])
            return error_prefix(error, "%s[%zu]", field, i);
    }
    return true;
}

static bool read_step(void *context, const char *name, json_t *entry, struct kiln_error *error)
{
    (void)name;
    static const char *const fields[] = {"kernel",    "when", "grid", "block",
                                         "lds_bytes", "args", NULL};
    struct plan *plan = context;
    struct scope *scope = &plan->scope;
    struct plan_step *step = &plan->steps[plan->step_count++];
    return fields_check(entry, fields, error) && entries_require(entry, "kernel", error) &&
           fields_string(entry, "kernel", &step->kernel, error) &&
           expr_field(scope, entry, "when", EXPR_INTEGER, &step->when, error) &&
           read_extent(scope, entry, "grid", step->grid, error) &&
           read_extent(scope, entry, "block", step->block, error) &&
           expr_field(scope, entry, "lds_bytes", EXPR_INTEGER, &step->lds_bytes, error) &&
           (read_args(plan, step, json_object_get(entry, "args"), error) ||
            error_prefix(error, "args"));
}

bool plan_read_steps(struct plan *plan, const json_t *variant, struct kiln_error *error)
{
    return entries_of_array(variant, "steps", PLAN_MAX_STEPS, read_step, plan, error) &&
           (plan->step_count > 0 || error_set(error, KILN_BAD_SPEC, "'steps' is missing or empty"));
}
