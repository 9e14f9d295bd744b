/* From a bound call to its launches. */
#include "client/base/base.h"
#include "client/launch/plan/call.h"

static bool eval_count(const struct expr *expr, const union value *values, int64_t otherwise,
                       uint32_t *count, struct kiln_error *error)
{
    int64_t value = 0;
    if (!expr_eval_or(expr, values, otherwise, &value, error))
        return false;
    *count = (uint32_t)value;
    return (value >= 0 && value <= INT32_MAX) ||
           error_set(error, KILN_TOO_LARGE, "a launch cannot have a size of %" PRId64, value);
}

static bool eval_geometry(const struct plan_step *step, const union value *values,
                          struct kiln_geometry *geometry, struct kiln_error *error)
{
    for (int i = 0; i < 3; i++)
        if (!eval_count(step->grid[i], values, 1, &geometry->grid[i], error) ||
            !eval_count(step->block[i], values, 1, &geometry->block[i], error))
            return false;
    return eval_count(step->lds_bytes, values, 0, &geometry->lds_bytes, error);
}

static bool pack_arg(const struct plan_arg *arg, const union value *values, unsigned char *place,
                     struct kiln_error *error)
{
    union value value;
    if (!expr_eval(arg->expr, values, &value, error))
        return false;
    if (arg->size == sizeof value) {
        memcpy(place, &value, sizeof value);
    } else if (arg->type == VALUE_REAL) {
        memcpy(place, &(float){(float)value.real}, sizeof(float));
    } else if (value.integer == (int32_t)value.integer) {
        memcpy(place, &(int32_t){(int32_t)value.integer}, sizeof(int32_t));
    } else {
        return error_set(error, KILN_TOO_LARGE, "%s is %" PRId64 ", which does not fit an i32",
                         arg->expr->text, value.integer);
    }
    return true;
}

static bool pack_args(const struct plan_step *step, const union value *values, unsigned char *args,
                      struct kiln_error *error)
{
    memset(args, 0, (step->args_bytes + 7) / 8 * 8);
    for (const struct plan_arg *arg = step->args; arg < step->args + step->arg_count; arg++)
        if (!pack_arg(arg, values, args + arg->offset, error))
            return false;
    return true;
}

static bool dispatch_step(const struct plan_step *step, const union value *values,
                          struct dispatches *dispatches, struct kiln_error *error)
{
    struct dispatch *dispatch = &dispatches->items[dispatches->count];
    const uint32_t *grid = dispatch->geometry.grid;
    int64_t runs = 0;
    if (!expr_eval_or(step->when, values, true, &runs, error))
        return false;
    if (!runs)
        return true;
    if (!eval_geometry(step, values, &dispatch->geometry, error))
        return false;
    if (!grid[0] || !grid[1] || !grid[2])
        return true;
    dispatch->step = step;
    dispatches->count++;
    return pack_args(step, values, dispatch->args, error);
}

bool call_dispatch_steps(const struct call *call, struct dispatches *dispatches,
                         struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    for (size_t i = 0; i < plan->step_count; i++)
        if (!dispatch_step(&plan->steps[i], call->values, dispatches, error))
            return error_prefix(error, "%s", plan->steps[i].kernel);
    return true;
}
