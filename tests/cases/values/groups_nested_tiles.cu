// A tile of a tile counts its rank within that parent, and votes with its own lanes alone.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x + out[threadIdx.x];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    cg::thread_block_tile<4> quad = cg::tiled_partition<4>(warp);
    cg::thread_group dynamic = cg::tiled_partition(warp, 8);
    out[t] = quad.meta_group_rank() | quad.meta_group_size() << 4 | quad.ballot(t % 3) << 8 |
             quad.match_any(t / 3) << 12 | unsigned(dynamic.thread_rank()) << 16 |
             cg::reduce(quad, t * 5 % 13, cg::greater<unsigned>()) << 20 |
             quad.shfl_xor(t, 1) << 24;
}
