// A shuffle that reaches past its segment keeps its own value, but xor may read an earlier segment.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x, zero = out[t];
    out[t] = __shfl_up_sync(~0u, t, 5 + zero, 8) | __shfl_down_sync(~0u, t, 9 + zero, 8) << 8 |
             __shfl_xor_sync(~0u, t, 12 + zero, 4) << 16 | __shfl_down_sync(~0u, t, t % 7) << 24;
}
