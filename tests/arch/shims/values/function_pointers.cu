// Neighbouring threads call different functions through a pointer.
__device__ __noinline__ unsigned twice(unsigned x)
{
    return 2 * x;
}
__device__ __noinline__ unsigned square(unsigned x)
{
    return x * x;
}
__device__ __noinline__ unsigned invert(unsigned x)
{
    return ~x;
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, kind = (t + out[t]) % 3;
    unsigned (*function)(unsigned) = kind == 0 ? twice : kind == 1 ? square : invert;
    out[t] = function(function(t));
}
