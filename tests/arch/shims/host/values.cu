// Prints what CUDA's functions give on the host. To record values.expected, which needs no GPU:
//
//     nvcc -std=c++17 values.cu -o /tmp/values && /tmp/values >values.expected
//
// A line is either "name = hash of exact results" or "name ~ results that may differ slightly".
#include <cuComplex.h>
#include <cuda/atomic>
#include <cuda/cmath>
#include <cuda/std/limits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

#include <cstdio>
#include <cstring>
#include <ctime>

template <class To, class From> To from_bits(From bits)
{
    To value;
    memcpy((void *)&value, &bits, sizeof value);
    return value;
}

// Every NaN counts as the same, since their signs and payloads may differ.
double number(double x)
{
    return x == x ? x : 0.123;
}
double number(float x)
{
    return number(double(x));
}
double number(__half x)
{
    return number(__half2float(x));
}
double number(__nv_bfloat16 x)
{
    return number(__bfloat162float(x));
}
template <class Integer> unsigned long long number(Integer x)
{
    return x;
}

// C leaves open what fmin does with a signalling NaN.
float quiet(float x)
{
    return x == x ? x : NAN;
}

// The operands of step i. Together the steps give every 16-bit float, and floats at and around
// ties.
struct Operands {
    unsigned short first, second;
    float f, g;
    double d;
    long long n;

    explicit Operands(unsigned i)
    {
        const unsigned tails[] = {0, 0x1000, 0x8000, 0x0fff, 0x8001, 0x3000, 0xffff};
        unsigned long long random = (i + 1) * 0x9e3779b97f4a7c15ull;
        first = i;
        second = i % 5 ? random >> 48 : i ^ (random >> 63 << 15);
        f = from_bits<float>(i << 16 | tails[i % 7]);
        g = from_bits<float>(unsigned(random >> 32));
        d = f * (1 + (int(i % 3) - 1) * 0x1p-40);
        n = (long long)random >> i % 64;
    }
};

