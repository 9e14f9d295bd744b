#include "client/launch/plan/call.h"

#include "client/base/base.h"

#include <float.h>
#include <math.h>

static bool unknown_argument(const struct plan *plan, const char *name, struct kiln_error *error)
{
    const char *known[PLAN_MAX_TENSORS + PLAN_MAX_SCALARS + 1] = {0};
    for (size_t i = 0; i < plan->tensor_count; i++)
        known[i] = plan->tensors[i].name;
    for (size_t i = 0; i < plan->scalars.count; i++)
        known[plan->tensor_count + i] = plan->scalars.items[i].name;
    return fields_unknown("argument", name, known, error);
}

static bool misfit(const struct plan *plan, const char *name, struct kiln_error *error)
{
    if (plan_find_scalar(plan, name) >= 0)
        return error_set(error, KILN_BAD_SPEC, "'%s' must be a number", name);
    if (plan_find_tensor(plan, name) >= 0 || text_equals(name, "workspace"))
        return error_set(error, KILN_BAD_SPEC, "'%s' must be a tensor", name);
    return unknown_argument(plan, name, error);
}

static bool given_twice(const char *name, struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "'%s' is given twice", name);
}

static bool take_tensor(struct call *call, const struct kiln_arg *arg, struct kiln_error *error)
{
    int index = plan_find_tensor(call->plan, arg->name);
    if (index < 0 && !text_equals(arg->name, "workspace"))
        return misfit(call->plan, arg->name, error);
    const struct kiln_tensor **place = index < 0 ? &call->workspace : &call->tensors[index];
    if (*place)
        return given_twice(arg->name, error);
    *place = arg->as.tensor;
    return true;
}

static bool take_scalar(struct call *call, const struct kiln_arg *arg, struct kiln_error *error)
{
    int index = plan_find_scalar(call->plan, arg->name);
    if (index < 0 || (arg->kind != KILN_ARG_INTEGER && arg->kind != KILN_ARG_REAL))
        return misfit(call->plan, arg->name, error);
    if (call->scalars[index])
        return given_twice(arg->name, error);
    call->scalars[index] = arg;
    return true;
}

bool call_begin(struct call *call, const struct plan *plan, struct call_site site,
                const struct kiln_arg *args, size_t count, struct kiln_error *error)
{
    call->plan = plan;
    call->site = site;
    call->workspace = NULL;
    memset(call->tensors, 0, sizeof call->tensors);
    memset(call->scalars, 0, sizeof call->scalars);
    memset(call->sizes, 0, plan->size_count * sizeof *call->sizes);
    memcpy(call->values, plan->constants, (size_t)plan->scope.count * sizeof *call->values);
    call->values[plan->compute_units_slot].integer = site.compute_units;
    for (size_t i = 0; i < count; i++) {
        if (!args[i].name)
            return error_set(error, KILN_BAD_SPEC, "argument %zu has no name", i);
        if (!(args[i].kind == KILN_ARG_TENSOR ? take_tensor : take_scalar)(call, &args[i], error))
            return false;
    }
    return true;
}

static bool convert_scalar(const struct kiln_arg *arg, enum value_type type, union value *value,
                           struct kiln_error *error)
{
    bool integer = arg->kind == KILN_ARG_INTEGER;
    double real = integer ? (double)arg->as.integer : arg->as.real;
    if (type == VALUE_REAL) {
        value->real = real;
        return fabs(real) <= FLT_MAX ||
               error_set(error, KILN_BAD_SPEC, "'%s' is %g; expected a finite f32", arg->name,
                         real);
    }
    if (!integer && !(fabs(real) <= 0x1p53 && real == floor(real)))
        return error_set(error, KILN_BAD_SPEC, "'%s' is %g; expected an integer", arg->name, real);
    value->integer = integer ? arg->as.integer : (int64_t)real;
    if (type == VALUE_I32 && value->integer != (int32_t)value->integer)
        return error_set(error, KILN_BAD_SPEC, "'%s' is %" PRId64 ", which does not fit an i32",
                         arg->name, value->integer);
    return true;
}

