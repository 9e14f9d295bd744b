// The barriers that count and vote take any non-zero int for true, and may follow one another.
extern "C" __global__ void probe(unsigned *out)
{
    int t = threadIdx.x + out[threadIdx.x];
    unsigned count = __syncthreads_count(t & 6), negative = __syncthreads_count(-(t > 100));
    unsigned all = __syncthreads_and(t + 1) != 0, not_all = __syncthreads_and(t - 77) != 0;
    unsigned any = __syncthreads_or((t == 99) * 256) != 0, none = __syncthreads_or(t > 127) != 0;
    out[t] = count << 16 | negative << 8 | all << 3 | not_all << 2 | any << 1 | none;
}
