/* Conversions and data movement for a 16-bit float and its pair. A part of float16.h. */

namespace kiln_cuda
{
KILN_INLINE KILN_F16_NATIVE native(KILN_F16 a)
{
    return __builtin_bit_cast(KILN_F16_NATIVE, a);
}

KILN_INLINE KILN_F16 wrap(KILN_F16_NATIVE a)
{
    return __builtin_bit_cast(KILN_F16, a);
}
} // namespace kiln_cuda

#define KILN_FROM(mode, name, Number)                                            \
    KILN_F16_FUNCTION(KILN_F16, KILN_F16_NAME(__##name##2, _##mode), (Number x), \
                      wrap(narrow<Round::mode, KILN_F16_NATIVE>(x)))
#define KILN_TO(mode, name, Integer)                                              \
    KILN_F16_FUNCTION(Integer, KILN_F16_NAME(__, 2##name##_##mode), (KILN_F16 a), \
                      to_integer<Round::mode, Integer>(float(native(a))))
#define KILN_BOTH_WAYS(name, Integer)             \
    KILN_EACH_ROUNDING(KILN_FROM, name, Integer); \
    KILN_EACH_ROUNDING(KILN_TO, name, Integer)

KILN_EACH_ROUNDING(KILN_FROM, float, float);
KILN_BOTH_WAYS(short, short);
KILN_BOTH_WAYS(ushort, unsigned short);
KILN_BOTH_WAYS(int, int);
KILN_BOTH_WAYS(uint, unsigned);
KILN_BOTH_WAYS(ll, long long);
KILN_BOTH_WAYS(ull, unsigned long long);
KILN_TO(rz, char, signed char);
KILN_TO(rz, uchar, unsigned char);

#undef KILN_FROM
#undef KILN_TO
#undef KILN_BOTH_WAYS

#define KILN_SCALAR(before, after, parameters, ...) \
    KILN_F16_FUNCTION(KILN_F16, KILN_F16_NAME(before, after), parameters, __VA_ARGS__)
#define KILN_PAIR(before, after, parameters, low, high) \
    KILN_F16_FUNCTION(KILN_F16X2, KILN_F16_NAME(before, after), parameters, KILN_F16X2(low, high))
#define KILN_ROUND(x) wrap(KILN_F16_NATIVE(x))

KILN_SCALAR(__float2, , (float x), KILN_ROUND(x));
KILN_SCALAR(__double2, , (double x), KILN_ROUND(to_odd_float(x)));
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
KILN_F16_FUNCTION(float, KILN_F16_NAME(__, 2float), (KILN_F16 a), operand(native(a)));
KILN_F16_FUNCTION(float, __low2float, (KILN_F16X2 a), operand(native(a.x)));
KILN_F16_FUNCTION(float, __high2float, (KILN_F16X2 a), operand(native(a.y)));
KILN_F16_FUNCTION(float2, KILN_F16_NAME(__, 22float2), (KILN_F16X2 a),
                  make_float2(operand(native(a.x)), operand(native(a.y))));
KILN_F16_FUNCTION(short, KILN_F16_NAME(__, _as_short), (KILN_F16 a), bits_of(a));
KILN_F16_FUNCTION(unsigned short, KILN_F16_NAME(__, _as_ushort), (KILN_F16 a), bits_of(a));
