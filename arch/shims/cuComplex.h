/* CUDA's complex numbers: a float2 or double2, and functions on them. */
#ifndef KILN_CUCOMPLEX_H
#define KILN_CUCOMPLEX_H

#include <kiln/compat/base.h>

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define KILN_COMPLEX_FUNCTION(Result, name, parameters, ...) \
    KILN_SUPPLY Result name parameters                       \
    {                                                        \
        return __VA_ARGS__;                                  \
    }

/*
 * cuCabs and cuCdiv scale their operands first, so that no square can overflow. cuCabs does not
 * call hypot, whose result differs from CUDA's in the last bit.
 */
#define KILN_COMPLEX(Complex, Real, f)                                                        \
    KILN_COMPLEX_FUNCTION(Complex, make_##Complex, (Real x, Real y), Complex{x, y});          \
    KILN_COMPLEX_FUNCTION(Real, cuCreal##f, (Complex a), a.x);                                \
    KILN_COMPLEX_FUNCTION(Real, cuCimag##f, (Complex a), a.y);                                \
    KILN_SUPPLY Real cuCabs##f(Complex a)                                                     \
    {                                                                                         \
        Real x = fabs##f(a.x), y = fabs##f(a.y);                                              \
        Real larger = x > y ? x : y, ratio = (x > y ? y : x) / larger;                        \
        if (larger == 0 || __builtin_isinf(x) || __builtin_isinf(y))                          \
            return x + y;                                                                     \
        return larger * sqrt##f(1 + ratio * ratio);                                           \
    }                                                                                         \
    KILN_COMPLEX_FUNCTION(Complex, cuConj##f, (Complex a), Complex{a.x, -a.y});               \
    KILN_COMPLEX_FUNCTION(Complex, cuCadd##f, (Complex a, Complex b),                         \
                          Complex{a.x + b.x, a.y + b.y});                                     \
    KILN_COMPLEX_FUNCTION(Complex, cuCsub##f, (Complex a, Complex b),                         \
                          Complex{a.x - b.x, a.y - b.y});                                     \
    KILN_COMPLEX_FUNCTION(Complex, cuCmul##f, (Complex a, Complex b),                         \
                          Complex{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x});             \
    KILN_COMPLEX_FUNCTION(Complex, cuCfma##f, (Complex a, Complex b, Complex c),              \
                          Complex{a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x}); \
    KILN_SUPPLY Complex cuCdiv##f(Complex a, Complex b)                                       \
    {                                                                                         \
        Real scale = 1 / (fabs##f(b.x) + fabs##f(b.y));                                       \
        Complex top{a.x * scale, a.y * scale}, bottom{b.x * scale, b.y * scale};              \
        Complex product = cuCmul##f(top, cuConj##f(bottom));                                  \
        Real inverse = 1 / (bottom.x * bottom.x + bottom.y * bottom.y);                       \
        return Complex{product.x * inverse, product.y * inverse};                             \
    }

KILN_COMPLEX(cuFloatComplex, float, f);
KILN_COMPLEX(cuDoubleComplex, double, );
KILN_COMPLEX_FUNCTION(cuComplex, make_cuComplex, (float x, float y), make_float2(x, y));
KILN_COMPLEX_FUNCTION(cuDoubleComplex, cuComplexFloatToDouble, (cuFloatComplex a),
                      make_double2(a.x, a.y));
KILN_COMPLEX_FUNCTION(cuFloatComplex, cuComplexDoubleToFloat, (cuDoubleComplex a),
                      make_float2(a.x, a.y));

#undef KILN_COMPLEX
#undef KILN_COMPLEX_FUNCTION

#endif
