// Static shared arrays keep the alignment that they ask for, beside odd-sized neighbours.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ char odd[3];
    __shared__ __align__(128) char tile[130];
    __shared__ alignas(16) short vectors[9];
    unsigned t = threadIdx.x;
    odd[t % 3] = t % 3, tile[t] = t, vectors[t % 9] = t % 9;
    __syncthreads();
    unsigned misplaced = __cvta_generic_to_shared(tile + out[t]) % 128 +
                         __cvta_generic_to_shared(vectors + out[t]) % 16;
    out[t] = misplaced << 16 | odd[(t + 1) % 3] + tile[127 - t] + vectors[(t + 1) % 9];
}
