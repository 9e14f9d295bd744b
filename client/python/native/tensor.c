#include "tensor.h"

/* ---- DLPack 1, as far as Kiln uses it ---- */

enum { DL_COMPLEX = 5, DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

struct dl_versioned_tensor {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    struct kiln_tensor tensor;
};

struct dl_exchange_api {
    uint32_t major, minor;
    void *earlier_api, *allocate, *export_managed, *import_managed;
    int (*read)(void *value, struct kiln_tensor *tensor);
};

/* ---- Frameworks ---- */

/* This maps each type that has been seen to the address of its struct framework, or to 0. */
static PyObject *frameworks;

bool tensor_init(void)
{
    frameworks = PyDict_New();
    return frameworks != NULL;
}

/* Returns a new reference to an attribute, or NULL if it is None or there has been an error. */
static PyObject *member(PyObject *object, const char *name)
{
    AUTO_OBJECT *value = PyErr_Occurred() ? NULL : PyObject_GetAttrString(object, name);
    return value == Py_None ? NULL : Py_XNewRef(value);
}

static struct framework *framework_new(PyObject *object)
{
    struct framework *framework = malloc(sizeof *framework);
    if (!framework)
        return (void *)PyErr_NoMemory();
    const char *name = "dlpack_exchange_api";
    AUTO_OBJECT *capsule = member(object, "exchange_api");
    const struct dl_exchange_api *api =
        PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
    *framework = (struct framework){
        .object = Py_NewRef(object),
        .dtypes = member(object, "dtypes"),
        .current_stream = member(object, "current_stream"),
        .export_in_order = member(object, "export_in_order"),
        .current_gpu = member(object, "current_gpu"),
        .empty_on_current_gpu = member(object, "empty_on_current_gpu"),
        .is_grad_enabled = member(object, "is_grad_enabled"),
        .is_autocasting = member(object, "is_autocasting"),
        .trace_probes = member(object, "trace_probes"),
        .mark_written = member(object, "mark_written"),
        .read = api && api->major == 1 ? api->read : NULL,
    };
    return framework;
}

bool framework_of(PyObject *value, const struct framework **framework)
{
    PyObject *type = (PyObject *)Py_TYPE(value);
    PyObject *known = PyDict_GetItem(frameworks, type);
    if (known) {
        *framework = PyLong_AsVoidPtr(known);
        return true;
    }
    AUTO_OBJECT *object = PyObject_CallFunctionObjArgs(hooks.framework_of_type, type, NULL);
    struct framework *made = object && object != Py_None ? framework_new(object) : NULL;
    AUTO_OBJECT *address = PyErr_Occurred() ? NULL : PyLong_FromVoidPtr(made);
    *framework = made;
    return address && PyDict_SetItem(frameworks, type, address) == 0;
}

/* ---- Views ---- */

/* The capsule is borrowed and not consumed, so its own destructor releases the tensor. */
static bool view_capsule(struct view *view)
{
    if (PyCapsule_IsValid(view->owner, "dltensor")) {
        view->tensor = *(struct kiln_tensor *)PyCapsule_GetPointer(view->owner, "dltensor");
        return true;
    }
    const struct dl_versioned_tensor *managed =
        PyCapsule_GetPointer(view->owner, "dltensor_versioned");
    if (!managed)
        return false;
    view->tensor = managed->tensor;
    view->is_read_only = managed->flags & (DL_READ_ONLY | DL_IS_COPIED);
    return true;
}

bool view_tensor(struct view *view, const struct framework *framework, PyObject *value,
                 PyObject *stream)
{
    if (framework->read)
        return framework->read(value, &view->tensor) == 0;
    view->owner =
        stream ? PyObject_CallMethodObjArgs(framework->object, names.export, value, stream, NULL)
               : PyObject_CallFunctionObjArgs(framework->export_in_order, value, NULL);
    return view->owner && view_capsule(view);
}

/* Takes over an answer of PyTorch's, and passes if that is False. */
static bool refuse_if(PyObject *answer, const char *problem)
{
    if (answer && answer != Py_False)
        PyErr_SetString(PyExc_BufferError, problem);
    Py_XDECREF(answer);
    return answer == Py_False;
}

bool check_torch_tensor(const struct view *view, PyObject *value, bool is_grad_enabled)
{
    if (is_grad_enabled &&
        !refuse_if(PyObject_GetAttr(value, names.requires_grad),
                   "it needs a gradient, which Kiln cannot give; use torch.no_grad()"))
        return false;
    if (view->tensor.dtype.code == DL_COMPLEX &&
        !refuse_if(PyObject_CallMethodObjArgs(value, names.is_conj, NULL),
                   "its memory holds other values; use resolve_conj()"))
        return false;
    return refuse_if(PyObject_CallMethodObjArgs(value, names.is_neg, NULL),
                     "its memory holds other values; use resolve_neg()");
}

PyObject *numbers_to_tuple(const int64_t *numbers, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}
