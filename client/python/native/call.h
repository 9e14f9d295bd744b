/* A call holds the Python values of one call, and the same as libkiln's arguments. It belongs to
 * one thread. call.c reads the values, key.c describes them, and launch.c hands them to libkiln. */
#pragma once

#include "tensor.h"

struct operand {
    PyObject *name; /* This is NULL for a source's arguments, and for a tensor that Kiln made. */
    PyObject *value;
    const struct framework *framework; /* This is NULL unless the value is a tensor. */
    struct view view;
};

struct call {
    PyObject base;

    /* The first tensor decides the device, the stream, and which library makes outputs. */
    const struct operand *first;
    PyObject *framework; /* This is borrowed. It and `device_type` are NULL and 0 with no tensor. */
    int device_type, device_number;
    PyObject *stream; /* This is an integer, or None where the tensors' stream is unknown. */

    /* These run parallel, and have room for the tensors that a launch allocates. */
    struct operand *operands;
    struct kiln_arg *args;
    size_t count;
};

/* Adds the type Call to the module. */
bool call_init(PyObject *module);

/* Reads a tuple of values, which a tuple of names may name, and then a dict. Each may be NULL. */
PyObject *call_new(PyObject *positional, PyObject *their_names, PyObject *keywords,
                   PyObject *stream);

/* Adds a tensor that the first tensor's library has made. Returns NULL on failure. */
const struct kiln_tensor *call_add_made(struct call *call, const char *name, PyObject *tensor);

/* Returns the tensor with this name, or NULL. */
const struct operand *call_find(const struct call *call, PyObject *name);

/* Python calls these, as kiln/_call.pyi describes. */
PyObject *call_read(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *call_run_if_ready(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *call_autocast(struct call *call, PyObject *unused);
PyObject *call_is_traced(struct call *call, PyObject *unused);
PyObject *call_key(struct call *call, PyObject *const *arguments, Py_ssize_t count);
PyObject *call_signature(struct call *call, PyObject *unused);
PyObject *call_tensors(struct call *call, PyObject *unused);
PyObject *call_run(struct call *call, PyObject *kernel);
PyObject *call_launch(struct call *call, PyObject *const *arguments, Py_ssize_t count);
PyObject *call_verify(struct call *call, PyObject *kernel);
