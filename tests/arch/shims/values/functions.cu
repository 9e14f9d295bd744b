// Functions that NVIDIA approximates, on operands and at a precision that leave one answer.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <math_constants.h>

#include "probe.cuh"

#define FUNCTION(name) p.note(float(h##name(pair.x))), p.note(float(h2##name(pair).y))

template <class Pair> static INLINE void functions(Probe &p, Pair pair)
{
    FUNCTION(rcp), FUNCTION(sqrt), FUNCTION(rsqrt), FUNCTION(sin), FUNCTION(cos), FUNCTION(tanh);
    FUNCTION(exp), FUNCTION(exp2), FUNCTION(exp10), FUNCTION(log), FUNCTION(log2), FUNCTION(log10);
    p.note(fabsf(float(h2tanh_approx(pair).x) - tanhf(pair.x)) < 0.01f);
}

#define COMPLEX(f, a, b)                                                                 \
    p.note(cuCreal##f(cuCadd##f(a, b))), p.note(cuCimag##f(cuCsub##f(a, cuConj##f(b)))), \
        p.note(cuCmul##f(a, b).x), p.note(cuCfma##f(a, b, a).y),                         \
        p.note(int(rint(cuCdiv##f(cuCmul##f(a, b), b).y))),                              \
        p.note(int(rint(cuCabs##f(a) * cuCabs##f(a))))

static INLINE void exercise(Probe &p)
{
    float x = (p.random() % 64 + 1) / 16.0f, y = (p.random() % 64 + 1) / 16.0f;
    functions(p, __floats2half2_rn(x, y));
    functions(p, __floats2bfloat162_rn(x, y));
    p.note(fabsf(__tanhf(x) - tanhf(x)) < 0.001f);
    p.note(float(__half(__float2bfloat16(x)))), p.note(float(__nv_bfloat16(__float2half(y))));

    cuComplex a = make_cuComplex(16 * x, -16 * y), b = make_cuFloatComplex(3, 16 * y);
    cuDoubleComplex c = cuComplexFloatToDouble(a), d = make_cuDoubleComplex(16 * y, -5);
    COMPLEX(f, a, b);
    COMPLEX(, c, d);
    p.note(cuComplexDoubleToFloat(d).x);
    p.note(CUDART_PI_F), p.note(CUDART_INF_F), p.note(CUDART_L2E), p.note(CUDART_SQRT_HALF_F);
    p.note(float(CUDART_MAX_NORMAL_FP16)), p.note(float(CUDART_ONE_BF16));
}
