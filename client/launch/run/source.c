/* Launches a kernel from the user's own source. Its metadata takes the place of a plan. */
#include "client/launch/run/module.h"

static bool wrong_size(const struct function_param *param, const char *given,
                       struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "the kernel takes a value of %zu bytes, not %s",
                     param->size, given);
}

/* The metadata does not say whether a parameter is signed, so either reading may fit. */
static bool pack_integer(const struct function_param *param, int64_t integer, void *place,
                         struct kiln_error *error)
{
    size_t bits = 8 * param->size;
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
        return wrong_size(param, "an integer", error);
    if (bits < 64 && (integer < -(INT64_C(1) << (bits - 1)) || integer >= INT64_C(1) << bits))
        return error_set(error, KILN_BAD_SPEC, "%" PRId64 " does not fit in %zu bits", integer,
                         bits);
    memcpy(place, &integer, param->size); /* Every host of these GPUs is little-endian. */
    return true;
}

static bool pack_real(const struct function_param *param, double real, void *place,
                      struct kiln_error *error)
{
    if (param->size == sizeof(float))
        memcpy(place, &(float){(float)real}, sizeof(float));
    else if (param->size == sizeof real)
        memcpy(place, &real, sizeof real);
    else
        return wrong_size(param, "a float or a double", error);
    return true;
}

static bool pack_pointer(const struct function_param *param, uintptr_t address, void *place,
                         struct kiln_error *error)
{
    if (param->kind == PARAM_VALUE || param->size != sizeof address)
        return wrong_size(param, "a pointer", error);
    memcpy(place, &address, sizeof address);
    return true;
}

static bool pack(const struct device *device, const struct function_param *param,
                 const struct kiln_arg *arg, void *place, struct kiln_error *error)
{
    const struct kiln_tensor *tensor = arg->as.tensor;
    if (param->kind == PARAM_POINTER &&
        (arg->kind == KILN_ARG_INTEGER || arg->kind == KILN_ARG_REAL))
        return error_set(error, KILN_BAD_SPEC, "the kernel takes a pointer, not a number");
    switch (arg->kind) {
    case KILN_ARG_TENSOR:
        return (!tensor ||
                call_check_device(device->dlpack, arg->name ? arg->name : "it", tensor, error)) &&
               pack_pointer(param, tensor ? tensor_address(tensor) : 0, place, error);
    case KILN_ARG_POINTER:
        return pack_pointer(param, (uintptr_t)arg->as.pointer, place, error);
    case KILN_ARG_INTEGER:
        return pack_integer(param, arg->as.integer, place, error);
    case KILN_ARG_REAL:
        return pack_real(param, arg->as.real, place, error);
    case KILN_ARG_BYTES:
        if (arg->size != param->size || !arg->as.pointer)
            return wrong_size(param, short_text_format("%zu", arg->as.pointer ? arg->size : 0).text,
                              error);
        memcpy(place, arg->as.pointer, arg->size);
        return true;
    case KILN_ARG_SCALAR:
        if (!tensor || !tensor->data || tensor->dtype.bits != 8 * param->size)
            return wrong_size(param, "this scalar", error);
        memcpy(place, (const char *)tensor->data + tensor->byte_offset, param->size);
        return true;
    }
    return error_set(error, KILN_BAD_SPEC, "unknown kind %d", (int)arg->kind);
}

static bool pack_all(const struct device *device, const struct function *function,
                     const struct kiln_arg *args, size_t count, unsigned char *packed,
                     struct kiln_error *error)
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

static const struct function *find_function(const struct module *module, const char *name,
                                            struct kiln_error *error)
{
    if (module->plan) {
        error_set(error, KILN_BAD_SPEC, "this kernel is from a template; use kiln_launch()");
        return NULL;
    }
    const char *symbol = name ? kiln_result_symbol(module->result, name) : NULL;
    for (size_t i = 0; i < module->function_count; i++)
        if (text_equals(module->functions[i].symbol, symbol))
            return &module->functions[i];
    error_set(error, KILN_BAD_SPEC, "there is no kernel '%s'; the object has", name ? name : "");
    for (size_t i = 0; error && i < module->function_count; i++)
        error_set(error, KILN_BAD_SPEC, "%s %s", error->message, module->functions[i].symbol);
    return NULL;
}

bool kiln_launch_source_as(const struct kiln_kernel *kernel, const char *name,
                           enum kiln_launch_mode mode, const struct kiln_geometry *geometry,
                           const struct kiln_arg *args, size_t count, void *stream,
                           struct kiln_error *error)
{
    if ((unsigned)mode > KILN_LAUNCH_ORDINARY)
        return error_set(error, KILN_BAD_SPEC, "unknown launch mode %d", (int)mode);
    const struct module *module = kernel_module(kernel);
    const struct function *found = find_function(module, name, error);
    if (!found)
        return false;
    struct function function = *found;
    if (mode != KILN_LAUNCH_AUTOMATIC)
        function.is_cooperative = mode == KILN_LAUNCH_COOPERATIVE;

    _Alignas(16) unsigned char packed[DEVICE_MAX_ARGS_BYTES];
    if (!pack_all(module->device, &function, args, count, packed, error))
        return error_prefix(error, "%s", name);
    if (!geometry->grid[0] || !geometry->grid[1] || !geometry->grid[2])
        return true;
    AUTO_DEVICE_GUARD guard = {0};
    return device_enter(module->device, &guard, error) &&
           device_launch(module->device, &function, name, geometry, packed, stream, error);
}

bool kiln_launch_source(const struct kiln_kernel *kernel, const char *name,
                        const struct kiln_geometry *geometry, const struct kiln_arg *args,
                        size_t count, void *stream, struct kiln_error *error)
{
    return kiln_launch_source_as(kernel, name, KILN_LAUNCH_AUTOMATIC, geometry, args, count, stream,
                                 error);
}
