// Each warp serves the lanes of its ballot one by one, so two warps loop for different counts.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, sum = out[t];
    for (unsigned left = __ballot_sync(~0u, t % (3 + t / 32 * 2) == 0); left; left &= left - 1)
        sum = sum * 5 + __shfl_sync(~0u, t * t, __ffs(left) - 1) + __clz(left);
    out[t] = sum;
}
