#include "client/launch/plan/sample.h"

#include "client/base/base.h"
#include "client/launch/plan/call.h"

#include <math.h>

static bool fill(const struct call *call, size_t index, const struct dtype *dtype, char *data,
                 size_t size, struct kiln_error *error)
{
    const struct expr *const *range = call->plan->tensors[index].range;
    union value low = {.real = -2};
    union value high = {.real = 2};
    if (range[0] && (!expr_eval(range[0], call->values, &low, error) ||
                     !expr_eval(range[1], call->values, &high, error)))
        return false;
    bool is_float = dtype_is_float(dtype);
    double width = high.real - low.real + (is_float ? 0 : 1);
    unsigned short seed[3] = {0x330e, (unsigned short)index, (unsigned short)size};
    for (size_t at = 0; at < size; at += (size_t)dtype->size_bytes) {
        double value = low.real + erand48(seed) * width;
        dtype->store(data + at, is_float ? value : floor(value));
    }
    return true;
}

static bool add_input(struct sample *sample, const struct call *call, size_t index,
                      struct kiln_error *error)
{
    const struct plan_tensor *declared = &call->plan->tensors[index];
    struct kiln_layout *layout = &sample->layouts[index];
    struct kiln_tensor *tensor = &sample->tensors[index];
    const struct dtype *dtype = NULL;
    if (!call_tensor_dtype(declared, call->values, &dtype, error))
        return false;
    if (!dtype)
        return true;
    if (!call_tensor_layout(call, declared, dtype, layout, error))
        return false;
    *tensor = (struct kiln_tensor){malloc(layout->size_bytes + 1),
                                   {KILN_DL_CPU, 0},
                                   layout->ndim,
                                   layout->dtype,
                                   .shape = layout->shape};
    if (!tensor->data)
        return error_no_memory(error);
    sample->args[sample->count++] = (struct kiln_arg)KILN_TENSOR(declared->name, tensor);
    return fill(call, index, dtype, tensor->data, layout->size_bytes, error);
}

static bool add_scalar(struct sample *sample, const struct call *call, const char *name,
                       const struct expr *expr, struct kiln_error *error)
{
    union value value;
    if (!expr_eval(expr, call->values, &value, error))
        return false;
    sample->args[sample->count++] = expr->type == VALUE_REAL
                                        ? (struct kiln_arg)KILN_REAL(name, value.real)
                                        : (struct kiln_arg)KILN_INTEGER(name, value.integer);
    return true;
}

bool sample_make(struct sample *sample, const struct plan *plan, const struct plan_sample *recipe,
                 struct kiln_error *error)
{
    struct call call;
    bool ok = call_begin(&call, plan, (struct call_site){0}, NULL, 0, error);
    for (size_t i = 0; ok && i < plan->size_count; i++)
        ok = expr_eval_or(recipe->sizes[i], call.values, 0,
                          &call.values[plan->sizes[i].slot].integer, error);
    /* A shape may depend on whether another input is given. */
    for (size_t i = 0; i < plan->input_count; i++)
        call.values[plan->tensors[i].slot + TENSOR_GIVEN].integer = !recipe->omitted[i];
    for (size_t i = 0; ok && i < plan->input_count; i++)
        ok = recipe->omitted[i] || add_input(sample, &call, i, error);
    for (size_t i = 0; ok && i < plan->scalars.count; i++)
        ok = !recipe->scalars[i] ||
             add_scalar(sample, &call, plan->scalars.items[i].name, recipe->scalars[i], error);
    return ok;
}

void sample_clear(struct sample *sample)
{
    for (size_t i = 0; i < PLAN_MAX_TENSORS; i++)
        free(sample->tensors[i].data);
}
