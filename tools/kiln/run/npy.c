#include "tools/kiln/run/npy.h"

#include "client/launch/plan/tensor.h"

#include <ctype.h>
#include <math.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_OFFSET = MAGIC_BYTES + 2, /* The header's length follows two bytes of version. */
    HEADER_ALIGN = 64,
};

/* These are NumPy's letters for DLPack's type codes. */
static const char kinds[] = {
    [KILN_DL_INT] = 'i', [KILN_DL_UINT] = 'u', [KILN_DL_FLOAT] = 'f', '\0'};

struct header {
    struct kiln_dtype dtype;
    bool big_endian;
    bool fortran_order;
    int64_t shape[KILN_MAX_AXES];
    int ndim;
};

struct kiln_tensor *npy_new(struct kiln_dtype dtype, const int64_t *shape, int ndim)
{
    struct kiln_tensor tensor = {NULL, {KILN_DL_CPU, 0}, ndim, dtype, .shape = shape};
    struct {
        struct kiln_tensor tensor;
        int64_t shape[KILN_MAX_AXES];
        max_align_t data[];
    } *array = must_alloc(sizeof *array + tensor_span_bytes(&tensor));
    tensor.shape = memcpy(array->shape, shape, (size_t)ndim * sizeof *shape);
    tensor.data = array->data;
    array->tensor = tensor;
    return &array->tensor;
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

/* Returns the offset of the data in the file, or 0 after an error. */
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

/* Converts an element's index in C's order of axes to its index in Fortran's. */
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

static void copy_elements(const struct header *header, const unsigned char *data, size_t data_size,
                          unsigned char *to)
{
    size_t size = header->dtype.bits / 8;
    if (!header->fortran_order && !header->big_endian) {
        memcpy(to, data, data_size);
        return;
    }
    for (size_t i = 0; i < data_size / size; i++) {
        const unsigned char *from =
            data + (header->fortran_order ? fortran_index(header, i) : i) * size;
        for (size_t byte = 0; byte < size; byte++)
            *to++ = from[header->big_endian ? size - 1 - byte : byte];
    }
}

static struct kiln_tensor *parse(const unsigned char *file, size_t size, struct kiln_error *error)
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
    struct kiln_tensor *tensor = npy_new(header.dtype, header.shape, header.ndim);
    copy_elements(&header, file + start, expected, tensor->data);
    return tensor;
}

struct kiln_tensor *npy_read(const char *path, struct kiln_error *error)
{
    size_t size = 0;
    AUTO_FREE char *file = file_read(path, SIZE_MAX / 2, &size, error);
    if (!file && error->kind == KILN_IO_ERROR)
        error->kind = KILN_BAD_SPEC;
    struct kiln_tensor *tensor = file ? parse((const unsigned char *)file, size, error) : NULL;
    if (file && !tensor)
        error_prefix(error, "%s", path);
    return tensor;
}

/* Copies a tensor from f32 to bf16 or back. Returns NULL if that would change a value. */
static struct kiln_tensor *convert(const struct kiln_tensor *tensor, const struct dtype *to,
                                   struct kiln_error *error)
{
    const struct dtype *from = dtype_by_dlpack(tensor->dtype);
    struct kiln_tensor *copy = npy_new(to->dlpack, tensor->shape, tensor->ndim);
    size_t count = tensor_span_bytes(copy) / (size_t)to->size_bytes;
    for (size_t i = 0; i < count; i++) {
        double value = dtype_load(from, tensor->data, i);
        dtype_store(to, copy->data, i, value);
        if (dtype_load(to, copy->data, i) != value && !isnan(value)) {
            error_set(error, KILN_DTYPE_MISMATCH,
                      "element %zu is %.9g, which is no bf16; round the array to bf16 first", i,
                      value);
            free(copy);
            return NULL;
        }
    }
    return copy;
}

struct kiln_tensor *npy_read_bf16(const char *path, struct kiln_error *error)
{
    AUTO_FREE struct kiln_tensor *stored = npy_read(path, error);
    if (stored && dtype_by_dlpack(stored->dtype) == &dtypes[DTYPE_F32])
        return convert(stored, &dtypes[DTYPE_BF16], error);
    if (stored)
        error_set(error, KILN_DTYPE_MISMATCH, "it is %s; expected bf16, saved as f32",
                  tensor_dtype_text(stored->dtype).text);
    return NULL;
}

bool npy_write(const char *path, const struct kiln_tensor *tensor, struct kiln_error *error)
{
    if (tensor->dtype.code == KILN_DL_BFLOAT) {
        AUTO_FREE struct kiln_tensor *widened = convert(tensor, &dtypes[DTYPE_F32], error);
        return widened && npy_write(path, widened, error);
    }
    struct short_text list = tensor_list_text(tensor->shape, tensor->ndim);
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
