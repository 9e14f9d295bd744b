/* The part of float16.h that converts between float types, and packs and unpacks pairs. */

#define KILN_SCALAR(before, after, parameters, ...) \
    KILN_F16_FUNCTION(KILN_F16, KILN_F16_NAME(before, after), parameters, __VA_ARGS__)
#define KILN_PAIR(before, after, parameters, low, high) \
    KILN_F16_FUNCTION(KILN_F16X2, KILN_F16_NAME(before, after), parameters, KILN_F16X2(low, high))
#define KILN_ROUND(x) wrap(narrow<Round::rn, KILN_F16_NATIVE>(x))

KILN_SCALAR(__float2, , (float x), KILN_ROUND(x));
KILN_SCALAR(__double2, , (double x), KILN_ROUND(x));
KILN_SCALAR(__short_as_, , (short bits), from_bits<KILN_F16>(bits));
KILN_SCALAR(__ushort_as_, , (unsigned short bits), from_bits<KILN_F16>(bits));
KILN_SCALAR(__low2, , (KILN_F16X2 a), a.x);
KILN_SCALAR(__high2, , (KILN_F16X2 a), a.y);

KILN_PAIR(__float2, 2_rn, (float x), KILN_ROUND(x), KILN_ROUND(x));
KILN_PAIR(__floats2, 2_rn, (float x, float y), KILN_ROUND(x), KILN_ROUND(y));
KILN_PAIR(__float22, 2_rn, (float2 a), KILN_ROUND(a.x), KILN_ROUND(a.y));
KILN_PAIR(make_, 2, (KILN_F16 a, KILN_F16 b), a, b);
KILN_PAIR(__halves2, 2, (KILN_F16 a, KILN_F16 b), a, b);
KILN_PAIR(KILN_F16_NAME(__, 2), 2, (KILN_F16 a), a, a);
KILN_PAIR(__low2, 2, (KILN_F16X2 a), a.x, a.x);
KILN_PAIR(__high2, 2, (KILN_F16X2 a), a.y, a.y);
KILN_PAIR(__lows2, 2, (KILN_F16X2 a, KILN_F16X2 b), a.x, b.x);
KILN_PAIR(__highs2, 2, (KILN_F16X2 a, KILN_F16X2 b), a.y, b.y);

#undef KILN_SCALAR
#undef KILN_PAIR
#undef KILN_ROUND

KILN_F16_FUNCTION(KILN_F16X2, __lowhigh2highlow, (KILN_F16X2 a), KILN_F16X2(a.y, a.x));
KILN_F16_FUNCTION(float, KILN_F16_NAME(__, 2float), (KILN_F16 a), widened(native(a)));
KILN_F16_FUNCTION(float, __low2float, (KILN_F16X2 a), widened_pair<KILN_F16_NATIVE>(a).x);
KILN_F16_FUNCTION(float, __high2float, (KILN_F16X2 a), widened_pair<KILN_F16_NATIVE>(a).y);
KILN_F16_FUNCTION(float2, KILN_F16_NAME(__, 22float2), (KILN_F16X2 a),
                  widened_pair<KILN_F16_NATIVE>(a));
KILN_F16_FUNCTION(short, KILN_F16_NAME(__, _as_short), (KILN_F16 a), bits_of(a));
KILN_F16_FUNCTION(unsigned short, KILN_F16_NAME(__, _as_ushort), (KILN_F16 a), bits_of(a));
