// A block repeats a step until __syncthreads_or says that no thread changed anything.
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned labels[128];
    unsigned t = threadIdx.x, rounds = 0;
    bool changed;
    labels[t] = t + out[t];
    __syncthreads();
    do {
        unsigned least = min(labels[t], labels[t < 23 ? t : t - 23]);
        changed = least != labels[t];
        __syncthreads();
        labels[t] = least;
        rounds++;
    } while (__syncthreads_or(changed));
    out[t] = rounds << 8 | labels[t];
}
