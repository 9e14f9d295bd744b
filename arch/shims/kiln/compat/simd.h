/*
 * Integer intrinsics that HIP lacks: SIMD within a word, dot products, and three-way min and max.
 */
#ifndef KILN_COMPAT_SIMD_H
#define KILN_COMPAT_SIMD_H

#include <kiln/compat/integers.h>

namespace kiln_cuda
{

/* Returns field `index` of a word, sign-extended if Field is signed. */
template <class Field> KILN_INLINE long long field(unsigned word, int index)
{
    return Field(word >> (8 * sizeof(Field) * index));
}

/* Applies `operation` to each field of a, b and c, and packs the truncated results in a word. */
template <class Field, class Operation>
KILN_INLINE unsigned each_field(Operation operation, unsigned a, unsigned b = 0, unsigned c = 0)
{
    unsigned word = 0;
#pragma unroll
    for (int i = 0; i < int(4 / sizeof(Field)); i++) {
        Bits<Field> result = operation(field<Field>(a, i), field<Field>(b, i), field<Field>(c, i));
        word |= unsigned(result) << (8 * sizeof(Field) * i);
    }
    return word;
}

template <class Field> KILN_INLINE int clamp_to(int x)
{
    return lesser<int>(greater<int>(x, Limits<Field>::lowest), Limits<Field>::highest);
}

template <class Field> KILN_INLINE unsigned sum_of_distances(unsigned a, unsigned b)
{
    unsigned sum = 0;
    for (int i = 0; i < int(4 / sizeof(Field)); i++)
        sum += __builtin_llabs(field<Field>(a, i) - field<Field>(b, i));
    return sum;
}

/* Returns c plus the dot product of a's fields with b's bytes, starting at byte `first`. */
template <class Field, class Byte>
KILN_INLINE unsigned dot(unsigned a, unsigned b, unsigned c, int first = 0)
{
    for (int i = 0; i < int(4 / sizeof(Field)); i++)
        c += unsigned(field<Field>(a, i) * field<Byte>(b, first + i));
    return c;
}

} // namespace kiln_cuda

/* `result` is an expression of one Field of each argument: x, y and z, as many as there are. */
#define KILN_FIELDWISE(Word, name, Type, result, parameters, ...)                             \
    KILN_SUPPLY Word name parameters                                                          \
    {                                                                                         \
        using namespace kiln_cuda;                                                            \
        using Field = Type;                                                                   \
        using Wide = decltype(+Field());                                                      \
        return each_field<Field>([](Wide x, Wide y, Wide z) { return result; }, __VA_ARGS__); \
    }
