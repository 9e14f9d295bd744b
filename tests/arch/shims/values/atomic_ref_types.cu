// cuda::atomic_ref wraps a narrow integer, orders signed values, and reloads after a failed swap.
#include <cuda/atomic>
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ int least;
    __shared__ unsigned short counts[128];
    unsigned t = threadIdx.x, expected = 5;
    if (t == 0)
        least = 0;
    counts[t] = 65500;
    __syncthreads();
    cuda::atomic_ref<int, cuda::thread_scope_block>(least).fetch_min(50 - int(t));
    unsigned count = cuda::atomic_ref<unsigned short, cuda::thread_scope_block>(counts[t]) += t;
    __syncthreads();
    cuda::atomic_ref<unsigned, cuda::thread_scope_device> word(out[t]);
    bool swapped = word.compare_exchange_strong(expected, 9);
    word.fetch_add(count + (least << 20) + (expected << 17) + (swapped << 16));
}
