// A block's sum, by shuffles in each warp and then in the first, keeps the order of its additions.
__device__ float warp_sum(float value)
{
    for (int offset = warpSize / 2; offset; offset /= 2)
        value += __shfl_xor_sync(~0u, value, offset);
    return value;
}
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ float sums[32];
    unsigned t = threadIdx.x;
    float sum = warp_sum(1.0f / (t + out[t] + 1));
    if (t % warpSize == 0)
        sums[t / warpSize] = sum;
    __syncthreads();
    if (t < warpSize)
        sum = warp_sum(t < blockDim.x / warpSize ? sums[t] : 0);
    out[t] = __float_as_uint(sum);
}
