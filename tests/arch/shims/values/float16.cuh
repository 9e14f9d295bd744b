// The API of one 16-bit format: Scalar and Pair, whose word NAME(before, after) puts in a name.
#include "probe.cuh"

struct Probe16 {
    Probe &words;

    template <class Value> INLINE void note(Value value) { words.note(value); }
    INLINE void note(Scalar a) { note(__hisnan(a) ? 0x7fff : NAME(__, _as_ushort)(a)); }
    INLINE void note(Pair a) { note(a.x), note(a.y); }

    INLINE Scalar scalar()
    {
        unsigned bits = words.word();
        float moderate = int(words.random() % 1024) / 256.0f - 2;
        return bits & 1 ? NAME(__float2, )(moderate) : NAME(__ushort_as_, )(bits >> 16);
    }

    INLINE Pair pair()
    {
        Scalar low = scalar();
        return NAME(make_, 2)(low, scalar());
    }
};

#define ROUNDINGS(name, ...) EACH_ROUNDING(name, __VA_ARGS__)
#define BOTH_WAYS(type, value)         \
    ROUNDINGS(NAME(__, 2##type), a.x); \
    ROUNDINGS(NAME(__##type##2, ), value)

static INLINE void convert(Probe16 &p, Pair a, Pair b)
{
    float x = p.words.real();
    double y = p.words.wide_real();
    unsigned long long bits = p.words.wide_word();
    bits >>= p.words.random() % 128 / 96 * 50;
    ROUNDINGS(NAME(__float2, ), x);
    BOTH_WAYS(short, bits);
    BOTH_WAYS(ushort, bits);
    BOTH_WAYS(int, bits);
    BOTH_WAYS(uint, bits);
    BOTH_WAYS(ll, bits);
    BOTH_WAYS(ull, bits);
    p.note(NAME(__, 2char_rz)(a.x)), p.note(NAME(__, 2uchar_rz)(a.x));
    p.note(NAME(__double2, )(y)), p.note(NAME(__float2, 2_rn)(x));
    p.note(NAME(__floats2, 2_rn)(x, 3)), p.note(NAME(__float22, 2_rn)(make_float2(3, x)));
    p.note(NAME(__, 2float)(a.x)), p.note(NAME(__, 22float2)(a).y);
    p.note(__low2float(a)), p.note(__high2float(a)), p.note(__lowhigh2highlow(a));
    p.note(NAME(__low2, )(a)), p.note(NAME(__high2, )(a)), p.note(NAME(__halves2, 2)(b.y, a.x));
    p.note(NAME(__low2, 2)(a)), p.note(NAME(__high2, 2)(a)), p.note(SPREAD(a.y));
    p.note(NAME(__lows2, 2)(a, b)), p.note(NAME(__highs2, 2)(a, b));
    p.note(NAME(__, _as_short)(NAME(__short_as_, )(bits)));
    p.note(Scalar(x)), p.note(Scalar(y)), p.note(Scalar(int(bits))), p.note(Scalar(bits));
    p.note(float(a.x)), p.note(int(a.x)), p.note((unsigned short)a.x), p.note(bool(a.x));
}

#define BINARY(name, suffix) p.note(name##suffix(a.x, b.y)), p.note(name##2##suffix(a, b))
#define TERNARY(suffix) p.note(__hfma##suffix(a.x, b.y, c.x)), p.note(__hfma2##suffix(a, b, c))
#define ARITHMETIC(name) BINARY(name, ), BINARY(name, _rn), BINARY(name, _sat)
#define FUNCTION(name) p.note(h##name(a.x)), p.note(h2##name(b))

static INLINE void compute(Probe16 &p, Pair a, Pair b, Pair c)
{
    ARITHMETIC(__hadd), ARITHMETIC(__hsub), ARITHMETIC(__hmul);
    BINARY(__hmax, ), BINARY(__hmax, _nan), BINARY(__hmin, ), BINARY(__hmin, _nan);
    TERNARY(), TERNARY(_sat), TERNARY(_relu);
    p.note(__hadd_rn(__hmul_rn(a.x, b.x), c.x)), p.note(__hcmadd(a, b, c));
    p.note(__hdiv(a.x, b.y)), p.note(__h2div(a, b));
    p.note(__habs(a.x)), p.note(__habs2(b)), p.note(__hneg(a.x)), p.note(__hneg2(b));
    FUNCTION(ceil), FUNCTION(floor), FUNCTION(rint), FUNCTION(trunc);
    p.note(a.y + c.y), p.note(a - c), p.note(b.y * c.y), p.note(a.y / c.y), p.note(-a);
    p.note(a.x++), p.note(--a), p.note(c -= b);
}

#define RELATION(name)                                                                    \
    p.note(__h##name(a.x, b.y)), p.note(__h##name##2(a, b)), p.note(__hb##name##2(a, b)), \
        p.note(__h##name##2_mask(a, b))
#define RELATIONS(name, symbol) \
    RELATION(name), RELATION(name##u), p.note(a.x symbol b.y), p.note(a symbol b)

static INLINE void compare(Probe16 &p, Pair a, Pair b)
{
    RELATIONS(eq, ==), RELATIONS(ne, !=), RELATIONS(lt, <);
    RELATIONS(le, <=), RELATIONS(gt, >), RELATIONS(ge, >=);
    p.note(__hisnan(a.x)), p.note(__hisnan2(b)), p.note(__hisinf(a.x));
}

static INLINE void exercise(Probe &words)
{
    Probe16 p = {words};
    Pair a = p.pair(), b = p.pair(), c = p.pair();
    convert(p, a, b);
    compute(p, a, b, c);
    compare(p, a, words.random() % 4 ? b : a);
}
