#include "client/launch/run/number.h"

#include <math.h>

/* Every host of these GPUs is little-endian, so a narrow value is the start of a wide one. */
union element {
    uint64_t bits;
    double f64;
    float f32;
    uint16_t half;
};

static bool is_float(struct kiln_dtype dtype)
{
    if (dtype.code == KILN_DL_BFLOAT)
        return dtype.bits == 16;
    return dtype.code == KILN_DL_FLOAT &&
           (dtype.bits == 16 || dtype.bits == 32 || dtype.bits == 64);
}

static const struct dtype *half_dtype(struct kiln_dtype dtype)
{
    return &dtypes[dtype.code == KILN_DL_BFLOAT ? DTYPE_BF16 : DTYPE_F16];
}

static double decode_float(struct kiln_dtype dtype, union element element)
{
    if (dtype.bits == 16)
        return dtype_load(half_dtype(dtype), &element.half, 0);
    return dtype.bits == 32 ? element.f32 : element.f64;
}

static union element encode_float(struct kiln_dtype dtype, double real)
{
    union element element = {.f64 = real};
    if (dtype.bits == 32)
        element.f32 = (float)real;
    else if (dtype.bits == 16)
        dtype_store(half_dtype(dtype), &element.half, 0, real);
    return element;
}

bool number_load(struct kiln_dtype dtype, const void *element, struct number *number)
{
    bool is_whole_bytes = dtype.bits >= 8 && dtype.bits <= 64 && powerof2(dtype.bits);
    if (dtype.lanes != 1 || !is_whole_bytes || !(is_float(dtype) || dtype_is_integer(dtype)))
        return false;
    union element loaded = {0};
    memcpy(&loaded, element, dtype.bits / 8);
    uint64_t sign = UINT64_C(1) << (dtype.bits - 1);
    if (is_float(dtype))
        *number = (struct number){NUMBER_REAL, .real = decode_float(dtype, loaded)};
    else if (dtype.code == KILN_DL_INT)
        *number = (struct number){NUMBER_SIGNED, .bits = (loaded.bits ^ sign) - sign};
    else
        *number = (struct number){NUMBER_UNSIGNED, .bits = loaded.bits};
    return true;
}

__attribute__((cold)) static bool refuse(const struct function_param *param, struct number number,
                                         const char *why, struct kiln_error *error)
{
    struct short_text given = short_text_format("%" PRIu64, number.bits);
    if (number.kind == NUMBER_SIGNED)
        given = short_text_format("%" PRId64, number.integer);
    else if (number.kind == NUMBER_REAL)
        given = short_text_format("%.15g", number.real);
    if (number.kind == NUMBER_REAL && strtod(given.text, NULL) != number.real)
        given = short_text_format("%.17g", number.real);
    return error_set(error, KILN_BAD_SPEC, "the kernel takes %s, and %s %s", param_text(param).text,
                     given.text, why);
}

/* Turns a real into the integer of the same value. Returns false if 64 bits have none. */
static bool make_integer(double real, struct number *integer)
{
    if (real >= -0x1p63 && real < 0x1p63)
        *integer = (struct number){NUMBER_SIGNED, .integer = (int64_t)real};
    else if (real >= 0x1p63 && real < 0x1p64)
        *integer = (struct number){NUMBER_UNSIGNED, .bits = (uint64_t)real};
    else
        return false;
    return real == trunc(real);
}

static bool is_negative(struct number integer)
{
    return integer.kind == NUMBER_SIGNED && integer.integer < 0;
}

static bool is_in_range(struct kiln_dtype dtype, struct number integer)
{
    uint64_t largest = dtype.code == KILN_DL_BOOL ? 1 : UINT64_MAX >> (64 - dtype.bits);
    if (dtype.code != KILN_DL_INT)
        return !is_negative(integer) && integer.bits <= largest;
    return (is_negative(integer) ? ~integer.bits : integer.bits) <= largest / 2;
}

static bool pack_as_integer(const struct function_param *param, struct number number, void *place,
                            struct kiln_error *error)
{
    struct number integer = number;
    if (number.kind == NUMBER_REAL && number.real != trunc(number.real))
        return refuse(param, number, "is not a whole number", error);
    if ((number.kind == NUMBER_REAL && !make_integer(number.real, &integer)) ||
        !is_in_range(param->dtype, integer))
        return refuse(param, number, "is out of its range", error);
    memcpy(place, &integer.bits, param->size);
    return true;
}

static bool pack_as_float(const struct function_param *param, struct number number, void *place,
                          struct kiln_error *error)
{
    double real = number.real;
    if (number.kind != NUMBER_REAL)
        real = is_negative(number) ? (double)number.integer : (double)number.bits;
    union element element = encode_float(param->dtype, real);
    double stored = decode_float(param->dtype, element);
    if (isinf(stored) && !isinf(real))
        return refuse(param, number, "is out of its range", error);
    struct number again = {0};
    if (number.kind != NUMBER_REAL && (!make_integer(stored, &again) || again.bits != number.bits))
        return refuse(param, number, "would be rounded; pass it as a real to allow that", error);
    memcpy(place, &element, param->size);
    return true;
}

/* In an entry of Kiln 1.0.0, a number keeps its kind and takes the parameter's size. Either
 * reading of an integer's sign may then be the right one. */
static struct kiln_dtype assume_dtype(size_t size, struct number number)
{
    uint8_t code = is_negative(number) ? KILN_DL_INT : KILN_DL_UINT;
    if (number.kind == NUMBER_REAL)
        code = KILN_DL_FLOAT;
    bool has_such_type = powerof2(size) && size <= 8 && size >= (code == KILN_DL_FLOAT ? 4 : 1);
    return has_such_type ? (struct kiln_dtype){code, (uint8_t)(8 * size), 1}
                         : (struct kiln_dtype){0};
}

bool number_pack(const struct function_param *param, struct number number, void *place,
                 struct kiln_error *error)
{
    struct function_param typed = *param;
    if (!param->type)
        typed.dtype = assume_dtype(param->size, number);
    if (param->kind != PARAM_POINTER && typed.dtype.lanes == 1) {
        if (is_float(typed.dtype))
            return pack_as_float(&typed, number, place, error);
        if (dtype_is_integer(typed.dtype))
            return pack_as_integer(&typed, number, place, error);
    }
    if (param->kind != PARAM_POINTER && param_is_unknown(param))
        return error_set(error, KILN_BAD_SPEC,
                         "its type is unknown, so a number cannot be converted to it; pass a typed "
                         "scalar of %zu bytes, or the bytes",
                         param->size);
    return error_set(error, KILN_BAD_SPEC, "the kernel takes %s, not a number%s",
                     param_text(param).text,
                     param->kind == PARAM_POINTER ? "" : "; pass its bytes");
}
