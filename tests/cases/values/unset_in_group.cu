// The leader of a coalesced group reserves room for all, and its unset neighbours ask it where.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto group = cg::binary_partition(warp, t % 3 == 0);
    unsigned start;
    if (group.thread_rank() == group.size() - 1)
        start = atomicAdd(out + t, group.size() << 16) + t;
    atomicAdd(out + t, group.shfl_down(start, group.size() - 1 - group.thread_rank()));
}
