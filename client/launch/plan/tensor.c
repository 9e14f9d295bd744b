#include "client/launch/plan/tensor.h"

size_t tensor_span_bytes(const struct kiln_tensor *tensor)
{
    int64_t last = 0;
    int64_t count = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
        if (tensor->shape[axis] == 0)
            return 0;
        count *= tensor->shape[axis];
    }
    for (int axis = 0; tensor->strides && axis < tensor->ndim; axis++)
        last += (tensor->shape[axis] - 1) * tensor->strides[axis];
    return (size_t)(tensor->strides ? last + 1 : count) * (tensor->dtype.bits / 8);
}

static void copy_slice(const struct kiln_tensor *tensor, int axis, char *to, const char *from)
{
    size_t element_bytes = tensor->dtype.bits / 8;
    if (axis == tensor->ndim) {
        memcpy(to, from, element_bytes);
    } else if (axis == tensor->ndim - 1 && tensor->strides[axis] == 1) {
        memcpy(to, from, (size_t)tensor->shape[axis] * element_bytes);
    } else {
        for (int64_t i = 0; i < tensor->shape[axis]; i++) {
            size_t offset = (size_t)(i * tensor->strides[axis]) * element_bytes;
            copy_slice(tensor, axis + 1, to + offset, from + offset);
        }
    }
}

void tensor_copy_from_span(const struct kiln_tensor *tensor, const char *span)
{
    copy_slice(tensor, 0, (char *)tensor_address(tensor), span);
}

struct short_text tensor_list_text(const int64_t *numbers, int count)
{
    struct short_text list = {""};
    for (int i = 0; numbers && i < count; i++)
        list = short_text_format("%s%s%" PRId64, list.text, i ? ", " : "", numbers[i]);
    return short_text_format("[%s]", list.text);
}

struct short_text tensor_dtype_text(struct kiln_dtype dtype)
{
    static const char *const prefixes[] = {
        [KILN_DL_INT] = "i", [KILN_DL_UINT] = "u", [KILN_DL_FLOAT] = "f", [KILN_DL_BFLOAT] = "bf"};
    if (dtype.code < COUNT_OF(prefixes) && prefixes[dtype.code] && dtype.lanes == 1)
        return short_text_format("%s%d", prefixes[dtype.code], dtype.bits);
    return short_text_format("DLPack type %d with %d bits and %d lanes", dtype.code, dtype.bits,
                             dtype.lanes);
}

struct short_text tensor_device_text(struct kiln_dl_device device)
{
    if (device.type == KILN_DL_CPU)
        return short_text_format("cpu");
    if (device.type == KILN_DL_CUDA || device.type == KILN_DL_ROCM)
        return short_text_format("%s:%d", device.type == KILN_DL_CUDA ? "cuda" : "hip", device.id);
    return short_text_format("a DLPack device of type %d", device.type);
}
