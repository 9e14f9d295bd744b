// Each warp passes values through its own part of shared memory, with only __syncwarp between.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned tiles[4][32];
    unsigned t = threadIdx.x, lane = t % 32, *tile = tiles[t / 32], value = t + out[t];
    for (unsigned round = 0; round <= t / 32; round++) {
        tile[lane] = value;
        __syncwarp();
        value = value * 3 + tile[lane % 4 * 8 + lane / 4];
        __syncwarp();
    }
    out[t] = value;
}
