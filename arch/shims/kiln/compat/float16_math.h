/*
 * The part of float16.h that holds arithmetic and atomics. A pair's function applies the scalar's
 * to both halves, and the compiler uses packed instructions where it can.
 */

/* `result` is an expression of the native values x, y and z, as many as there are arguments. */
#define KILN_UNARY(name, pair_name, result)              \
    KILN_SUPPLY KILN_F16 name(KILN_F16 a)                \
    {                                                    \
        float x = kiln_cuda::native(a);                  \
        return kiln_cuda::wrap(KILN_F16_NATIVE(result)); \
    }                                                    \
    KILN_F16_FUNCTION(KILN_F16X2, pair_name, (KILN_F16X2 a), KILN_F16X2(name(a.x), name(a.y)))
#define KILN_BINARY(name, pair_name, result)                               \
    KILN_SUPPLY KILN_F16 name(KILN_F16 a, KILN_F16 b)                      \
    {                                                                      \
        using namespace kiln_cuda;                                         \
        KILN_F16_NATIVE x = native(a), y = native(b);                      \
        return wrap(KILN_F16_NATIVE(result));                              \
    }                                                                      \
    KILN_F16_FUNCTION(KILN_F16X2, pair_name, (KILN_F16X2 a, KILN_F16X2 b), \
                      KILN_F16X2(name(a.x, b.x), name(a.y, b.y)))
#define KILN_TERNARY(name, pair_name, result)                                            \
    KILN_SUPPLY KILN_F16 name(KILN_F16 a, KILN_F16 b, KILN_F16 c)                        \
    {                                                                                    \
        using namespace kiln_cuda;                                                       \
        KILN_F16_NATIVE x = native(a), y = native(b), z = native(c);                     \
        return wrap(result);                                                             \
    }                                                                                    \
    KILN_F16_FUNCTION(KILN_F16X2, pair_name, (KILN_F16X2 a, KILN_F16X2 b, KILN_F16X2 c), \
                      KILN_F16X2(name(a.x, b.x, c.x), name(a.y, b.y, c.y)))
#define KILN_ARITHMETIC(name, symbol, unfused) \
    KILN_BINARY(name, name##2, x symbol y);    \
    KILN_BINARY(name##_rn, name##2_rn, unfused)
#define KILN_EXTREME(name, function)                              \
    KILN_BINARY(name, name##2, function(operand(x), operand(y))); \
    KILN_BINARY(name##_nan, name##2_nan, x != x || y != y ? __builtin_nanf("") : function(x, y))
#define KILN_FUNCTION(name, result) KILN_UNARY(h##name, h2##name, result)

KILN_ARITHMETIC(__hadd, +, unfused_sum(x, y));
KILN_ARITHMETIC(__hsub, -, unfused_sum(x, KILN_F16_NATIVE(-y)));
KILN_ARITHMETIC(__hmul, *, unfused_product(x, y));
KILN_BINARY(__hdiv, __h2div, float(x) / float(y));
#ifdef KILN_HOST_PASS
KILN_EXTREME(__hmax, kiln_host::maximum);
KILN_EXTREME(__hmin, kiln_host::minimum);
#else
KILN_EXTREME(__hmax, __builtin_fmaxf);
KILN_EXTREME(__hmin, __builtin_fminf);
#endif
KILN_TERNARY(__hfma, __hfma2, fused(x, y, z));
KILN_TERNARY(__hfma_relu, __hfma2_relu, rectify(fused(x, y, z)));
KILN_UNARY(__habs, __habs2, __builtin_fabsf(x));
KILN_UNARY(__hneg, __hneg2, -x);
KILN_FUNCTION(ceil, ceilf(x));
KILN_FUNCTION(floor, floorf(x));
KILN_FUNCTION(rint, rintf(x));
KILN_FUNCTION(trunc, truncf(x));
KILN_FUNCTION(rcp, 1 / x);
KILN_FUNCTION(sqrt, sqrtf(x));
KILN_FUNCTION(rsqrt, rsqrtf(x));
KILN_FUNCTION(exp, expf(x));
KILN_FUNCTION(exp2, exp2f(x));
KILN_FUNCTION(exp10, exp10f(x));
KILN_FUNCTION(log, logf(x));
KILN_FUNCTION(log2, log2f(x));
KILN_FUNCTION(log10, log10f(x));
KILN_FUNCTION(sin, sinf(x));
KILN_FUNCTION(cos, cosf(x));
KILN_FUNCTION(tanh, tanhf(x));
KILN_FUNCTION(tanh_approx, tanhf(x));

/* Computes a * b + c, taking each pair as a complex number. */
KILN_F16_FUNCTION(KILN_F16X2, __hcmadd, (KILN_F16X2 a, KILN_F16X2 b, KILN_F16X2 c),
                  KILN_F16X2(__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)),
                             __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))));

#define KILN_ATOMIC_ADD(Type, add)                                             \
    KILN_SUPPLY Type atomicAdd(Type *address, Type value)                      \
    {                                                                          \
        using namespace kiln_cuda;                                             \
        auto update = [&](Bits<Type> old) {                                    \
            return copy_bytes<Bits<Type>>(add(copy_bytes<Type>(old), value));  \
        };                                                                     \
        return copy_bytes<Type>(atomic_update((Bits<Type> *)address, update)); \
    }

KILN_ATOMIC_ADD(KILN_F16, __hadd_rn);
KILN_ATOMIC_ADD(KILN_F16X2, __hadd2_rn);

#undef KILN_UNARY
#undef KILN_BINARY
#undef KILN_TERNARY
#undef KILN_ARITHMETIC
#undef KILN_EXTREME
#undef KILN_FUNCTION
#undef KILN_ATOMIC_ADD
