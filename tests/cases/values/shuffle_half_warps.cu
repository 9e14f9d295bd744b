// The halves of a warp reduce rows of different lengths, each under a mask of its own.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, mask = 0xffffu << (t & 16), sum = t;
    for (unsigned round = 0; round <= t / 16 % 3 + out[t]; round++) {
        for (int offset = 8; offset; offset /= 2)
            sum += __shfl_xor_sync(mask, sum, offset, 16) >> 1;
        sum += __popc(__ballot_sync(mask, sum & 1) & mask);
    }
    out[t] = sum;
}
