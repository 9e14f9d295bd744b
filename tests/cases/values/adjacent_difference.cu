// CUB sets each item against its neighbour, across threads and past the ends of the tile.
#include <cub/cub.cuh>
#include <initializer_list>

struct Weigh {
    __device__ int operator()(int item, int neighbour) const { return 3 * item - neighbour; }
};

struct EveryFifthOrFalling {
    __device__ bool operator()(int a, int b, int place) const { return place % 5 == 0 || a > b; }
};

extern "C" __global__ void probe(unsigned *out)
{
    using Differences = cub::BlockAdjacentDifference<int, 128>;
    using Flags = cub::BlockDiscontinuity<int, 128>;
    __shared__ Differences::TempStorage storage;
    __shared__ Flags::TempStorage flag_storage;
    unsigned t = threadIdx.x, hash = 0;
    int in[3], result[3], tails[3];
    for (int i = 0; i < 3; i++)
        in[i] = (out[t] + 3 * t + i) * 37 % 101 / 20;
    auto note = [&](int (&items)[3]) {
        for (int item : items)
            hash = hash * 31 + item;
        __syncthreads();
    };

    Differences(storage).SubtractLeft(in, result, Weigh()), note(result);
    Differences(storage).SubtractLeft<3>(in, result, Weigh(), 50), note(result);
    Differences(storage).SubtractRight(in, result, Weigh()), note(result);
    Differences(storage).SubtractRight(in, result, Weigh(), 60), note(result);
    for (int valid : {0, 199, 201, 384}) {
        Differences(storage).SubtractLeftPartialTile(in, result, Weigh(), valid), note(result);
        Differences(storage).SubtractLeftPartialTile(in, result, Weigh(), valid, 70), note(result);
        Differences(storage).SubtractRightPartialTile(in, result, Weigh(), valid), note(result);
    }
    Flags(flag_storage).FlagHeads(result, in, EveryFifthOrFalling()), note(result);
    Flags(flag_storage).FlagHeads(result, in, [](int a, int b) { return a != b; }, 0), note(result);
    Flags(flag_storage).FlagTails(result, in, EveryFifthOrFalling(), 9), note(result);
    Flags(flag_storage).FlagHeadsAndTails(result, tails, in, EveryFifthOrFalling());
    note(result), note(tails);
    Differences(storage).SubtractLeft(in, in, Weigh()), note(in);
    Differences(storage).SubtractRight(in, in, Weigh()), note(in);
    out[t] = hash;
}
