/* What a plan says about verification. */
#include "client/base/base.h"
#include "client/launch/plan/entries.h"
#include "client/launch/plan/plan.h"

bool plan_read_tolerance(struct plan *plan, const json_t *parent, struct kiln_error *error)
{
    static const char *const fields[] = {"absolute", "relative", NULL};
    const json_t *tolerance = json_object_get(parent, "tolerance");
    if (!tolerance)
        return true;
    plan->absolute_tolerance = plan->relative_tolerance = NULL;
    struct scope *scope = &plan->scope;
    return (fields_check(tolerance, fields, error) &&
            expr_field(scope, tolerance, "absolute", EXPR_REAL, &plan->absolute_tolerance, error) &&
            expr_field(scope, tolerance, "relative", EXPR_REAL, &plan->relative_tolerance,
                       error)) ||
           error_prefix(error, "tolerance");
}

static struct plan_sample *current_sample(const struct plan *plan)
{
    return plan->samples[plan->sample_count - 1];
}

static bool read_size(void *context, const char *name, json_t *source, struct kiln_error *error)
{
    struct plan *plan = context;
    for (size_t i = 0; i < plan->size_count; i++) {
        if (!text_equals(plan->sizes[i].name, name))
            continue;
        const struct expr **size = &current_sample(plan)->sizes[i];
        *size = expr_parse(&plan->scope, source, EXPR_INTEGER | EXPR_CONSTANT, error);
        return *size != NULL;
    }
    return error_set(error, KILN_BAD_SPEC, "no shape names this size");
}

static bool read_scalar(void *context, const char *name, json_t *source, struct kiln_error *error)
{
    struct plan *plan = context;
    int index = plan_find_scalar(plan, name);
    if (index < 0)
        return error_set(error, KILN_BAD_SPEC, "there is no such scalar");
    bool real = plan->scope.symbols[plan->scalars.items[index].slot].type == VALUE_REAL;
    const struct expr **scalar = &current_sample(plan)->scalars[index];
    *scalar =
        expr_parse(&plan->scope, source, (real ? EXPR_REAL : EXPR_INTEGER) | EXPR_CONSTANT, error);
    return *scalar != NULL;
}

static bool read_omission(void *context, const char *unused, json_t *name, struct kiln_error *error)
{
    (void)unused;
    struct plan *plan = context;
    int index = json_is_string(name) ? plan_find_tensor(plan, json_string_value(name)) : -1;
    if (index < 0 || !plan->tensors[index].optional)
        return error_set(error, KILN_BAD_SPEC, "expected the name of an optional tensor");
    current_sample(plan)->omitted[index] = true;
    return true;
}

/* A size that was forgotten would make an empty tensor, and a comparison that cannot fail. */
static bool check_sizes(const struct plan *plan, struct kiln_error *error)
{
    const struct plan_sample *sample = current_sample(plan);
    for (size_t i = 0; i < plan->input_count; i++) {
        for (int axis = 0; axis < plan->tensors[i].rank && !sample->omitted[i]; axis++) {
            const struct plan_size *size = plan->tensors[i].axes[axis].size;
            if (size && !sample->sizes[size - plan->sizes])
                return error_set(error, KILN_BAD_SPEC, "'sizes' lacks '%s'", size->name);
        }
    }
    return true;
}

static bool read_sample(void *context, const char *unused, json_t *entry, struct kiln_error *error)
{
    (void)unused;
    static const char *const fields[] = {"sizes", "scalars", "omit", NULL};
    struct plan *plan = context;
    struct plan_sample *sample = scope_alloc(&plan->scope, sizeof *sample, error);
    plan->samples[plan->sample_count++] = sample;
    return sample && fields_check(entry, fields, error) &&
           entries_of_object(entry, "sizes", PLAN_MAX_SIZES, read_size, plan, error) &&
           entries_of_object(entry, "scalars", PLAN_MAX_SCALARS, read_scalar, plan, error) &&
           entries_of_array(entry, "omit", PLAN_MAX_TENSORS, read_omission, plan, error) &&
           check_sizes(plan, error);
}

bool plan_read_samples(struct plan *plan, struct kiln_error *error)
{
    return entries_of_array(plan->json, "samples", PLAN_MAX_SAMPLES, read_sample, plan, error);
}
