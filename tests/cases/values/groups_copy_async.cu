// A block's asynchronous copy counts bytes with one size, and elements with two.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
namespace cg = cooperative_groups;
extern "C" __global__ void probe(unsigned *out)
{
    __shared__ unsigned tile[128];
    auto block = cg::this_thread_block();
    unsigned t = threadIdx.x;
    out[t] = t * 0x01010101, tile[t] = 7;
    block.sync();
    cg::memcpy_async(block, tile, out + 64, 40);
    cg::memcpy_async(block, tile + 64, 50, out + 3, 40);
    cg::wait(block);
    out[t] = tile[t];
}
