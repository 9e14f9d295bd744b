// Threads arrive at a cuda::barrier, do other work, and then wait, for several phases.
#include <cuda/barrier>
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ unsigned values[2][128];
    unsigned t = threadIdx.x, value = t + out[t];
    if (t == 0)
        init(&barrier, 128);
    __syncthreads();
    for (int phase = 0; phase < 3; phase++) {
        values[phase % 2][t] = value;
        auto token = barrier.arrive();
        value *= 3;
        barrier.wait(static_cast<decltype(token) &&>(token));
        value += values[phase % 2][(t + 45) % 128];
    }
    out[t] = value;
}
