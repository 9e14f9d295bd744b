#include "client/launch/run/param.h"

/* DLPack's codes for the formats of 8 bits that the vendors have types for. */
enum { DL_E4M3 = 10, DL_E4M3_FNUZ = 11, DL_E5M2 = 12, DL_E5M2_FNUZ = 13 };

/* No load from a GPU's memory needs more alignment than this. */
enum { WIDEST_LOAD_BYTES = 16 };

static const struct element {
    const char *name;
    uint8_t code;
    uint8_t bits;
} elements[] = {
    {"bool", KILN_DL_BOOL, 8},
    {"i8", KILN_DL_INT, 8},
    {"u8", KILN_DL_UINT, 8},
    {"char", KILN_DL_UINT, 8},
    {"i16", KILN_DL_INT, 16},
    {"u16", KILN_DL_UINT, 16},
    {"i32", KILN_DL_INT, 32},
    {"u32", KILN_DL_UINT, 32},
    {"i64", KILN_DL_INT, 64},
    {"u64", KILN_DL_UINT, 64},
    {"f16", KILN_DL_FLOAT, 16},
    {"bf16", KILN_DL_BFLOAT, 16},
    {"f32", KILN_DL_FLOAT, 32},
    {"f64", KILN_DL_FLOAT, 64},
    {"f8e4m3", DL_E4M3, 8},
    {"f8e5m2", DL_E5M2, 8},
    {"f8e4m3fnuz", DL_E4M3_FNUZ, 8},
    {"f8e5m2fnuz", DL_E5M2_FNUZ, 8},
    {"complex64", KILN_DL_COMPLEX, 64},
    {"complex128", KILN_DL_COMPLEX, 128},
    {"pointer", KILN_DL_UINT, 64},
};

/* Reads a name such as "f32" or "f32x4". Any other gives all zeros. */
static struct kiln_dtype read_dtype(const char *type)
{
    for (size_t i = 0; type && i < COUNT_OF(elements); i++) {
        const char *rest = text_after(type, elements[i].name);
        int64_t lanes = 1;
        if (rest && (!*rest || (*rest == 'x' && text_to_integer(rest + 1, &lanes))))
            return (struct kiln_dtype){elements[i].code, elements[i].bits, (uint16_t)lanes};
    }
    return (struct kiln_dtype){0};
}

static size_t find_alignment(struct kiln_dtype dtype)
{
    size_t lanes = powerof2(dtype.lanes) ? dtype.lanes : 1;
    return MAX(MIN(lanes * dtype.bits / 8, WIDEST_LOAD_BYTES), 1);
}

struct function_param param_read(const json_t *arg)
{
    const char *kind = json_get_string(arg, "kind");
    struct function_param param = {
        .offset = (size_t)json_get_integer(arg, "offset"),
        .size = (size_t)json_get_integer(arg, "size"),
        .type = json_get_string(arg, "type"),
    };
    if (kind)
        param.kind = text_equals(kind, "pointer") ? PARAM_POINTER : PARAM_VALUE;
    param.dtype = read_dtype(param.type);
    /* Packing trusts a number's type for how many bytes to write. */
    if (param_is_number(&param) && param.dtype.bits != 8 * param.size)
        param.dtype = (struct kiln_dtype){0};
    param.alignment = find_alignment(param.dtype);
    return param;
}

/* Kernels copy data of any type through pointers to char, uint8_t, uint4 or int4. A pointer to
 * int8_t is meant for numbers. */
static bool stands_for_any_data(struct kiln_dtype pointee)
{
    bool is_integer = pointee.code == KILN_DL_INT || pointee.code == KILN_DL_UINT;
    return pointee.bits == 0 || (pointee.code == KILN_DL_UINT && pointee.bits == 8) ||
           (is_integer && pointee.bits == 32 && pointee.lanes == 4);
}

bool param_may_point_to(const struct function_param *param, struct kiln_dtype dtype)
{
    struct kiln_dtype pointee = param->dtype;
    if ((dtype.code == pointee.code && dtype.bits == pointee.bits) || stands_for_any_data(pointee))
        return true;
    if (dtype.code == KILN_DL_COMPLEX)
        return pointee.code == KILN_DL_FLOAT && dtype.bits == 2 * pointee.bits &&
               pointee.lanes % 2 == 0;
    if (dtype.bits != pointee.bits)
        return false;
    /* Many kernels hold the bits of a 16-bit float in a uint16_t, and fp8 is often kept as bytes.
     */
    if (pointee.code == KILN_DL_UINT && pointee.bits == 16)
        return true;
    return dtype_is_integer(dtype) &&
           (dtype_is_integer(pointee) || (pointee.bits == 8 && dtype.code != KILN_DL_BOOL));
}

struct short_text param_text(const struct function_param *param)
{
    bool is_struct = text_equals(param->type, "other");
    bool has_name = param->type && !is_struct && !param_is_unknown(param);
    if (param->kind == PARAM_POINTER)
        return has_name ? short_text_format("a pointer to %s", param->type)
                        : short_text_format("a pointer");
    if (has_name)
        return short_text_format("%s", param->type);
    return short_text_format("a %s of %zu bytes", is_struct ? "struct" : "value", param->size);
}

struct short_text param_dtype_text(struct kiln_dtype dtype)
{
    for (size_t i = 0; dtype.lanes == 1 && i < COUNT_OF(elements); i++) {
        if (elements[i].code == dtype.code && elements[i].bits == dtype.bits)
            return short_text_format("%s", elements[i].name);
    }
    return tensor_dtype_text(dtype);
}
