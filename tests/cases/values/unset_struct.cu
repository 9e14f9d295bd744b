// A struct that only lane 0 has set is broadcast member by member, through a function.
struct Best {
    float score;
    int index;
};
__device__ Best broadcast(Best best)
{
    return {__shfl_sync(~0u, best.score, 0), __shfl_sync(~0u, best.index, 0)};
}
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    Best best;
    if (t % 32 == 0)
        best = {t + 0.5f, int(atomicAdd(out + t, 7)) + 3};
    best = broadcast(best);
    atomicAdd(out + t, unsigned(best.score * 2) * 100 + best.index);
}
