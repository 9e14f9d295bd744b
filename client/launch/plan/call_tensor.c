/* One tensor of a call: its type, device, shape and strides against what the plan declares. */
#include "client/base/base.h"
#include "client/launch/plan/call.h"
#include "client/launch/plan/tensor.h"

/* A tensor being checked. */
struct check {
    struct call *call;
    const struct plan_tensor *declared;
    const struct kiln_tensor *given;
    const struct dtype *dtype;
    union value *members;
    struct kiln_error *error;
};

bool call_tensor_dtype(const struct plan_tensor *tensor, const union value *values,
                       const struct dtype **dtype, struct kiln_error *error)
{
    int64_t exists = 0;
    int64_t code = 0;
    if (!expr_eval_or(tensor->when, values, true, &exists, error) ||
        !expr_eval_or(tensor->dtype, values, 0, &code, error))
        return false;
    *dtype = exists ? dtype_by_code(code) : NULL;
    return !exists || *dtype ||
           error_set(error, KILN_BAD_SPEC, "the manifest's dtype for '%s' is no type",
                     tensor->name);
}

bool call_check_device(const struct call_site *site, const char *name,
                       const struct kiln_tensor *tensor, struct kiln_error *error)
{
    struct kiln_dl_device want = site->device;
    struct kiln_dl_device got = tensor->device;
    if (!want.type || (got.type == want.type && (got.id == want.id || got.type == KILN_DL_CPU)) ||
        (got.type == KILN_DL_CUDA_MANAGED && want.type == KILN_DL_CUDA))
        return true;
    return error_set(error, KILN_BAD_SPEC, "'%s' is on %s; the kernel was opened for %s", name,
                     tensor_device_text(got).text, tensor_device_text(want).text);
}

/* All that can be checked without the plan's shape. */
static bool check_basics(const struct check *check)
{
    const char *name = check->declared->name;
    const struct kiln_tensor *given = check->given;
    int64_t *numel = &check->members[TENSOR_NUMEL].integer;
    if (memcmp(&given->dtype, &check->dtype->dlpack, sizeof given->dtype) != 0)
        return error_set(check->error, KILN_DTYPE_MISMATCH, "'%s' is %s; expected %s", name,
                         tensor_dtype_text(given->dtype).text, check->dtype->name);
    if (!call_check_device(&check->call->site, name, given, check->error) ||
        !tensor_count_elements(name, given->shape, given->ndim, numel, check->error))
        return false;
    uintptr_t address = tensor_address(given);
    if (*numel > 0 && (!address || address & (uintptr_t)(check->dtype->size_bytes - 1)))
        return error_set(check->error, KILN_BAD_SPEC,
                         "'%s' is at address %#" PRIxPTR ", where no %s can be", name, address,
                         check->dtype->name);
    check->members[TENSOR_ADDRESS].integer = (int64_t)address;
    check->members[TENSOR_GIVEN].integer = true;
    return true;
}

static bool wrong_shape(const struct check *check)
{
    return error_set(check->error, KILN_BAD_SPEC, "'%s' has shape %s; expected %s",
                     check->declared->name,
                     tensor_list_text(check->given->shape, check->given->ndim).text,
                     tensor_pattern_text(check->declared->shape).text);
}

static bool match_expression(const struct check *check, const struct expr *expr, int64_t size)
{
    union value want;
    if (!expr_eval(expr, check->call->values, &want, check->error))
        return false;
    if (want.integer == size)
        return true;
    wrong_shape(check);
    if (check->error && expr->slot_end > 0)
        error_set(check->error, KILN_BAD_SPEC, "%s, where %s is %" PRId64, check->error->message,
                  expr->text, want.integer);
    return false;
}

static bool match_size(const struct check *check, const struct plan_size *size, const int64_t *axes,
                       int count)
{
    struct call_size *known = &check->call->sizes[size - check->call->plan->sizes];
    bool same = known->axis_count == count;
    int64_t product = 1;
    for (int i = 0; i < count; i++) {
        same = same && known->axes[i] == axes[i];
        product *= axes[i];
    }
    if (!known->source) {
        *known = (struct call_size){check->declared, axes, count};
        check->call->values[size->slot].integer = product;
        return true;
    }
    if (same || wrong_shape(check) || !check->error)
        return same;
    struct short_text want = size->is_group ? tensor_list_text(known->axes, known->axis_count)
                                            : tensor_number_text(known->axes[0]);
    return error_set(check->error, KILN_BAD_SPEC, "%s, where %s is %s in '%s'",
                     check->error->message, size->name, want.text, known->source->name);
}

/* How many of the given tensor's axes an entry of the declared shape stands for. */
static int axis_span(const struct check *check, int entry)
{
    const struct plan_size *size = check->declared->axes[entry].size;
    return size && size->is_group ? check->given->ndim - check->declared->rank + 1 : 1;
}

static bool match_shape(const struct check *check)
{
    static const int64_t no_axes[1];
    const struct plan_tensor *declared = check->declared;
    int ndim = check->given->ndim;
    if (declared->has_group ? ndim < declared->rank - 1 : ndim != declared->rank)
        return wrong_shape(check);
    for (int entry = 0, first = 0; entry < declared->rank; first += axis_span(check, entry++)) {
        const struct plan_axis *axis = &declared->axes[entry];
        const int64_t *sizes = ndim ? check->given->shape + first : no_axes;
        if (axis->size ? !match_size(check, axis->size, sizes, axis_span(check, entry))
                       : !match_expression(check, axis->expr, check->given->shape[first]))
            return false;
    }
    return true;
}

