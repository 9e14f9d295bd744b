#include "client/launch/plan/tensor.h"

#include "client/base/base.h"

bool tensor_refuse_shape(const char *name, const int64_t *shape, int ndim, struct kiln_error *error)
{
    if (ndim < 0 || ndim > KILN_MAX_AXES || !shape)
        return error_set(error, KILN_BAD_SPEC, "'%s' has %d axes; expected a shape of at most %d",
                         name, ndim, KILN_MAX_AXES);
    return error_set(error, KILN_BAD_SPEC, "'%s' has the impossible shape %s", name,
                     tensor_list_text(shape, ndim).text);
}

size_t tensor_span_bytes(const struct kiln_tensor *tensor)
{
    int64_t last = 0;
    int64_t dense = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; dense *= tensor->shape[axis--]) {
        if (tensor->shape[axis] == 0)
            return 0;
    }
    if (!tensor->strides)
        last = dense - 1;
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        last += (tensor->shape[axis] - 1) * tensor->strides[axis];
    return (size_t)(last + 1) * (tensor->dtype.bits / 8);
}

__attribute__((format(printf, 2, 3))) static void append(struct short_text *text,
                                                         const char *format, ...)
{
    size_t length = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + length, sizeof text->text - length, format, arguments);
    va_end(arguments);
}

struct short_text tensor_number_text(int64_t number)
{
    struct short_text text = {""};
    append(&text, "%" PRId64, number);
    return text;
}

struct short_text tensor_list_text(const int64_t *numbers, int count)
{
    struct short_text text = {"["};
    for (int i = 0; numbers && i < count; i++)
        append(&text, "%s%" PRId64, i ? ", " : "", numbers[i]);
    append(&text, "]");
    return text;
}

struct short_text tensor_pattern_text(const json_t *shape)
{
    struct short_text text = {"["};
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_t *entry = json_array_get(shape, i);
        struct short_text number = tensor_number_text(json_integer_value(entry));
        append(&text, "%s%s", i ? ", " : "",
               json_is_string(entry) ? json_string_value(entry) : number.text);
    }
    append(&text, "]");
    return text;
}

struct short_text tensor_dtype_text(struct kiln_dtype dtype)
{
    static const char *const prefixes[] = {
        [KILN_DL_INT] = "i", [KILN_DL_UINT] = "u", [KILN_DL_FLOAT] = "f", [KILN_DL_BFLOAT] = "bf"};
    struct short_text text = {""};
    if (dtype.code < COUNT_OF(prefixes) && prefixes[dtype.code] && dtype.lanes == 1)
        append(&text, "%s%d", prefixes[dtype.code], dtype.bits);
    else
        append(&text, "DLPack type %d with %d bits and %d lanes", dtype.code, dtype.bits,
               dtype.lanes);
    return text;
}

struct short_text tensor_device_text(struct kiln_dl_device device)
{
    struct short_text text = {""};
    if (device.type == KILN_DL_CPU)
        append(&text, "cpu");
    else if (device.type == KILN_DL_CUDA || device.type == KILN_DL_ROCM)
        append(&text, "%s:%d", device.type == KILN_DL_CUDA ? "cuda" : "hip", device.id);
    else
        append(&text, "a DLPack device of type %d", device.type);
    return text;
}