#define EXACT(Narrow, ...)                                                                       \
    {                                                                                            \
        unsigned long long hash = 0;                                                             \
        for (unsigned i = 0; i < 1 << 16; i++) {                                                 \
            Operands operands(i);                                                                \
            [[maybe_unused]] auto [first, second, f, g, d, n] = operands;                        \
            [[maybe_unused]] Narrow a = from_bits<Narrow>(first), b = from_bits<Narrow>(second); \
            hash = (hash ^ from_bits<unsigned long long>(number(__VA_ARGS__))) * 0x100000001b3;  \
            hash ^= hash >> 29;                                                                  \
        }                                                                                        \
        printf("%s of %s = %llx\n", #__VA_ARGS__, #Narrow, hash);                                \
    }

#define FLOAT16(Type, name)                                       \
    EXACT(Type, __##name##2float(a));                             \
    EXACT(Type, __float2##name(f));                               \
    EXACT(Type, __float2##name##_rn(f));                          \
    EXACT(Type, __float2##name##_rz(f));                          \
    EXACT(Type, __float2##name##_rd(f));                          \
    EXACT(Type, __float2##name##_ru(f));                          \
    EXACT(Type, __floats2##name##2_rn(f, g).y);                   \
    EXACT(Type, __##name##22float2(make_##name##2(a, b)).y);      \
    EXACT(Type, __int2##name##_rn(int(n)));                       \
    EXACT(Type, __ll2##name##_rn(n));                             \
    EXACT(Type, __##name##2short_rz(a));                          \
    EXACT(Type, __##name##2int_rz(a));                            \
    EXACT(Type, __##name##2uint_rz(a));                           \
    EXACT(Type, __##name##2ll_rz(a));                             \
    EXACT(Type, Type(f));                                         \
    EXACT(Type, __double2##name(d));                              \
    EXACT(Type, Type(d));                                         \
    EXACT(Type, a != b);                                          \
    EXACT(Type, a + b);                                           \
    EXACT(Type, a - b);                                           \
    EXACT(Type, (a) * (b));                                       \
    EXACT(Type, a / b);                                           \
    EXACT(Type, -a);                                              \
    EXACT(Type, (a < b) + 2 * (a >= b) + 4 * (a == b));           \
    EXACT(Type, __hadd_sat(a, b));                                \
    EXACT(Type, __habs(a));                                       \
    EXACT(Type, __hisinf(a) + 4 * __hisnan(a));                   \
    EXACT(Type, (make_##name##2(a, b) * make_##name##2(b, b)).x); \
    OF_OWN_TYPES(Type, name)

// The hip dialect leaves these to HIP's types.
#ifdef __CUDACC__
#define OF_OWN_TYPES(Type, name) \
    EXACT(Type, Type(n));        \
    EXACT(Type, int(a));         \
    EXACT(Type, __hmax(a, b));   \
    EXACT(Type, __hmin(a, b));   \
    EXACT(Type, __hmax_nan(a, b))
#else
#define OF_OWN_TYPES(Type, name)
#endif

#define FLOAT8(Type, format)                                     \
    EXACT(__half, Type(f).__x);                                  \
    EXACT(__half, Type(d).__x);                                  \
    EXACT(__half, Type(a).__x);                                  \
    EXACT(__nv_bfloat16, Type(a).__x);                           \
    EXACT(__half, __nv_cvt_float_to_fp8(f, __NV_NOSAT, format)); \
    EXACT(__half, float(from_bits<Type>(first)));                \
    EXACT(__half, int(from_bits<Type>(first)))

#define MINIFLOAT(Type, toward_zero) \
    EXACT(__half, Type(a).__x);      \
    EXACT(__half, Type(f).__x);      \
    EXACT(__half, toward_zero);      \
    EXACT(__half, float(from_bits<Type>(first)))

#define CLOSE(...)                                                                               \
    printf("%s ~", #__VA_ARGS__);                                                                \
    for (double x : {-27.0, -3.0, -1.0, -0.75, -0.0, 0.0, 1e-300, 1e-9, 0.3, 0.5, 0.999999, 1.0, \
                     1.6, 2.0, 25.5, 1e4, 1e18, double(INFINITY), double(NAN)})                  \
        printf(" %.17g", double(__VA_ARGS__));                                                   \
    puts("")

// A function for both sides resolves its calls differently from one for the host alone.
template <class Real> __host__ __device__ Real on_both_sides(Real x)
{
    return max(rsqrt(x), Real(0.25)) + sinpi(x) + expm1(-x);
}

int main()
{
    FLOAT16(__half, half);
    FLOAT16(__nv_bfloat16, bfloat16);
    FLOAT8(__nv_fp8_e4m3, __NV_E4M3);
    FLOAT8(__nv_fp8_e5m2, __NV_E5M2);
    MINIFLOAT(__nv_fp8_e8m0, __nv_cvt_float_to_e8m0(f, __NV_NOSAT, cudaRoundZero));
    MINIFLOAT(__nv_fp6_e2m3, __nv_cvt_float_to_fp6(f, __NV_E2M3, cudaRoundZero));
    MINIFLOAT(__nv_fp6_e3m2, __nv_cvt_float_to_fp6(f, __NV_E3M2, cudaRoundZero));
    MINIFLOAT(__nv_fp4_e2m1, __nv_cvt_float_to_fp4(f, __NV_E2M1, cudaRoundZero));
    EXACT(__half, min(quiet(f), quiet(g)));
    EXACT(__half, max(quiet(f), double(g)));
    EXACT(__half, min(n, 1ll << 40));
    EXACT(__half, max(int(n), 7u));
    EXACT(__half, umin(n, first) + llmax(n, second));
    EXACT(__half, make_float4(f, g, g, f).z + sizeof(double3) + alignof(short4));
    EXACT(__half, cuCabsf(make_cuComplex(f, g)));
    EXACT(__half, cuCmulf(make_cuComplex(f, g), make_cuComplex(g, 3)).y);
    EXACT(__half, cuCdiv(make_cuDoubleComplex(f, g), make_cuDoubleComplex(g, 3)).x);
    EXACT(__half, pow(f, 3));
    EXACT(__half, ilogb(f));
    EXACT(__half, cuda::std::numeric_limits<__half>::epsilon());
    EXACT(__half, cuda::ceil_div(first, 7) + cuda::round_up(second, 9));
    EXACT(__half, cuda::atomic<int>(first).fetch_add(second));

    CLOSE(rsqrt(x));
    CLOSE(rsqrtf(x));
    CLOSE(rcbrt(x));
    CLOSE(sinpi(x));
    CLOSE(cospi(x));
    CLOSE(cospif(x));
    CLOSE(erfinv(x));
    CLOSE(erfinvf(x));
    CLOSE(erfcinv(x));
    CLOSE(erfcx(x));
    CLOSE(normcdf(x));
    CLOSE(normcdfinv(x));
    CLOSE(log1p(x));
    CLOSE(jn(-2, x));
    CLOSE(on_both_sides(x));

    cuda::atomic<int> flag(1);
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst);
    flag.wait(0);
    printf("clock() counts CPU time = %d\n", clock() < 600 * CLOCKS_PER_SEC);
}
