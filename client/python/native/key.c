/* Describes a call to Python: as keys for its dictionaries, and in full. */
#include "call.h"

/* A key is a list of words, as a bytes object. Most fit on the stack. */
struct key {
    int64_t *words;
    size_t count;
    int64_t nearby[128];
};

static bool key_begin(struct key *key, const struct call *call, size_t room)
{
    room += 2;
    bool fits = room <= sizeof key->nearby / sizeof *key->nearby;
    key->words = fits ? key->nearby : PyMem_Malloc(room * sizeof *key->words);
    if (!key->words) {
        PyErr_NoMemory();
        return false;
    }
    key->words[0] = call->device_type;
    key->words[1] = call->device_number;
    key->count = 2;
    return true;
}

static void key_add(struct key *key, int64_t word)
{
    key->words[key->count++] = word;
}

static PyObject *key_finish(struct key *key)
{
    Py_ssize_t size = (Py_ssize_t)(key->count * sizeof *key->words);
    PyObject *bytes = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize((char *)key->words, size);
    if (key->words != key->nearby)
        PyMem_Free(key->words);
    return bytes;
}

/* `place` is a tensor's name and one of its axes. Returns -1 if the call has no such axis. */
static int64_t size_at(const struct call *call, PyObject *place)
{
    const struct operand *operand = call_find(call, PyTuple_GetItem(place, 0));
    long axis = PyLong_AsLong(PyTuple_GetItem(place, 1));
    int ndim = operand ? operand->view.tensor.ndim : 0;
    if (axis < -ndim || axis >= ndim)
        return -1;
    return operand->view.tensor.shape[axis < 0 ? axis + ndim : axis];
}

PyObject *call_key(struct call *call, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "expected the sizes and autocast's type");
    PyObject *sizes = arguments[0];
    struct key key;
    Py_ssize_t size_count = PyTuple_Size(sizes);
    if (size_count < 0 || !key_begin(&key, call, 1 + 2 * call->count + (size_t)size_count))
        return NULL;
    key_add(&key, (intptr_t)arguments[1]); /* Each type is one object, which lasts for good. */
    for (size_t i = 0; i < call->count; i++) {
        const struct operand *operand = &call->operands[i];
        if (operand->framework) {
            key_add(&key, PyObject_Hash(operand->name));
            key_add(&key, dtype_word(operand->view.tensor.dtype));
        }
    }
    for (Py_ssize_t i = 0; i < size_count; i++)
        key_add(&key, size_at(call, PyTuple_GetItem(sizes, i)));
    return key_finish(&key);
}

PyObject *call_signature(struct call *call, PyObject *unused)
{
    (void)unused;
    struct key key;
    size_t room = 0;
    for (size_t i = 0; i < call->count; i++)
        room += 3 + 2 * (size_t)call->operands[i].view.tensor.ndim;
    if (!key_begin(&key, call, room))
        return NULL;
    for (size_t i = 0; i < call->count; i++) {
        const struct kiln_arg *arg = &call->args[i];
        const struct kiln_tensor *tensor = &call->operands[i].view.tensor;
        uintptr_t address = (uintptr_t)tensor->data + tensor->byte_offset;
        key_add(&key, PyObject_Hash(call->operands[i].name));
        key_add(&key, (int64_t)arg->kind << 32 | dtype_word(tensor->dtype));
        key_add(&key, arg->kind == KILN_ARG_TENSOR ? (int64_t)(address % 16) : arg->as.integer);
        for (int axis = 0; axis < tensor->ndim; axis++) {
            key_add(&key, tensor->shape[axis]);
            key_add(&key, tensor->strides ? tensor->strides[axis] : 0);
        }
    }
    return key_finish(&key);
}

PyObject *call_tensors(struct call *call, PyObject *unused)
{
    (void)unused;
    PyObject *tensors = PyDict_New();
    for (size_t i = 0; tensors && i < call->count; i++) {
        const struct operand *operand = &call->operands[i];
        const struct kiln_tensor *tensor = &operand->view.tensor;
        if (!operand->framework)
            continue;
        AUTO_OBJECT *item = Py_BuildValue("IN", dtype_word(tensor->dtype),
                                          numbers_to_tuple(tensor->shape, tensor->ndim));
        if (!item || PyDict_SetItem(tensors, operand->name, item) != 0)
            Py_CLEAR(tensors);
    }
    return tensors;
}
