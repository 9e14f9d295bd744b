// Kernels whose parameters hide their types in every way that C++ has. See rig/kernel_types.py.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <stddef.h>

typedef float real;
typedef const real *reals;
enum class Mode : unsigned short { FAST };
enum Sign { MINUS = -1 };
struct Pair {
    short low, high;
};
struct Empty {};
template <class T> struct Wider {
    typedef double type;
};

extern "C" __global__ void numbers(real, size_t, Mode, Sign, bool, signed char, long long, half) {}
extern "C" __global__ void __launch_bounds__(64)
    pointers(reals __restrict__, volatile int *const, const void *, const float **, float *const *,
             const float (*)[4], Pair *, void (*)(int))
{
}
extern "C" __global__ void formats(const half2 *, __nv_bfloat16 *, __nv_bfloat162, float4 *, uint3,
                                   __nv_fp8_e4m3 *, __nv_fp8x4_e5m2 *, Pair, Empty)
{
}

extern "C" __global__ void bytes(const signed char *, char *, char, const Mode *) {}

__global__ void overloaded(const int *, Mode) {}
__global__ void overloaded(float *, Pair) {}

namespace outer::inner {
__global__ void nested(Mode, unsigned char *) {}
extern "C" __global__ void nested_c(Mode, const double *) {}
} // namespace outer::inner

template <class T> __global__ void named(const T *, typename Wider<T>::type *, T) {}
template <class T> __global__ void instantiated(typename Wider<T>::type, const T *) {}
template __global__ void instantiated<real>(double, const real *);
struct Traits {
    typedef short type;
};
template <class T> __global__ void member(const typename T::type *) {}
template __global__ void member<Traits>(const short *);

#define DEFINE(type) \
    extern "C" __global__ void made_##type(const type *, type) {}
DEFINE(real)
#define BEGIN namespace hidden {
#define END }
BEGIN
DEFINE(int)
END

#if 0
extern "C" __global__ void absent(int) {}
#endif
