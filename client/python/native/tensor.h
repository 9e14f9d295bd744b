/* Reads other libraries' tensors through DLPack. */
#pragma once

#include "module.h"

/* This holds a Framework of kiln/_frameworks.py, which describes the members. Those that are None
 * there are NULL here. It is never freed. */
struct framework {
    PyObject *object, *dtypes;
    PyObject *current_stream, *export_in_order;
    PyObject *current_gpu, *empty_on_current_gpu;
    PyObject *is_grad_enabled, *is_autocasting, *trace_probes, *mark_written;
    int (*read)(void *value, struct kiln_tensor *tensor); /* This is from `exchange_api`. */
};

/* A view shows a Python value as a DLTensor, for as long as the value lives. */
struct view {
    struct kiln_tensor tensor;
    PyObject *owner; /* The view owns this, which may be NULL. It keeps the tensor's parts alive. */
    bool is_read_only;
};

bool tensor_init(void);

/* Finds the library that a value is a tensor of. For any other value it gives NULL. */
bool framework_of(PyObject *value, const struct framework **framework);

/* The tensor's library makes `stream` wait for the tensor. NULL stands for its current stream. */
bool view_tensor(struct view *view, const struct framework *framework, PyObject *value,
                 PyObject *stream);

/* Refuses a PyTorch tensor whose memory does not tell all, such as one that needs a gradient. */
bool check_torch_tensor(const struct view *view, PyObject *value, bool is_grad_enabled);

/* Python knows an element type by its DLDataType, packed into one integer. */
static inline uint32_t dtype_word(struct kiln_dtype dtype)
{
    return dtype.code | (uint32_t)dtype.bits << 8 | (uint32_t)dtype.lanes << 16;
}

/* Returns a new tuple of the numbers. */
PyObject *numbers_to_tuple(const int64_t *numbers, int count);
