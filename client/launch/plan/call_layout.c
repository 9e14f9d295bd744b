/* The tensors that a call's caller has to make. */
#include "client/base/base.h"
#include "client/launch/plan/call.h"
#include "client/launch/plan/tensor.h"

static bool add_axis(struct kiln_layout *layout, int64_t size, struct kiln_error *error)
{
    if (layout->ndim == KILN_MAX_AXES)
        return error_set(error, KILN_TOO_LARGE, "'%s' would have more than %d axes", layout->name,
                         KILN_MAX_AXES);
    layout->shape[layout->ndim++] = size;
    return true;
}

static bool add_entry(const struct call *call, const struct plan_axis *axis,
                      struct kiln_layout *layout, struct kiln_error *error)
{
    union value size;
    if (!axis->size)
        return expr_eval(axis->expr, call->values, &size, error) &&
               add_axis(layout, size.integer, error);
    const struct call_size *known = &call->sizes[axis->size - call->plan->sizes];
    if (!known->source)
        return add_axis(layout, call->values[axis->size->slot].integer, error);
    for (int i = 0; i < known->axis_count; i++)
        if (!add_axis(layout, known->axes[i], error))
            return false;
    return true;
}

static bool measure(struct kiln_layout *layout, const struct dtype *dtype, struct kiln_error *error)
{
    int64_t numel = 0;
    if (!tensor_count_elements(layout->name, layout->shape, layout->ndim, &numel, error))
        return false;
    layout->dtype = dtype->dlpack;
    layout->size_bytes = (size_t)(numel * dtype->size_bytes);
    return true;
}

bool call_tensor_layout(const struct call *call, const struct plan_tensor *tensor,
                        const struct dtype *dtype, struct kiln_layout *layout,
                        struct kiln_error *error)
{
    *layout = (struct kiln_layout){.name = tensor->name};
    for (int entry = 0; entry < tensor->rank; entry++)
        if (!add_entry(call, &tensor->axes[entry], layout, error))
            return false;
    return measure(layout, dtype, error);
}

bool call_workspace_layout(const struct call *call, struct kiln_layout *layout,
                           struct kiln_error *error)
{
    const struct plan *plan = call->plan;
    const struct dtype *dtype = NULL;
    *layout = (struct kiln_layout){.name = plan->workspace.name, .ndim = 1};
    return call_tensor_dtype(&plan->workspace, call->values, &dtype, error) &&
           expr_eval_or(plan->workspace_size, call->values, 0, &layout->shape[0], error) &&
           measure(layout, dtype, error);
}
