#include "call.h"

#include <structmember.h>

static PyTypeObject *call_type;

/* ---- Reading one value ---- */

/* Returns how messages name an operand, as a new string. */
static PyObject *label_of(const struct call *call, const struct operand *operand)
{
    return operand->name ? PyUnicode_FromFormat("'%U'", operand->name)
                         : PyUnicode_FromFormat("argument %zd", operand - call->operands);
}

/* Turns a library's refusal to show a tensor into a kiln.Error. Returns false. */
static bool explain_refusal(const struct call *call, const struct operand *operand)
{
    if (!PyErr_ExceptionMatches(PyExc_BufferError) && !PyErr_ExceptionMatches(PyExc_RuntimeError) &&
        !PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    AUTO_OBJECT *type = NULL;
    AUTO_OBJECT *problem = NULL;
    AUTO_OBJECT *traceback = NULL;
    PyErr_Fetch(&type, &problem, &traceback);
    PyErr_NormalizeException(&type, &problem, &traceback);
    AUTO_OBJECT *label = label_of(call, operand);
    /* PyTorch may put a C++ backtrace after the first line. */
    AUTO_OBJECT *text = label ? PyObject_Str(problem) : NULL;
    AUTO_OBJECT *parts = text ? PyObject_CallMethod(text, "partition", "s", "\n") : NULL;
    return parts && raise_bad_spec("%U cannot be passed: %U", label, PyTuple_GetItem(parts, 0));
}

static bool take_current_stream(struct call *call, const struct framework *framework)
{
    AUTO_OBJECT *given = call->stream;
    AUTO_OBJECT *number = PyLong_FromLong(call->device_number);
    call->stream = call->device_type == KILN_DL_CPU || !number
                       ? Py_XNewRef(number)
                       : PyObject_CallFunctionObjArgs(framework->current_stream, number, NULL);
    if (!call->stream || given == Py_None)
        return call->stream != NULL;
    AUTO_OBJECT *checked =
        PyObject_CallMethod(framework->object, "check_stream", "OO", given, call->stream);
    return checked != NULL;
}

static bool read_tensor(struct call *call, struct operand *operand, struct kiln_arg *arg)
{
    const struct framework *framework = operand->framework;
    bool is_first = !call->first;
    bool is_in_order =
        framework->current_stream && (is_first || framework->object == call->framework);
    if (!view_tensor(&operand->view, framework, operand->value, is_in_order ? NULL : call->stream))
        return explain_refusal(call, operand);
    arg->kind = KILN_ARG_TENSOR;
    arg->as.tensor = &operand->view.tensor;
    if (!is_first)
        return true;
    struct kiln_dl_device device = operand->view.tensor.device;
    call->first = operand;
    call->framework = framework->object;
    call->device_type = device.type;
    call->device_number = device.type == KILN_DL_CPU ? 0 : device.id;
    return !is_in_order || take_current_stream(call, framework);
}

/* Reads a value of Python's own int, bool or float. Returns false for any other, with no error. */
static bool read_number(PyObject *value, struct kiln_arg *arg)
{
    if (PyFloat_CheckExact(value)) {
        arg->kind = KILN_ARG_REAL;
        arg->as.real = PyFloat_AsDouble(value);
        return true;
    }
    if (!PyLong_CheckExact(value) && !PyBool_Check(value))
        return false;
    int overflow = 0;
    arg->kind = KILN_ARG_INTEGER;
    arg->as.integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    return !overflow;
}

/* Python reduces any other value to a number, or to bytes and their type: see kiln/_values.py. */
static bool read_other(const struct call *call, struct operand *operand, struct kiln_arg *arg)
{
    struct view *view = &operand->view;
    AUTO_OBJECT *label = label_of(call, operand);
    PyObject *is_for_source = operand->name ? Py_False : Py_True;
    view->owner = label ? PyObject_CallFunctionObjArgs(hooks.plain_value, label, operand->value,
                                                       is_for_source, NULL)
                        : NULL;
    if (!view->owner || read_number(view->owner, arg))
        return view->owner != NULL;
    struct kiln_dtype *dtype = &view->tensor.dtype;
    Py_ssize_t size = 0;
    int code = 0;
    if (!PyArg_ParseTuple(view->owner, "y#i", &view->tensor.data, &size, &code))
        return false;
    if (code < 0) {
        *arg = (struct kiln_arg){NULL, KILN_ARG_BYTES, {.pointer = view->tensor.data}, size};
        return true;
    }
    *dtype = (struct kiln_dtype){(uint8_t)code, (uint8_t)(8 * size), 1};
    view->tensor.device.type = KILN_DL_CPU;
    *arg = (struct kiln_arg){NULL, KILN_ARG_SCALAR, {.tensor = &view->tensor}, 0};
    return true;
}

static bool add(struct call *call, PyObject *name, PyObject *value)
{
    struct operand *operand = &call->operands[call->count];
    struct kiln_arg *arg = &call->args[call->count++];
    *operand = (struct operand){.name = Py_XNewRef(name), .value = Py_NewRef(value)};
    *arg = (struct kiln_arg){.kind = KILN_ARG_POINTER};
    if (name && !(arg->name = PyUnicode_AsUTF8AndSize(name, NULL)))
        return false;
    if (value == Py_None || read_number(value, arg))
        return true;
    if (!framework_of(value, &operand->framework))
        return false;
    return operand->framework ? read_tensor(call, operand, arg) : read_other(call, operand, arg);
}

const struct kiln_tensor *call_add_made(struct call *call, const char *name, PyObject *tensor)
{
    size_t index = call->count;
    bool ok = add(call, NULL, tensor);
    call->args[index].name = name;
    return ok ? &call->operands[index].view.tensor : NULL;
}

const struct operand *call_find(const struct call *call, PyObject *name)
{
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    for (size_t i = 0; text && i < call->count; i++)
        if (call->operands[i].framework && strcmp(call->args[i].name, text) == 0)
            return &call->operands[i];
    return NULL;
}

/* ---- Reading a call ---- */

/* A family's values of None are left out, and a source's stand for null pointers. */
static bool add_all(struct call *call, PyObject *positional, PyObject *their_names,
                    PyObject *keywords)
{
    Py_ssize_t count = positional ? PyTuple_Size(positional) : 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *name = their_names ? PyTuple_GetItem(their_names, i) : NULL;
        PyObject *value = PyTuple_GetItem(positional, i);
        if (their_names && !name)
            return false;
        if (!(name && value == Py_None) && !add(call, name, value))
            return false;
    }
    PyObject *name = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t position = 0; keywords && PyDict_Next(keywords, &position, &name, &value);)
        if (value != Py_None && !add(call, name, value))
            return false;
    return true;
}