static bool bind_scalar(struct call *call, size_t index, struct kiln_error *error)
{
    const struct plan_binding *scalar = &call->plan->scalars.items[index];
    union value *value = &call->values[scalar->slot];
    if (call->scalars[index])
        return convert_scalar(call->scalars[index], call->plan->scope.symbols[scalar->slot].type,
                              value, error);
    if (!scalar->expr)
        return error_set(error, KILN_BAD_SPEC, "the scalar '%s' is missing", scalar->name);
    return expr_eval(scalar->expr, call->values, value, error);
}

static int first_output_slot(const struct plan *plan)
{
    return plan->tensors[plan->input_count].slot;
}

/* Each check runs as soon as it can, so that it speaks before an expression that it guards. */
static bool bind_inputs(struct call *call, struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    for (size_t i = 0; i < plan->input_count; i++)
        if (!call_bind_tensor(call, &plan->tensors[i], call->tensors[i], error))
            return false;
    for (size_t i = 0; i < plan->scalars.count; i++)
        if (!bind_scalar(call, i, error))
            return false;
    return rules_check(&plan->checks, call->values, -1, first_output_slot(plan), error);
}

static bool bind_lets(struct call *call, struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    int lets = plan->first_let_slot;
    return rules_check(&plan->checks, call->values, first_output_slot(plan), lets, error) &&
           plan_eval_bindings(&plan->lets, call->values, error) &&
           rules_check(&plan->checks, call->values, lets, SCOPE_MAX_SLOTS, error);
}

/* With nothing to write, sizes of 0 are not the plan's to cope with. */
static bool has_work(const struct call *call)
{
    const struct plan *plan = call->plan;
    for (size_t i = plan->input_count; i < plan->tensor_count; i++)
        if (call->values[plan->tensors[i].slot + TENSOR_NUMEL].integer > 0)
            return true;
    return false;
}

/* Binds the output that the caller gave, or else the dense and aligned one that it will make. */
static bool describe_output(struct call *call, size_t index, struct kiln_layout *layouts,
                            size_t *count, struct kiln_error *error)
{
    const struct plan_tensor *tensor = &call->plan->tensors[index];
    const struct dtype *dtype = NULL;
    if (!call_tensor_dtype(tensor, call->values, &dtype, error))
        return false;
    if (!dtype)
        return call_bind_tensor(call, tensor, call->tensors[index], error);
    struct kiln_layout *layout = &layouts[(*count)++];
    if (!call_tensor_layout(call, tensor, dtype, layout, error))
        return false;
    struct kiln_tensor dense = {.device = call->site.device,
                                .ndim = layout->ndim,
                                .dtype = layout->dtype,
                                .shape = layout->shape,
                                .byte_offset = CALL_MAX_ALIGN};
    return call_bind_tensor(call, tensor, call->tensors[index] ? call->tensors[index] : &dense,
                            error);
}

bool call_layouts(struct call *call, struct kiln_layout layouts[KILN_MAX_LAYOUTS], size_t *count,
                  struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    *count = 0;
    if (!bind_inputs(call, error))
        return false;
    for (size_t i = plan->input_count; i < plan->tensor_count; i++)
        if (!describe_output(call, i, layouts, count, error))
            return false;
    if (!has_work(call))
        return true;
    if (!bind_lets(call, error))
        return false;
    if (!plan->workspace_size)
        return true;
    if (!call_workspace_layout(call, &layouts[*count], error))
        return false;
    *count += layouts[*count].size_bytes > 0;
    return true;
}

bool call_prepare(struct call *call, struct dispatches *dispatches, struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    dispatches->count = 0;
    if (!bind_inputs(call, error))
        return false;
    for (size_t i = plan->input_count; i < plan->tensor_count; i++)
        if (!call_bind_tensor(call, &plan->tensors[i], call->tensors[i], error))
            return false;
    if (!has_work(call))
        return true;
    return bind_lets(call, error) && call_bind_workspace(call, error) &&
           call_dispatch_steps(call, dispatches, error);
}