#define KILN_UNARY(name, result)                                       \
    KILN_FIELDWISE(unsigned, name##2, short, result, (unsigned a), a); \
    KILN_FIELDWISE(unsigned, name##4, signed char, result, (unsigned a), a)
#define KILN_BINARY(name, sign, result)                                                    \
    KILN_FIELDWISE(unsigned, name##2, sign short, result, (unsigned a, unsigned b), a, b); \
    KILN_FIELDWISE(unsigned, name##4, sign char, result, (unsigned a, unsigned b), a, b)
#define KILN_BOTH_SIGNS(name, result)     \
    KILN_BINARY(name##s, signed, result); \
    KILN_BINARY(name##u, unsigned, result)
#define KILN_COMPARE(name, relation)                   \
    KILN_BOTH_SIGNS(__vcmp##name, -int(x relation y)); \
    KILN_BOTH_SIGNS(__vset##name, x relation y)

KILN_UNARY(__vabs, __builtin_abs(x));
KILN_UNARY(__vabsss, clamp_to<Field>(__builtin_abs(x)));
KILN_UNARY(__vneg, -x);
KILN_UNARY(__vnegss, clamp_to<Field>(-x));
KILN_BINARY(__vadd, unsigned, x + y);
KILN_BINARY(__vaddss, signed, clamp_to<Field>(x + y));
KILN_BINARY(__vaddus, unsigned, clamp_to<Field>(x + y));
KILN_BINARY(__vsub, unsigned, x - y);
KILN_BINARY(__vsubss, signed, clamp_to<Field>(x - y));
KILN_BINARY(__vsubus, unsigned, clamp_to<Field>(x - y));
KILN_BINARY(__vhaddu, unsigned, (x + y) >> 1);
KILN_BINARY(__vcmpeq, unsigned, -int(x == y));
KILN_BINARY(__vcmpne, unsigned, -int(x != y));
KILN_BINARY(__vseteq, unsigned, x == y);
KILN_BINARY(__vsetne, unsigned, x != y);
KILN_BOTH_SIGNS(__vabsdiff, __builtin_abs(x - y));
KILN_BOTH_SIGNS(__vavg, (x + y + (x + y >= 0)) >> 1);
KILN_BOTH_SIGNS(__vmax, greater(x, y));
KILN_BOTH_SIGNS(__vmin, lesser(x, y));
KILN_COMPARE(ge, >=);
KILN_COMPARE(gt, >);
KILN_COMPARE(le, <=);
KILN_COMPARE(lt, <);

#define KILN_DISTANCES(name, Field)                      \
    KILN_SUPPLY unsigned name(unsigned a, unsigned b)    \
    {                                                    \
        return kiln_cuda::sum_of_distances<Field>(a, b); \
    }

KILN_DISTANCES(__vsads2, short);
KILN_DISTANCES(__vsadu2, unsigned short);
KILN_DISTANCES(__vsads4, signed char);
KILN_DISTANCES(__vsadu4, unsigned char);

/* CUDA's dynamic-programming (DPX) intrinsics, in the formats s32, s16x2, u32 and u16x2. */
#define KILN_TERNARY(Word, name, Type, result) \
    KILN_FIELDWISE(Word, name, Type, result, (Word a, Word b, Word c), a, b, c)
#define KILN_EXTREMES(Word, Type, name, pick, format, floor)                                     \
    KILN_TERNARY(Word, __vi##name##3_##format, Type, greater<Wide>(pick(pick(x, y), z), floor)); \
    KILN_TERNARY(Word, __viadd##name##_##format, Type,                                           \
                 greater<Wide>(pick<Wide>(Field(unsigned(x) + y), z), floor))
#define KILN_SIGNED_EXTREMES(Word, Type, name, pick, format)                         \
    KILN_EXTREMES(Word, Type, name, pick, format, Limits<Field>::lowest);            \
    KILN_EXTREMES(Word, Type, name, pick, format##_relu, 0);                         \
    KILN_FIELDWISE(Word, __vi##name##_##format##_relu, Type, greater(pick(x, y), 0), \
                   (Word a, Word b), a, b)
#define KILN_CHOICE(name, relation, format, sign)                                         \
    KILN_SUPPLY sign __vib##name##_##format##32(sign a, sign b, bool *chose_a)            \
    {                                                                                     \
        return (*chose_a = a relation b) ? a : b;                                         \
    }                                                                                     \
    KILN_SUPPLY unsigned __vib##name##_##format##16x2(unsigned a, unsigned b, bool *high, \
                                                      bool *low)                          \
    {                                                                                     \
        *high = (sign short)(a >> 16) relation(sign short)(b >> 16);                      \
        *low = (sign short)(a)relation(sign short)(b);                                    \
        return __v##name##format##2(a, b);                                                \
    }
#define KILN_DYNAMIC_PROGRAMMING(name, pick, relation)             \
    KILN_SIGNED_EXTREMES(int, int, name, pick, s32);               \
    KILN_SIGNED_EXTREMES(unsigned, short, name, pick, s16x2);      \
    KILN_EXTREMES(unsigned, unsigned, name, pick, u32, 0);         \
    KILN_EXTREMES(unsigned, unsigned short, name, pick, u16x2, 0); \
    KILN_CHOICE(name, relation, s, signed);                        \
    KILN_CHOICE(name, relation, u, unsigned)

KILN_DYNAMIC_PROGRAMMING(max, greater, >=);
KILN_DYNAMIC_PROGRAMMING(min, lesser, <=);

KILN_SUPPLY int __dp4a(int a, int b, int c)
{
#if __has_builtin(__builtin_amdgcn_sdot4)
    return __builtin_amdgcn_sdot4(a, b, c, false);
#elif __has_builtin(__builtin_amdgcn_sudot4)
    return __builtin_amdgcn_sudot4(true, a, true, b, c, false);
#else
    return kiln_cuda::dot<signed char, signed char>(a, b, c);
#endif
}

KILN_SUPPLY unsigned __dp4a(unsigned a, unsigned b, unsigned c)
{
#if __has_builtin(__builtin_amdgcn_udot4)
    return __builtin_amdgcn_udot4(a, b, c, false);
#else
    return kiln_cuda::dot<unsigned char, unsigned char>(a, b, c);
#endif
}

#define KILN_DOT_OF_VECTORS(name, sign, Left, Right)                              \
    KILN_SUPPLY sign name(Left a, Right b, sign c)                                \
    {                                                                             \
        return name(__builtin_bit_cast(sign, a), __builtin_bit_cast(sign, b), c); \
    }
#define KILN_DOT_OF_TWO(name, first, sign, Shorts, Bytes)             \
    KILN_SUPPLY sign name(sign a, sign b, sign c)                     \
    {                                                                 \
        return kiln_cuda::dot<sign short, sign char>(a, b, c, first); \
    }                                                                 \
    KILN_DOT_OF_VECTORS(name, sign, Shorts, Bytes)

KILN_DOT_OF_VECTORS(__dp4a, signed, char4, char4);
KILN_DOT_OF_VECTORS(__dp4a, unsigned, uchar4, uchar4);
KILN_DOT_OF_TWO(__dp2a_lo, 0, signed, short2, char4);
KILN_DOT_OF_TWO(__dp2a_lo, 0, unsigned, ushort2, uchar4);
KILN_DOT_OF_TWO(__dp2a_hi, 2, signed, short2, char4);
KILN_DOT_OF_TWO(__dp2a_hi, 2, unsigned, ushort2, uchar4);

#define KILN_TYPED_EXTREMES(prefix, Integer)              \
    KILN_SUPPLY Integer prefix##min(Integer a, Integer b) \
    {                                                     \
        return kiln_cuda::lesser(a, b);                   \
    }                                                     \
    KILN_SUPPLY Integer prefix##max(Integer a, Integer b) \
    {                                                     \
        return kiln_cuda::greater(a, b);                  \
    }

KILN_TYPED_EXTREMES(u, unsigned);
KILN_TYPED_EXTREMES(ll, long long);
KILN_TYPED_EXTREMES(ull, unsigned long long);

#undef KILN_FIELDWISE
#undef KILN_UNARY
#undef KILN_BINARY
#undef KILN_BOTH_SIGNS
#undef KILN_COMPARE
#undef KILN_DISTANCES
#undef KILN_TERNARY
#undef KILN_EXTREMES
#undef KILN_SIGNED_EXTREMES
#undef KILN_CHOICE
#undef KILN_DYNAMIC_PROGRAMMING
#undef KILN_DOT_OF_VECTORS
#undef KILN_DOT_OF_TWO
#undef KILN_TYPED_EXTREMES

#endif
