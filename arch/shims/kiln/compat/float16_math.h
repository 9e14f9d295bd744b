/* The part of float16.h that holds arithmetic and atomics. */

/* The compiler may fuse a product with a sum, as NVIDIA's does, unless a name ends in _rn. */
#define KILN_FUSABLE(Type, name, symbol) \
    KILN_F16_FUNCTION(Type, name, (Type a, Type b), wrap(native(a) symbol native(b)))
#define KILN_BINARY(Type, name, function, second) \
    KILN_F16_FUNCTION(Type, name, (Type a, Type b), wrap(function(native(a), second(native(b)))))
/* Defines the functions that take a pair as one value, and so get packed instructions. */
#define KILN_ARITHMETIC(Type, two)                                                        \
    KILN_FUSABLE(Type, __hadd##two, +);                                                   \
    KILN_FUSABLE(Type, __hsub##two, -);                                                   \
    KILN_F16_FUNCTION(Type, __hmul##two, (Type a, Type b), KILN_OF_FACTORS((x) * (y)));   \
    KILN_BINARY(Type, __hadd##two##_rn, unfused_sum, );                                   \
    KILN_BINARY(Type, __hsub##two##_rn, unfused_sum, negated);                            \
    KILN_F16_FUNCTION(Type, __hmul##two##_rn, (Type a, Type b),                           \
                      KILN_OF_FACTORS(unfused_product(x, y)));                            \
    KILN_BINARY(Type, __hmax##two, (extreme<Extreme::max, false>), );                     \
    KILN_BINARY(Type, __hmin##two, (extreme<Extreme::min, false>), );                     \
    KILN_BINARY(Type, __hmax##two##_nan, (extreme<Extreme::max, true>), );                \
    KILN_BINARY(Type, __hmin##two##_nan, (extreme<Extreme::min, true>), );                \
    KILN_F16_FUNCTION(Type, __hfma##two, (Type a, Type b, Type c),                        \
                      KILN_OF_FACTORS(fused(x, y, native(c))));                           \
    KILN_F16_FUNCTION(Type, __hfma##two##_relu, (Type a, Type b, Type c),                 \
                      KILN_OF_FACTORS(rectify(fused(x, y, native(c)))));                  \
    KILN_F16_FUNCTION(Type, __habs##two, (Type a), wrap(kiln_cuda::absolute(native(a)))); \
    KILN_F16_FUNCTION(Type, __hneg##two, (Type a), wrap(negated(native(a))));             \
    KILN_F16_FUNCTION(Type, atomicAdd, (Type * address, Type a),                          \
                      wrap(atomic_add((decltype(native(a)) *)address, native(a))))

KILN_ARITHMETIC(KILN_F16, );
KILN_ARITHMETIC(KILN_F16X2, 2);

KILN_F16_FUNCTION(KILN_F16, __hdiv, (KILN_F16 a, KILN_F16 b),
                  wrap(KILN_F16_NATIVE(float(native(a)) / float(native(b)))));
KILN_F16_FUNCTION(KILN_F16X2, __h2div, (KILN_F16X2 a, KILN_F16X2 b),
                  KILN_F16X2(__hdiv(a.x, b.x), __hdiv(a.y, b.y)));

/* `result` is an expression of the float x. A pair's function applies it to each half. */
#define KILN_FUNCTION(name, result)                         \
    KILN_SUPPLY KILN_F16 h##name(KILN_F16 a)                \
    {                                                       \
        float x = kiln_cuda::widened(kiln_cuda::native(a)); \
        return kiln_cuda::wrap(KILN_F16_NATIVE(result));    \
    }                                                       \
    KILN_F16_FUNCTION(KILN_F16X2, h2##name, (KILN_F16X2 a), \
                      wrap(Packed<KILN_F16_NATIVE>{native(h##name(a.x)), native(h##name(a.y))}))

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
                  __hfma2(wrap(Packed<KILN_F16_NATIVE>{negated(native(a.y)), native(a.y)}),
                          wrap(native(b).yx), __hfma2(wrap(native(a).xx), b, c)));

#undef KILN_FUSABLE
#undef KILN_BINARY
#undef KILN_ARITHMETIC
#undef KILN_FUNCTION
