// A block's arg-max gives the lowest index of equal scores, among the valid threads alone.
#include <cub/cub.cuh>
extern "C" __global__ void probe(unsigned *out)
{
    using Pair = cub::KeyValuePair<int, float>;
    using Reduce = cub::BlockReduce<Pair, 128>;
    __shared__ Reduce::TempStorage storage;
    unsigned t = threadIdx.x;
    Pair own(127 - t, t * 37 % 23 + t / 100 * 50);
    for (int round = 0; round < 4; round++) {
        Pair best = Reduce(storage).Reduce(own, cub::ArgMax(), 1 + 37 * round);
        if (t == 0)
            out[round] = best.key << 8 | int(best.value);
        __syncthreads();
    }
}
