// Philox draws four numbers at a time from an offset that is not a multiple of four.
#include <curand_kernel.h>
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    curandStatePhilox4_32_10_t state;
    curand_init(0x123456789abc, t, t % 7, &state);
    float4 draws = curand_uniform4(&state);
    out[t] = curand(&state) << 4 | (draws.x < 0.5f) << 3 | (draws.y < 0.5f) << 2 |
             (draws.z < 0.5f) << 1 | (draws.w < 0.5f);
}
