#include "client/launch/run/pack.h"

#include "client/launch/plan/call.h"
#include "client/launch/run/number.h"

__attribute__((cold)) static bool refuse(const struct function_param *param, const char *given,
                                         struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "the kernel takes %s, not %s", param_text(param).text,
                     given);
}

static bool takes_pointer(const struct function_param *param)
{
    return param->kind != PARAM_VALUE && param->size == sizeof(uintptr_t);
}

static bool pack_address(const struct function_param *param, uintptr_t address, void *place,
                         struct kiln_error *error)
{
    if (!takes_pointer(param))
        return refuse(param, "a pointer", error);
    memcpy(place, &address, sizeof address);
    return true;
}

static bool is_empty(const struct kiln_tensor *tensor)
{
    for (int axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->shape[axis] == 0)
            return true;
    }
    return false;
}

/* The stride of an axis of length 1 is never used, so it may be anything. */
static bool is_row_major(const struct kiln_tensor *tensor)
{
    uint64_t dense_stride = 1;
    for (int axis = tensor->ndim - 1; tensor->strides && axis >= 0; axis--) {
        if (tensor->shape[axis] != 1 && (uint64_t)tensor->strides[axis] != dense_stride)
            return false;
        dense_stride *= (uint64_t)tensor->shape[axis];
    }
    return true;
}

/* The kernel gets only an address, so the tensor must lie there as an array of C does. */
static bool check_layout(const struct function_param *param, const struct kiln_tensor *tensor,
                         struct kiln_error *error)
{
    if (tensor->ndim > 0 && !tensor->shape)
        return error_set(error, KILN_BAD_SPEC, "the tensor has %d axes and no shape", tensor->ndim);
    if (is_empty(tensor))
        return true;
    if (!is_row_major(tensor))
        return error_set(error, KILN_BAD_SPEC,
                         "the tensor is not contiguous, with shape %s and strides %s; pass a "
                         "contiguous copy, or its address if the kernel takes strides",
                         tensor_list_text(tensor->shape, tensor->ndim).text,
                         tensor_list_text(tensor->strides, tensor->ndim).text);
    if (tensor_address(tensor) & (param->alignment - 1))
        return error_set(error, KILN_BAD_SPEC,
                         "the kernel takes %s, and the tensor at %#" PRIxPTR
                         " is not aligned to %zu bytes",
                         param_text(param).text, tensor_address(tensor), param->alignment);
    return true;
}

static bool pack_tensor(const struct device *device, const struct function_param *param,
                        const struct kiln_arg *arg, void *place, struct kiln_error *error)
{
    const struct kiln_tensor *tensor = arg->as.tensor;
    if (!tensor)
        return pack_address(param, 0, place, error);
    if (!takes_pointer(param))
        return refuse(param, "a tensor", error);
    if (!call_check_device(device->dlpack, arg->name ? arg->name : "it", tensor, error))
        return false;
    if (!param_may_point_to(param, tensor->dtype))
        return error_set(error, KILN_DTYPE_MISMATCH,
                         "the kernel takes %s, not a tensor of %s; convert the tensor, or view it "
                         "as that type if the kernel reads its bits",
                         param_text(param).text, param_dtype_text(tensor->dtype).text);
    return check_layout(param, tensor, error) &&
           pack_address(param, tensor_address(tensor), place, error);
}

static bool pack_bytes(const struct function_param *param, const void *bytes, size_t size,
                       void *place, struct kiln_error *error)
{
    if (size != param->size || !bytes)
        return error_set(error, KILN_BAD_SPEC, "the kernel takes a value of %zu bytes, not %zu",
                         param->size, bytes ? size : 0);
    memcpy(place, bytes, size);
    return true;
}

/* A pair of floats is also how kernels take a complex number. */
static bool is_vector_of(struct kiln_dtype vector, struct kiln_dtype dtype)
{
    if (dtype.code == KILN_DL_COMPLEX)
        return vector.code == KILN_DL_FLOAT && dtype.bits == 2 * vector.bits;
    return dtype.code == vector.code && dtype.bits == vector.bits;
}

static bool pack_scalar(const struct function_param *param, const struct kiln_tensor *scalar,
                        void *place, struct kiln_error *error)
{
    if (!scalar || !scalar->data || scalar->ndim != 0 || scalar->device.type != KILN_DL_CPU)
        return error_set(error, KILN_BAD_SPEC, "a scalar must be on the cpu, and have no axes");
    const char *element = (const char *)scalar->data + scalar->byte_offset;
    struct kiln_dtype dtype = scalar->dtype;
    bool is_own_type = memcmp(&dtype, &param->dtype, sizeof dtype) == 0;
    if (param->kind == PARAM_VALUE && param->dtype.lanes > 1 && !is_vector_of(param->dtype, dtype))
        return refuse(param, param_dtype_text(dtype).text, error);
    if (param->kind != PARAM_POINTER && (!param_is_number(param) || is_own_type))
        return pack_bytes(param, element, (size_t)dtype.bits * dtype.lanes / 8, place, error);
    struct number number;
    if (!number_load(dtype, element, &number))
        return refuse(param, param_dtype_text(dtype).text, error);
    return number_pack(param, number, place, error);
}

static bool pack(const struct device *device, const struct function_param *param,
                 const struct kiln_arg *arg, void *place, struct kiln_error *error)
{
    switch (arg->kind) {
    case KILN_ARG_TENSOR:
        return pack_tensor(device, param, arg, place, error);
    case KILN_ARG_POINTER:
        return pack_address(param, (uintptr_t)arg->as.pointer, place, error);
    case KILN_ARG_INTEGER:
        return number_pack(param, (struct number){NUMBER_SIGNED, .integer = arg->as.integer}, place,
                           error);
    case KILN_ARG_REAL:
        return number_pack(param, (struct number){NUMBER_REAL, .real = arg->as.real}, place, error);
    case KILN_ARG_BYTES:
        return pack_bytes(param, arg->as.pointer, arg->size, place, error);
    case KILN_ARG_SCALAR:
        return pack_scalar(param, arg->as.tensor, place, error);
    }
    return error_set(error, KILN_BAD_SPEC, "unknown kind %d", (int)arg->kind);
}

bool pack_arguments(const struct device *device, const struct function *function,
                    const struct kiln_arg *args, size_t count,
                    unsigned char packed[DEVICE_MAX_ARGS_BYTES], struct kiln_error *error)
{
    if (count != function->param_count)
        return error_set(error, KILN_BAD_SPEC, "it takes %zu arguments, and %zu were given",
                         function->param_count, count);
    if (function->args_bytes > DEVICE_MAX_ARGS_BYTES)
        return error_set(error, KILN_TOO_LARGE, "its arguments take %zu bytes; the limit is %d",
                         function->args_bytes, DEVICE_MAX_ARGS_BYTES);
    memset(packed, 0, function->args_bytes);
    for (size_t i = 0; i < count; i++) {
        const struct function_param *param = &function->params[i];
        if (!pack(device, param, &args[i], packed + param->offset, error))
            return error_prefix(error, "argument %zu", i);
    }
    return true;
}
