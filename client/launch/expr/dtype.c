#include "client/launch/expr/dtype.h"

#include <math.h>
#include <string.h>

#define NATIVE_ACCESSORS(name, type, round)               \
    static double load_##name(const void *element)        \
    {                                                     \
        type stored;                                      \
        memcpy(&stored, element, sizeof stored);          \
        return (double)stored;                            \
    }                                                     \
    static void store_##name(void *element, double value) \
    {                                                     \
        type stored = (type)round(value);                 \
        memcpy(element, &stored, sizeof stored);          \
    }

NATIVE_ACCESSORS(f32, float, +)
NATIVE_ACCESSORS(i32, int32_t, rint)
NATIVE_ACCESSORS(i64, int64_t, rint)
NATIVE_ACCESSORS(u8, uint8_t, rint)

/* f16 and bf16 differ only in how they divide 15 bits between exponent and fraction. */
enum { F16_FRACTION_BITS = 10, BF16_FRACTION_BITS = 7, SIGN_BIT = 0x8000 };

static double load_half(const void *element, int fraction_bits)
{
    uint16_t bits;
    memcpy(&bits, element, sizeof bits);
    int one = 1 << fraction_bits;
    int top = (SIGN_BIT - 1) >> fraction_bits;
    int exponent = (bits >> fraction_bits) & top;
    int fraction = bits & (one - 1);
    int scale = (exponent ? exponent : 1) - top / 2 - fraction_bits;
    double magnitude = ldexp(exponent ? one + fraction : fraction, scale);
    if (exponent == top)
        magnitude = fraction ? NAN : INFINITY;
    return bits & SIGN_BIT ? -magnitude : magnitude;
}

static void store_half(void *element, double value, int fraction_bits)
{
    int top = (SIGN_BIT - 1) >> fraction_bits;
    int infinity = top << fraction_bits;
    int bits = isnan(value) ? SIGN_BIT - 1 : infinity;
    if (isfinite(value)) {
        int lowest = 1 - top / 2;
        int exponent = (int)fmax(logb(value), lowest);
        /* A significand that rounds up to 2 carries into the exponent, as it should. */
        int significand = (int)rint(ldexp(fabs(value), fraction_bits - exponent));
        bits = (int)fmin(((exponent - lowest) << fraction_bits) + significand, infinity);
    }
    uint16_t stored = (uint16_t)(signbit(value) ? bits | SIGN_BIT : bits);
    memcpy(element, &stored, sizeof stored);
}

static double load_f16(const void *element)
{
    return load_half(element, F16_FRACTION_BITS);
}

static double load_bf16(const void *element)
{
    return load_half(element, BF16_FRACTION_BITS);
}

static void store_f16(void *element, double value)
{
    store_half(element, value, F16_FRACTION_BITS);
}

static void store_bf16(void *element, double value)
{
    store_half(element, value, BF16_FRACTION_BITS);
}

const struct dtype dtypes[DTYPE_COUNT] = {
    [DTYPE_F32] = {"f32", {KILN_DL_FLOAT, 32, 1}, 4, load_f32, store_f32},
    [DTYPE_F16] = {"f16", {KILN_DL_FLOAT, 16, 1}, 2, load_f16, store_f16},
    [DTYPE_BF16] = {"bf16", {KILN_DL_BFLOAT, 16, 1}, 2, load_bf16, store_bf16},
    [DTYPE_I32] = {"i32", {KILN_DL_INT, 32, 1}, 4, load_i32, store_i32},
    [DTYPE_I64] = {"i64", {KILN_DL_INT, 64, 1}, 8, load_i64, store_i64},
    [DTYPE_U8] = {"u8", {KILN_DL_UINT, 8, 1}, 1, load_u8, store_u8},
};

const struct dtype *dtype_by_code(int64_t code)
{
    return code >= 0 && code < DTYPE_COUNT ? &dtypes[code] : NULL;
}

const struct dtype *dtype_by_name(const char *name)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++)
        if (strcmp(dtypes[i].name, name) == 0)
            return &dtypes[i];
    return NULL;
}

const struct dtype *dtype_by_dlpack(struct kiln_dtype dlpack)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++)
        if (memcmp(&dtypes[i].dlpack, &dlpack, sizeof dlpack) == 0)
            return &dtypes[i];
    return NULL;
}
