#include "client/launch/expr/dtype.h"

#include "client/base/base.h"

#include <math.h>

const struct dtype dtypes[DTYPE_COUNT] = {
    [DTYPE_F32] = {"f32", {KILN_DL_FLOAT, 32, 1}, 4},
    [DTYPE_F16] = {"f16", {KILN_DL_FLOAT, 16, 1}, 2},
    [DTYPE_BF16] = {"bf16", {KILN_DL_BFLOAT, 16, 1}, 2},
    [DTYPE_I32] = {"i32", {KILN_DL_INT, 32, 1}, 4},
    [DTYPE_I64] = {"i64", {KILN_DL_INT, 64, 1}, 8},
    [DTYPE_U8] = {"u8", {KILN_DL_UINT, 8, 1}, 1},
};

const struct dtype *dtype_by_name(const char *name)
{
    for (size_t i = 0; i < DTYPE_COUNT; i++)
        if (text_equals(dtypes[i].name, name))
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

/* f16 and bf16 differ only in how they divide 15 bits between exponent and fraction. */
enum { F16_FRACTION_BITS = 10, BF16_FRACTION_BITS = 7, SIGN_BIT = 0x8000 };

static double decode_half(uint16_t bits, int fraction_bits)
{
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

static uint16_t encode_half(double value, int fraction_bits)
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
    return (uint16_t)(signbit(value) ? bits | SIGN_BIT : bits);
}

double dtype_load(const struct dtype *dtype, const void *array, size_t index)
{
    if (dtype == &dtypes[DTYPE_F32])
        return ((const float *)array)[index];
    if (dtype == &dtypes[DTYPE_F16])
        return decode_half(((const uint16_t *)array)[index], F16_FRACTION_BITS);
    if (dtype == &dtypes[DTYPE_BF16])
        return decode_half(((const uint16_t *)array)[index], BF16_FRACTION_BITS);
    if (dtype == &dtypes[DTYPE_I32])
        return ((const int32_t *)array)[index];
    if (dtype == &dtypes[DTYPE_I64])
        return (double)((const int64_t *)array)[index];
    return ((const uint8_t *)array)[index];
}

void dtype_store(const struct dtype *dtype, void *array, size_t index, double value)
{
    if (dtype == &dtypes[DTYPE_F32])
        ((float *)array)[index] = (float)value;
    else if (dtype == &dtypes[DTYPE_F16])
        ((uint16_t *)array)[index] = encode_half(value, F16_FRACTION_BITS);
    else if (dtype == &dtypes[DTYPE_BF16])
        ((uint16_t *)array)[index] = encode_half(value, BF16_FRACTION_BITS);
    else if (dtype == &dtypes[DTYPE_I32])
        ((int32_t *)array)[index] = (int32_t)rint(value);
    else if (dtype == &dtypes[DTYPE_I64])
        ((int64_t *)array)[index] = (int64_t)rint(value);
    else
        ((uint8_t *)array)[index] = (uint8_t)rint(value);
}