static bool check_torch_tensors(const struct call *call)
{
    AUTO_OBJECT *grad_mode = NULL;
    for (const struct operand *operand = call->operands; operand < call->operands + call->count;
         operand++) {
        if (!operand->framework || !operand->framework->is_grad_enabled)
            continue;
        if (!grad_mode && !(grad_mode = PyObject_CallNoArgs(operand->framework->is_grad_enabled)))
            return false;
        if (!check_torch_tensor(&operand->view, operand->value, grad_mode == Py_True))
            return explain_refusal(call, operand);
    }
    return true;
}

PyObject *call_new(PyObject *positional, PyObject *their_names, PyObject *keywords,
                   PyObject *stream)
{
    Py_ssize_t room = (positional ? PyTuple_Size(positional) : 0) +
                      (keywords ? PyDict_Size(keywords) + KILN_MAX_LAYOUTS : 0);
    AUTO_OBJECT *object = PyErr_Occurred() ? NULL : PyType_GenericAlloc(call_type, 0);
    struct call *call = (struct call *)object;
    if (!call)
        return NULL;
    call->operands = PyMem_Malloc((size_t)room * (sizeof *call->operands + sizeof *call->args));
    if (!call->operands)
        return PyErr_NoMemory();
    call->args = (struct kiln_arg *)(call->operands + room);
    call->stream = stream == Py_None ? Py_NewRef(Py_None) : PyNumber_Index(stream);
    bool ok = call->stream && add_all(call, positional, their_names, keywords) &&
              check_torch_tensors(call);
    return ok ? Py_NewRef(object) : NULL;
}

PyObject *call_read(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    if (count != 2)
        return PyErr_Format(PyExc_TypeError, "expected the values and a stream");
    return PyDict_Check(arguments[0]) ? call_new(NULL, NULL, arguments[0], arguments[1])
                                      : call_new(arguments[0], NULL, NULL, arguments[1]);
}

/* ---- The modes of the first tensor's library ---- */

PyObject *call_autocast(struct call *call, PyObject *unused)
{
    (void)unused;
    PyObject *is_autocasting = call->first ? call->first->framework->is_autocasting : NULL;
    AUTO_OBJECT *answer =
        is_autocasting ? PyObject_CallNoArgs(is_autocasting) : Py_NewRef(Py_False);
    if (answer != Py_True)
        return answer ? Py_NewRef(Py_None) : NULL;
    return PyObject_CallMethod(call->framework, "autocast_dtype", "i", call->device_type);
}

PyObject *call_is_traced(struct call *call, PyObject *unused)
{
    (void)unused;
    PyObject *probes = call->first ? call->first->framework->trace_probes : NULL;
    for (Py_ssize_t i = 0; probes && i < PyTuple_Size(probes); i++) {
        AUTO_OBJECT *answer = PyObject_CallNoArgs(PyTuple_GetItem(probes, i));
        if (!answer || PyObject_IsTrue(answer))
            return answer ? Py_NewRef(Py_True) : NULL;
    }
    Py_RETURN_FALSE;
}

/* ---- The Python type ---- */

static void call_free(struct call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        Py_XDECREF(call->operands[i].view.owner);
        Py_XDECREF(call->operands[i].name);
        Py_DECREF(call->operands[i].value);
    }
    Py_XDECREF(call->stream);
    PyMem_Free(call->operands);
    PyObject_Free(call);
    Py_DECREF(call_type);
}

static PyMethodDef methods[] = {
    {"autocast", METHOD(call_autocast), METH_NOARGS, NULL},
    {"is_traced", METHOD(call_is_traced), METH_NOARGS, NULL},
    {"key", METHOD(call_key), METH_FASTCALL, NULL},
    {"signature", METHOD(call_signature), METH_NOARGS, NULL},
    {"tensors", METHOD(call_tensors), METH_NOARGS, NULL},
    {"run", METHOD(call_run), METH_O, NULL},
    {"launch", METHOD(call_launch), METH_FASTCALL, NULL},
    {"verify", METHOD(call_verify), METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"framework", T_OBJECT, offsetof(struct call, framework), READONLY, NULL},
    {"device_type", T_INT, offsetof(struct call, device_type), READONLY, NULL},
    {"device_number", T_INT, offsetof(struct call, device_number), READONLY, NULL},
    {0},
};

bool call_init(PyObject *module)
{
    static PyType_Slot slots[] = {{Py_tp_dealloc, (void *)call_free},
                                  {Py_tp_methods, methods},
                                  {Py_tp_members, members},
                                  {0}};
    static PyType_Spec spec = {"kiln._call.Call", sizeof(struct call), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    call_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return call_type && PyModule_AddType(module, call_type) == 0;
}
