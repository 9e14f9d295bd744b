// threadIdx and blockDim are unsigned and warpSize is an int, which decides how differences
// compare.
extern "C" __global__ void probe(unsigned *out)
{
    auto x = threadIdx.x;
    auto size = blockDim.x;
    x += 3, size -= 200;
    long long below = threadIdx.x - 64;
    out[threadIdx.x] = (threadIdx.x - 64 < 10) | (warpSize - 64 < 0) << 1 | (below < 0) << 2 |
                       (size > 200) << 3 | sizeof(blockIdx.x * blockDim.x) << 4 |
                       sizeof(threadIdx) << 8 | x << 16;
}
