/*
 * The functions of a 16-bit float that HIP has too, but gets wrong: conversions with a named
 * rounding, saturating arithmetic and comparisons. float16.h includes this file for Kiln's own
 * types, and hip_float16.h for HIP's. Each first defines the format's macros, and KILN_F16_DECLARE,
 * which starts a function.
 */
#include <kiln/compat/bfloat16_factors.h>

#define KILN_EXACT(Result, name, parameters, ...) \
    KILN_F16_DECLARE Result name parameters       \
    {                                             \
        using namespace kiln_cuda;                \
        return __VA_ARGS__;                       \
    }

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

KILN_INLINE Packed<KILN_F16_NATIVE> native(const KILN_F16X2 &a)
{
    return copy_bytes<Packed<KILN_F16_NATIVE>>(a);
}

KILN_INLINE KILN_F16X2 wrap(Packed<KILN_F16_NATIVE> a)
{
    return copy_bytes<KILN_F16X2>(a);
}
} // namespace kiln_cuda

#define KILN_FROM(mode, name, Number)                                     \
    KILN_EXACT(KILN_F16, KILN_F16_NAME(__##name##2, _##mode), (Number x), \
               wrap(narrow<Round::mode, KILN_F16_NATIVE>(x)))
#define KILN_TO(mode, name, Integer)                                       \
    KILN_EXACT(Integer, KILN_F16_NAME(__, 2##name##_##mode), (KILN_F16 a), \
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

#define KILN_SATURATING(Type, name, second)  \
    KILN_EXACT(Type, name, (Type a, Type b), \
               wrap(clamp_to_unit(fusable_sum(native(a), second(native(b))))))
#define KILN_ALL_SATURATING(Type, two)                                 \
    KILN_SATURATING(Type, __hadd##two##_sat, );                        \
    KILN_SATURATING(Type, __hsub##two##_sat, negated);                 \
    KILN_EXACT(Type, __hmul##two##_sat, (Type a, Type b),              \
               KILN_OF_FACTORS(clamp_to_unit(unfused_product(x, y)))); \
    KILN_EXACT(Type, __hfma##two##_sat, (Type a, Type b, Type c),      \
               KILN_OF_FACTORS(clamp_to_unit(fused(x, y, native(c)))))

KILN_ALL_SATURATING(KILN_F16, );
KILN_ALL_SATURATING(KILN_F16X2, 2);

/*
 * `test` is an expression of the floats x and y. The bodies below make few calls, because each call
 * costs a search among many overloads in every compile that has no precompiled header.
 */
#define KILN_HOLDS(test, a, b)                            \
    ({                                                    \
        float x = __builtin_bit_cast(KILN_F16_NATIVE, a), \
              y = __builtin_bit_cast(KILN_F16_NATIVE, b); \
        test;                                             \
    })
#define KILN_RELATION(name, test)                                                                \
    KILN_EXACT(bool, __h##name, (KILN_F16 a, KILN_F16 b), KILN_HOLDS(test, a, b));               \
    KILN_EXACT(bool, __hb##name##2, (KILN_F16X2 a, KILN_F16X2 b),                                \
               KILN_HOLDS(test, a.x, b.x) && KILN_HOLDS(test, a.y, b.y));                        \
    KILN_EXACT(unsigned, __h##name##2_mask, (KILN_F16X2 a, KILN_F16X2 b),                        \
               KILN_HOLDS(test, a.x, b.x) * 0xffffu | KILN_HOLDS(test, a.y, b.y) * 0xffff0000u); \
    KILN_EXACT(KILN_F16X2, __h##name##2, (KILN_F16X2 a, KILN_F16X2 b),                           \
               (pair_of_truths<KILN_F16X2, KILN_F16_NATIVE>)(KILN_HOLDS(test, a.x, b.x),         \
                                                             KILN_HOLDS(test, a.y, b.y)))
/* With a NaN, the plain form is false and the one that ends in u is true. */
#define KILN_RELATIONS(name, test) \
    KILN_RELATION(name, test);     \
    KILN_RELATION(name##u, test || x != x || y != y)

KILN_RELATIONS(eq, x == y);
KILN_RELATIONS(ne, __builtin_islessgreater(x, y));
KILN_RELATIONS(lt, x < y);
KILN_RELATIONS(le, x <= y);
KILN_RELATIONS(gt, x > y);
KILN_RELATIONS(ge, x >= y);

KILN_EXACT(bool, __hisnan, (KILN_F16 a), native(a) != native(a));
KILN_EXACT(int, __hisinf, (KILN_F16 a), __builtin_isinf_sign(float(native(a))));
KILN_EXACT(KILN_F16X2, __hisnan2, (KILN_F16X2 a),
           (pair_of_truths<KILN_F16X2, KILN_F16_NATIVE>)(__hisnan(a.x), __hisnan(a.y)));

#undef KILN_EXACT
#undef KILN_SATURATING
#undef KILN_ALL_SATURATING
#undef KILN_HOLDS
#undef KILN_RELATION
#undef KILN_RELATIONS
#undef KILN_F16_DECLARE
