/* From the names and files on a command line to a call's arguments. */
#include "client/base/base.h"
#include "client/launch/expr/dtype.h"
#include "client/launch/plan/tensor.h"
#include "tools/kiln/run/operands.h"

#include <math.h>

static const struct dtype *const f32 = &dtypes[DTYPE_F32];
static const struct dtype *const bf16 = &dtypes[DTYPE_BF16];

bool arguments_find(const struct kiln_kernel *kernel, enum kiln_role role, const char *name,
                    struct kiln_parameter *parameter, struct kiln_error *error)
{
    const char *known[PLAN_MAX_TENSORS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; kiln_kernel_parameter(kernel, i, parameter); i++) {
        if (parameter->role != role)
            continue;
        if (text_equals(parameter->name, name))
            return true;
        known[count++] = parameter->name;
    }
    return fields_unknown(role == KILN_ROLE_INPUT ? "input" : "output", name, known, error);
}

/* A copy in the other of f32 and bf16, or NULL if a value would change. */
static struct array *convert(const struct array *array, const struct dtype *to,
                             struct kiln_error *error)
{
    const struct dtype *from = dtype_by_dlpack(array->tensor.dtype);
    struct array *copy = array_new(to->dlpack, array->shape, array->tensor.ndim);
    for (size_t i = 0; i < array->count; i++) {
        double value = from->load((char *)array->tensor.data + i * (size_t)from->size_bytes);
        char *place = (char *)copy->tensor.data + i * (size_t)to->size_bytes;
        to->store(place, value);
        if (to->load(place) != value && !isnan(value)) {
            error_set(error, KILN_DTYPE_MISMATCH,
                      "element %zu is %.9g, which is no bf16; round the array to bf16 first", i,
                      value);
            array_free(copy);
            return NULL;
        }
    }
    return copy;
}

static struct array *read_bf16(const char *path, struct kiln_error *error)
{
    struct array *stored = npy_read(path, error);
    struct array *array = NULL;
    if (stored && dtype_by_dlpack(stored->tensor.dtype) == f32)
        array = convert(stored, bf16, error);
    else if (stored)
        error_set(error, KILN_DTYPE_MISMATCH, "it is %s; expected bf16, saved as f32",
                  tensor_dtype_text(stored->tensor.dtype).text);
    array_free(stored);
    return array;
}

bool arguments_write(const char *path, const struct array *array, struct kiln_error *error)
{
    struct array *widened =
        dtype_by_dlpack(array->tensor.dtype) == bf16 ? convert(array, f32, error) : NULL;
    bool ok = npy_write(path, widened ? widened : array, error);
    array_free(widened);
    return ok;
}

void arguments_add_array(struct arguments *arguments, const char *name, struct array *array)
{
    arguments->arrays[arguments->count] = array;
    arguments->items[arguments->count++] = (struct kiln_arg)KILN_TENSOR(name, &array->tensor);
}

static bool add_input(struct arguments *arguments, const struct kiln_kernel *kernel,
                      const char *name, const char *path, struct kiln_error *error)
{
    struct kiln_parameter input;
    if (!arguments_find(kernel, KILN_ROLE_INPUT, name, &input, error))
        return false;
    struct array *array =
        (dtype_by_dlpack(input.dtype) == bf16 ? read_bf16 : npy_read)(path, error);
    if (!array)
        return error_prefix(error, "'%s'", name);
    arguments_add_array(arguments, name, array);
    return true;
}

static bool add_scalar(struct arguments *arguments, const char *name, const char *text,
                       struct kiln_error *error)
{
    int64_t integer = 0;
    char *end = NULL;
    double real = strtod(text, &end);
    if (*end)
        return error_set(error, KILN_BAD_SPEC, "'%s' is '%s'; expected a number", name, text);
    arguments->items[arguments->count++] = text_to_integer(text, &integer)
                                               ? (struct kiln_arg)KILN_INTEGER(name, integer)
                                               : (struct kiln_arg)KILN_REAL(name, real);
    return true;
}

bool arguments_read(struct arguments *arguments, const struct operands *operands,
                    const struct kiln_kernel *kernel, struct kiln_error *error)
{
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach (operands->scalars, name, text) {
        if (!add_scalar(arguments, name, json_string_value(text), error))
            return false;
    }
    json_object_foreach (operands->inputs, name, text) {
        if (!add_input(arguments, kernel, name, json_string_value(text), error))
            return false;
    }
    return true;
}

void arguments_clear(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        array_free(arguments->arrays[i]);
}
