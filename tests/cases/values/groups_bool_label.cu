// A partition by a bool ranks its two parts by the label, and one by an int by their first lanes.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    auto by_bool = cg::labeled_partition(tile, t % 3 == 0);
    auto by_int = cg::labeled_partition(tile, int(t % 3 == 0));
    out[t] = by_bool.meta_group_rank() << 24 | by_bool.thread_rank() << 16 |
             by_int.meta_group_rank() << 8 | by_int.size();
}