static bool wrong_strides(const struct check *check, const char *expected)
{
    const struct kiln_tensor *given = check->given;
    return error_set(check->error, KILN_BAD_SPEC,
                     "'%s' has shape %s and strides %s; %s, so pass a contiguous copy",
                     check->declared->name, tensor_list_text(given->shape, given->ndim).text,
                     tensor_list_text(given->strides, given->ndim).text, expected);
}

/*
 * Merges the given axes [first, end) into one. Axes of size 1 may have any stride, and an empty
 * tensor's strides mean nothing, so *stride keeps the dense value that it comes with.
 */
static bool merge_axes(const struct check *check, int first, int end, int64_t *size,
                       int64_t *stride)
{
    const struct kiln_tensor *given = check->given;
    bool has_strides = given->strides && check->members[TENSOR_NUMEL].integer > 0;
    *size = 1;
    for (int axis = end - 1; axis >= first; *size *= given->shape[axis--]) {
        if (!has_strides || given->shape[axis] == 1)
            continue;
        int64_t reach = 0;
        if (given->strides[axis] < 0 ||
            __builtin_mul_overflow(given->strides[axis], given->shape[axis], &reach) ||
            reach > TENSOR_MAX_ELEMENTS)
            return wrong_strides(check, "a stride is negative or too large");
        if (*size == 1)
            *stride = given->strides[axis];
        else if (given->strides[axis] != *stride * *size)
            return wrong_strides(check, "the axes under '...' must merge into one");
    }
    return true;
}

static bool match_strides(const struct check *check)
{
    const struct plan_tensor *declared = check->declared;
    uint64_t address_bits = (uint64_t)check->members[TENSOR_ADDRESS].integer | CALL_MAX_ALIGN;
    int64_t dense = 1;
    int64_t row = 1;
    bool contiguous = true;
    for (int entry = declared->rank - 1, end = check->given->ndim; entry >= 0; entry--) {
        int first = end - axis_span(check, entry);
        int64_t size = 0;
        int64_t stride = dense;
        if (!merge_axes(check, first, end, &size, &stride))
            return false;
        if (entry == declared->rank - 1) {
            row = size;
            if (stride != 1)
                return wrong_strides(check, "its last axis must be dense");
        } else if (size > 1) {
            address_bits |= (uint64_t)(stride * check->dtype->size_bytes);
            if (declared->output && stride < row)
                return wrong_strides(check, "the rows of an output must not overlap");
        }
        contiguous = contiguous && stride == dense;
        check->members[TENSOR_STRIDES + entry].integer = stride;
        dense *= size ? size : 1;
        end = first;
    }
    check->members[TENSOR_CONTIGUOUS].integer = contiguous;
    check->members[TENSOR_ALIGN].integer = (int64_t)(address_bits & -address_bits);
    return contiguous || !declared->contiguous || wrong_strides(check, "it must be contiguous");
}

static bool begin_check(struct check *check)
{
    check->members = &check->call->values[check->declared->slot];
    check->members[TENSOR_CONTIGUOUS].integer = true;
    check->members[TENSOR_ALIGN].integer = CALL_MAX_ALIGN;
    if (!call_tensor_dtype(check->declared, check->call->values, &check->dtype, check->error))
        return false;
    check->members[TENSOR_DTYPE].integer = check->dtype ? check->dtype - dtypes : 0;
    return true;
}

/* Most of a launch's time is spent here, in many small functions. */
__attribute__((flatten)) bool call_bind_tensor(struct call *call, const struct plan_tensor *tensor,
                                               const struct kiln_tensor *given,
                                               struct kiln_error *error)
{
    struct check check = {call, tensor, given, .error = error};
    if (!begin_check(&check))
        return false;
    if (!check.dtype)
        return !given || error_set(error, KILN_BAD_SPEC, "'%s' is taken only where %s holds",
                                   tensor->name, tensor->when->text);
    if (!given)
        return tensor->optional || error_set(error, KILN_BAD_SPEC, "the %s '%s' is missing",
                                             tensor->output ? "output" : "input", tensor->name);
    return check_basics(&check) && match_shape(&check) && match_strides(&check);
}

bool call_bind_workspace(struct call *call, struct kiln_error *error)
{
    if (!call->plan->workspace_size)
        return true;
    struct check check = {call, &call->plan->workspace, call->workspace, .error = error};
    struct kiln_layout need;
    if (!begin_check(&check) || !call_workspace_layout(call, &need, error))
        return false;
    if (!check.dtype || need.size_bytes == 0)
        return true;
    if (check.given && !check_basics(&check))
        return false;
    int64_t numel = check.members[TENSOR_NUMEL].integer;
    if (!check.given || numel < need.shape[0])
        return error_set(error, KILN_BAD_SPEC,
                         "'workspace' has %" PRId64 " elements; this call needs %" PRId64 " of %s",
                         numel, need.shape[0], check.dtype->name);
    int64_t stride = 1;
    if (!merge_axes(&check, 0, check.given->ndim, &numel, &stride) || stride != 1 ||
        tensor_address(check.given) % CALL_WORKSPACE_ALIGN)
        return error_set(error, KILN_BAD_SPEC, "'workspace' must be dense and aligned to %d bytes",
                         CALL_WORKSPACE_ALIGN);
    return true;
}
