// A warp's sum goes on with a full mask after its last lanes have returned, and they add nothing.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, sum = t + 1;
    if (t % 32 >= 21 + out[t])
        return;
    for (int offset = 16; offset; offset /= 2)
        sum += __shfl_down_sync(~0u, sum, offset);
    if (t % 32 == 0)
        out[t] = sum;
}
