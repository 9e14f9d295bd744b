// A branch takes its lanes from __activemask, and ranks them with a mask of the lower lanes.
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    if ((t * 7 + out[t]) % 5 < 2) {
        unsigned active = __activemask(), rank = __popc(active & ((1u << t % 32) - 1));
        out[t] = rank << 16 | __popc(active) << 8 | __shfl_sync(active, t, 31 - __clz(active));
    }
}
