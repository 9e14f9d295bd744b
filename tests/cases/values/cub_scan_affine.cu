// A scan whose operator does not commute, as in a state-space model, keeps its operands in order.
#include <cub/cub.cuh>
struct Compose {
    __device__ uint2 operator()(uint2 a, uint2 b) const { return {a.x * b.x, a.y * b.x + b.y}; }
};
extern "C" __global__ void probe(unsigned *out)
{
    using Scan = cub::BlockScan<uint2, 128>;
    __shared__ Scan::TempStorage storage;
    unsigned t = threadIdx.x + out[threadIdx.x];
    uint2 steps[2] = {{2 * t + 1, t}, {3, t * t}}, total;
    Scan(storage).ExclusiveScan(steps, steps, uint2{5, 7}, Compose(), total);
    out[t] = steps[0].y + 3 * steps[1].y + 5 * total.y;
}
