#include "tools/kiln/run/npy.h"

#include "client/base/base.h"
#include "client/launch/plan/tensor.h"

#include <ctype.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_OFFSET = MAGIC_BYTES + 2, /* After the version. */
    HEADER_ALIGN = 64,
};

/* NumPy's letter for each DLPack type code. */
static const char kinds[] = {
    [KILN_DL_INT] = 'i', [KILN_DL_UINT] = 'u', [KILN_DL_FLOAT] = 'f', '\0'};

struct header {
    struct kiln_dtype dtype;
    bool big_endian;
    bool fortran_order;
    int64_t shape[KILN_MAX_AXES];
    int ndim;
};

struct array *array_new(struct kiln_dtype dtype, const int64_t *shape, int ndim)
{
    struct array *array = must_alloc(sizeof *array);
    array->count = 1;
    for (int axis = 0; axis < ndim; axis++) {
        array->shape[axis] = shape[axis];
        array->count *= (size_t)shape[axis];
    }
    void *data = must_alloc(array->count * (dtype.bits / 8) + 1);
    array->tensor =
        (struct kiln_tensor){data, {KILN_DL_CPU, 0}, ndim, dtype, .shape = array->shape};
    return array;
}

void array_free(struct array *array)
{
    if (array)
        free(array->tensor.data);
    free(array);
}

/* The header is the text of a Python dictionary. Returns where a key's value starts, or "". */
static const char *value_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static bool parse_dtype(const char *text, struct header *header, struct kiln_error *error)
{
    char order = 0;
    char kind = 0;
    char size = 0;
    char quote = 0;
    if (sscanf(text, "%*1['\"]%c%c%c%c", &order, &kind, &size, &quote) != 4 || quote != text[0] ||
        !strchr(kinds, kind) || !strchr("1248", size))
        return error_set(error, KILN_DTYPE_MISMATCH,
                         "its type is %.*s; expected integers or floats (save bf16 as float32)",
                         (int)strcspn(text, ",}"), text);
    header->dtype =
        (struct kiln_dtype){(uint8_t)(strchr(kinds, kind) - kinds), (uint8_t)(8 * (size - '0')), 1};
    header->big_endian = order == '>';
    return true;
}

static bool parse_shape(const char *text, struct header *header, struct kiln_error *error)
{
    const char *next = text[0] == '(' ? text + 1 : "";
    while (isdigit((unsigned char)*next) && header->ndim < (int)COUNT_OF(header->shape)) {
        char *end = NULL;
        header->shape[header->ndim++] = strtoll(next, &end, 10);
        next = end + strspn(end, "L, ");
    }
    if (isdigit((unsigned char)*next))
        return error_set(error, KILN_BAD_SPEC, "it has more than %d axes", KILN_MAX_AXES);
    int64_t count = 0;
    return tensor_count_elements("the array", header->shape, header->ndim, &count, error) &&
           (*next == ')' || error_set(error, KILN_BAD_SPEC, "its header is damaged"));
}

/* Returns the size of all that comes before the data, or 0. */
static size_t parse_header(const unsigned char *file, size_t size, struct header *header,
                           struct kiln_error *error)
{
    if (size < LENGTH_OFFSET + 4 || memcmp(file, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, KILN_BAD_SPEC, "it is not a .npy file; write it with numpy.save()");
    size_t start = LENGTH_OFFSET + (file[MAGIC_BYTES] == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t at = start; at > LENGTH_OFFSET; at--)
        length = length << 8 | file[at - 1];
    if (length > size - start)
        return error_set(error, KILN_BAD_SPEC, "it ends inside its header");
    AUTO_FREE char *text = must_copy_bytes(file + start, length);
    header->fortran_order = text_starts_with(value_of(text, "fortran_order"), "True");
    bool ok = parse_dtype(value_of(text, "descr"), header, error) &&
              parse_shape(value_of(text, "shape"), header, error);
    return ok ? start + length : 0;
}

/* Where Fortran's order keeps the element that has this index in C's. */
static size_t fortran_index(const struct header *header, size_t index)
{
    size_t place = 0;
    for (int axis = header->ndim - 1; axis >= 0; axis--) {
        size_t size = (size_t)header->shape[axis];
        place = place * size + index % size;
        index /= size;
    }
    return place;
}

static void copy_elements(const struct header *header, const unsigned char *data,
                          struct array *array)
{
    size_t size = header->dtype.bits / 8;
    unsigned char *to = array->tensor.data;
    if (!header->fortran_order && !header->big_endian) {
        memcpy(to, data, array->count * size);
        return;
    }
    for (size_t i = 0; i < array->count; i++) {
        const unsigned char *from =
            data + (header->fortran_order ? fortran_index(header, i) : i) * size;
        for (size_t byte = 0; byte < size; byte++)
            *to++ = from[header->big_endian ? size - 1 - byte : byte];
    }
}

static struct array *parse(const unsigned char *file, size_t size, struct kiln_error *error)
{
    struct header header = {0};
    size_t start = parse_header(file, size, &header, error);
    if (!start)
        return NULL;
    size_t expected = tensor_span_bytes(
        &(struct kiln_tensor){.ndim = header.ndim, .dtype = header.dtype, .shape = header.shape});
    if (size - start != expected) {
        error_set(error, KILN_BAD_SPEC, "it holds %zu bytes of data, and its shape %s needs %zu",
                  size - start, tensor_list_text(header.shape, header.ndim).text, expected);
        return NULL;
    }
    struct array *array = array_new(header.dtype, header.shape, header.ndim);
    copy_elements(&header, file + start, array);
    return array;
}

struct array *npy_read(const char *path, struct kiln_error *error)
{
    size_t size = 0;
    AUTO_FREE char *file = file_read(path, SIZE_MAX / 2, &size, error);
    if (!file && error->kind == KILN_IO_ERROR)
        error->kind = KILN_BAD_SPEC;
    struct array *array = file ? parse((const unsigned char *)file, size, error) : NULL;
    if (file && !array)
        error_prefix(error, "%s", path);
    return array;
}

bool npy_write(const char *path, const struct array *array, struct kiln_error *error)
{
    const struct kiln_tensor *tensor = &array->tensor;
    struct short_text list = tensor_list_text(array->shape, tensor->ndim);
    AUTO_FREE char *text =
        must_format("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%.*s%s), }",
                    kinds[tensor->dtype.code], tensor->dtype.bits / 8, (int)strlen(list.text) - 2,
                    list.text + 1, tensor->ndim == 1 ? "," : "");
    size_t start = (LENGTH_OFFSET + 2 + strlen(text) + HEADER_ALIGN) / HEADER_ALIGN * HEADER_ALIGN;
    int length = (int)start - LENGTH_OFFSET - 2;
    size_t data_size = tensor_span_bytes(tensor);
    AUTO_FREE char *file = must_alloc(start + data_size + 1);
    sprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, text);
    memcpy(file + start, tensor->data, data_size);
    return file_write(path, file, start + data_size, error);
}
