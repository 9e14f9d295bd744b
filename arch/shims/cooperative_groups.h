/* CUDA's cooperative groups. A warp has the dialect's size: see <kiln/compat/lanes.h>. */
#ifndef KILN_COOPERATIVE_GROUPS_H
#define KILN_COOPERATIVE_GROUPS_H

#include <kiln/compat/lanes.h>

/*
 * In the hip dialect, HIP's cooperative groups may already have this namespace. They lack half of
 * the API, so Kiln's get another namespace, and the macro leads sources to it.
 */
#ifndef KILN_DIALECT_CUDA
#define cooperative_groups kiln_cooperative_groups
#endif

namespace cooperative_groups
{

/* A group of any kind, whose scope is known only at run time. */
class thread_group
{
  public:
    enum class Scope { warp, block, grid };

    KILN_INLINE thread_group(Scope scope, unsigned long long rank, unsigned long long count)
        : scope_(scope), rank_(rank), count_(count)
    {
    }

    KILN_INLINE unsigned long long thread_rank() const { return rank_; }
    KILN_INLINE unsigned long long num_threads() const { return count_; }
    KILN_INLINE unsigned long long size() const { return count_; }

    KILN_INLINE void sync() const
    {
        if (scope_ == Scope::warp)
            kiln_cuda::sync_warp();
        else if (scope_ == Scope::block)
            __syncthreads();
        else
            sync_grid();
    }

  protected:
    /*
     * The daemon finds the kernels that need a cooperative launch by this assembly label and the
     * one in sync_grid(). Neither adds an instruction. The optimiser drops this label from a kernel
     * that only asks the grid for its rank.
     */
    KILN_INLINE void label_as_grid() { __asm__("kiln_grid_group.%=:" : "=v"(label_)); }

  private:
    KILN_INLINE void sync_grid() const
    {
        __asm__("kiln_grid_sync.%=:" : : "v"(label_));
        __ockl_grid_sync();
    }

    Scope scope_;
    float label_ = 0; /* This value only makes the second label depend on the first. */
    unsigned long long rank_, count_;
};

struct thread_block : thread_group {
    struct arrival_token {
    };

    KILN_INLINE thread_block() : thread_group(Scope::block, thread_rank(), size()) {}

    static KILN_INLINE unsigned thread_rank()
    {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }

    static KILN_INLINE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static KILN_INLINE unsigned size() { return num_threads(); }
    static KILN_INLINE dim3 group_index() { return blockIdx; }
    static KILN_INLINE dim3 thread_index() { return threadIdx; }
    static KILN_INLINE dim3 dim_threads() { return blockDim; }
    static KILN_INLINE dim3 group_dim() { return blockDim; }
    static KILN_INLINE void sync() { __syncthreads(); }
    static KILN_INLINE arrival_token barrier_arrive() { return {}; }
    static KILN_INLINE void barrier_wait(arrival_token &&) { sync(); }
};

/* sync() needs a cooperative launch, as in CUDA. */
struct grid_group : thread_group {
    using Count = unsigned long long;
    using arrival_token = thread_block::arrival_token;

    KILN_INLINE grid_group() : thread_group(Scope::grid, thread_rank(), size()) { label_as_grid(); }

    static KILN_INLINE Count block_rank()
    {
        return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }

    static KILN_INLINE Count thread_rank()
    {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }

    static KILN_INLINE Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
    static KILN_INLINE Count num_threads() { return num_blocks() * thread_block::size(); }
    static KILN_INLINE Count size() { return num_threads(); }
    static KILN_INLINE dim3 block_index() { return blockIdx; }
    static KILN_INLINE dim3 dim_blocks() { return gridDim; }
    static KILN_INLINE dim3 group_dim() { return gridDim; }
    static KILN_INLINE bool is_valid() { return __ockl_grid_is_valid(); }
    static KILN_INLINE arrival_token barrier_arrive() { return {}; }
    KILN_INLINE void barrier_wait(arrival_token &&) const { sync(); }

    static KILN_INLINE dim3 dim_threads()
    {
        return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
    }

    static KILN_INLINE dim3 thread_index()
    {
        return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                    blockIdx.z * blockDim.z + threadIdx.z);
    }
};

/* CUDA before Ampere needs this memory for wide tiles. Here they have their own. */
template <unsigned max_block_size = 1024> struct block_tile_memory {
};

KILN_INLINE thread_block this_thread_block()
{
    return {};
}

template <unsigned size> KILN_INLINE thread_block this_thread_block(block_tile_memory<size> &)
{
    return {};
}

KILN_INLINE grid_group this_grid()
{
    return {};
}

template <class Group> KILN_INLINE void sync(const Group &group)
{
    group.sync();
}

template <class Group> KILN_INLINE void synchronize(const Group &group)
{
    group.sync();
}

template <class Group> KILN_INLINE auto thread_rank(const Group &group)
{
    return group.thread_rank();
}

template <class Group> KILN_INLINE auto group_size(const Group &group)
{
    return group.size();
}

template <class Group, class Function, class... Arguments>
KILN_INLINE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments)
{
    if (group.thread_rank() == 0)
        function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
KILN_INLINE auto invoke_one_broadcast(const Group &group, Function &&function,
                                      Arguments &&...arguments)
{
    decltype(function(static_cast<Arguments &&>(arguments)...)) result{};
    if (group.thread_rank() == 0)
        result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups

#include <kiln/compat/warp_groups.h>

#endif
