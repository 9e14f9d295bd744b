// Collectives. The native spelling of a warp's sum is the shortest that gives all 32 lanes the sum.
#include "twins.h"

#ifdef NATIVE
#include <hip/hip_cooperative_groups.h>

template <int control, int rows = 15, class Value> __device__ Value dpp(Value x)
{
    int word = __builtin_amdgcn_update_dpp(0, __builtin_bit_cast(int, x), control, rows, 15, true);
    return __builtin_bit_cast(Value, word);
}

template <int pattern, class Value> __device__ Value swizzle(Value x)
{
    return __builtin_bit_cast(Value,
                              __builtin_amdgcn_ds_swizzle(__builtin_bit_cast(int, x), pattern));
}

template <class Value> __device__ Value row_sum(Value x)
{
    x += dpp<0xb1>(x);        // quad_perm:[1,0,3,2]
    x += dpp<0x4e>(x);        // quad_perm:[2,3,0,1]
    x += dpp<0x141>(x);       // row_half_mirror
    return x + dpp<0x140>(x); // row_mirror
}

template <class Value> __device__ Value warp_sum(Value x)
{
    x = row_sum(x);
    return x + swizzle<0x401f>(x); // SWAP,16
}

template <class Value> __device__ Value warp_scan(Value x)
{
    x += dpp<0x111>(x), x += dpp<0x112>(x), x += dpp<0x114>(x), x += dpp<0x118>(x); // row_shr
#ifdef __GFX9__
    return x + dpp<0x142, 0xa>(x); // row_bcast:15
#else
    return x + dpp<0xe4, 0xa>(swizzle<0x1e0>(x)); // BROADCAST,32,15
#endif
}

// This sums whole waves, in any order.
__device__ float block_sum(float x)
{
    constexpr int lanes = __AMDGCN_WAVEFRONT_SIZE;
    __shared__ float sums[256 / lanes];
#ifdef __GFX9__
    x = row_sum(x), x += dpp<0x142>(x), x += dpp<0x143>(x); // row_bcast:15 and 31
#else
    x = warp_sum(x);
#endif
    if (threadIdx.x % lanes == lanes - 1)
        sums[threadIdx.x / lanes] = x;
    __syncthreads();
    if (threadIdx.x == 0) {
        x = sums[0];
        for (int wave = 1; wave < 256 / lanes; wave++)
            x += sums[wave];
    }
    return x;
}
#else
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/cub.cuh>

__device__ float xor_sum(float x)
{
    for (int distance = 16; distance > 0; distance /= 2)
        x += __shfl_xor_sync(~0u, x, distance);
    return x;
}

__device__ float down_sum(float x)
{
    for (int distance = 16; distance > 0; distance /= 2)
        x += __shfl_down_sync(~0u, x, distance);
    return x;
}

template <class Value> __device__ Value cub_scan(Value x)
{
    cub::WarpScan<Value>().InclusiveSum(x, x);
    return x;
}

#define TILE cg::tiled_partition<32>(cg::this_thread_block())
#endif

namespace cg = cooperative_groups;

// One thread reserves a place in a queue for each thread that wants one.
__device__ int reserve(int *length)
{
    cg::coalesced_group group = cg::coalesced_threads();
    int first = 0;
    if (group.thread_rank() == 0)
        first = atomicAdd(length, group.size());
    return group.shfl(first, 0) + group.thread_rank();
}

TWINS(shuffle_xor_sum, float, float, xor_sum(a), warp_sum(a))
TWINS(shuffle_down_sum, float, float, down_sum(a), warp_sum(a))
TWINS(reduce_add, int, int, __reduce_add_sync(~0u, a), __reduce_add_sync(__activemask(), a))
TWINS(tile_reduce, float, float, cg::reduce(TILE, a, cg::plus<float>()), warp_sum(a))
TWINS(tile_scan, int, int, cg::inclusive_scan(TILE, a), warp_scan(a))
TWINS(cub_warp_sum, float, float, cub::WarpReduce<float>().Sum(a), warp_sum(a))
TWINS(cub_block_sum, float, float, (cub::BlockReduce<float, 256>().Sum(a)), block_sum(a))
TWINS(cub_integer_scan, int, int, cub_scan(a), warp_scan(a))
TWINS(cub_float_scan, float, float, cub_scan(a), warp_scan(a))
TWINS(byte_perm, int, int, __byte_perm(a, b, 0x5140), __builtin_amdgcn_perm(b, a, 0x05010400))
KERNEL(coalesced_reserve, int, int, a > 0 ? reserve(out + 1024) : 0)
KERNEL(coalesced_shuffle, int, int, a > 0 ? cg::coalesced_threads().shfl(a, b) : 0)
