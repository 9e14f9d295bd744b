/*
 * The part of <cooperative_groups.h> for tiles that are wider than a warp.
 *
 * AMD's barrier holds the whole thread block, but its tiles may take different paths. So the waves
 * of a tile meet at a counter in shared memory. They pass values through a slot for each warp.
 */
#ifndef KILN_COMPAT_WIDE_TILES_H
#define KILN_COMPAT_WIDE_TILES_H

namespace cooperative_groups
{

template <unsigned width> class kiln_wide_tile
{
    static constexpr unsigned max_block_size = 1024, warp_size = kiln_cuda::warp_size;
    static constexpr unsigned waves = width / kiln_cuda::wave_size;
    static_assert(width <= max_block_size, "a tile is at most a thread block of 1024 threads");

  public:
    static constexpr unsigned kiln_warps = width / warp_size;

    KILN_INLINE kiln_wide_tile(unsigned meta_rank, unsigned meta_count)
        : meta_rank_(meta_rank), meta_count_(meta_count)
    {
    }

    static KILN_INLINE unsigned thread_rank() { return thread_block::thread_rank() % width; }
    static KILN_INLINE constexpr unsigned num_threads() { return width; }
    static KILN_INLINE constexpr unsigned size() { return width; }
    KILN_INLINE unsigned meta_group_rank() const { return meta_rank_; }
    KILN_INLINE unsigned meta_group_size() const { return meta_count_; }

    static KILN_INLINE void sync()
    {
        require_whole_wave();
        if (waves == 1)
            kiln_cuda::sync_warp();
        else if (is_whole_block())
            __syncthreads();
        else
            meet_at_counter();
    }

    /* As in CUDA, all threads must name the same source. */
    template <class Value> static KILN_INLINE Value shfl(Value value, unsigned source)
    {
        source %= width;
        return exchange(value, thread_rank() == source, source / warp_size);
    }

    static KILN_INLINE int any(int predicate)
    {
        return kiln_cuda::ballot(kiln_gather(int(kiln_cuda::ballot(predicate) != 0), 0)) != 0;
    }

    static KILN_INLINE int all(int predicate) { return !any(!predicate); }

    /* Takes a value from lane `giver` of each warp. Lane n of every warp receives warp n's. */
    template <class Value> static KILN_INLINE Value kiln_gather(Value value, unsigned giver)
    {
        return exchange(value, kiln_cuda::lane() == giver, kiln_cuda::lane() % kiln_warps);
    }

    /*
     * Clears the tile's counter. All threads of the parent call this, as CUDA requires. The first
     * barrier waits for any wave that is still leaving an earlier tile of this width.
     */
    template <class Parent> static KILN_INLINE void kiln_start(const Parent &parent)
    {
        if (waves == 1 || is_whole_block())
            return;
        parent.sync();
        if (thread_rank() == 0)
            *arrivals() = 0;
        parent.sync();
    }

  private:
    static KILN_INLINE bool is_whole_block()
    {
        return width == max_block_size || thread_block::size() <= width;
    }

    /*
     * Stops the kernel if the two warps of a wave come from different branches. A wave runs its
     * branches in turn, so the first warp could only wait for ever, or go on too early.
     */
    static KILN_INLINE void require_whole_wave()
    {
        constexpr unsigned long long firsts = kiln_cuda::wave_size == 64 ? 0x100000001 : 1;
        if ((KILN_WAVE_BALLOT(true) & firsts) != firsts)
            __builtin_trap();
    }

    /* Counts how often the tile's waves have arrived at its barrier. */
    static __device__ unsigned *arrivals()
    {
        __shared__ unsigned counters[max_block_size / width];
        return &counters[thread_block::thread_rank() / width];
    }

    static KILN_INLINE void meet_at_counter()
    {
        constexpr int scope = __HIP_MEMORY_SCOPE_WORKGROUP;
        unsigned earlier = 0;
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
        if (kiln_cuda::lane_in_wave() == 0)
            earlier = __hip_atomic_fetch_add(arrivals(), 1, __ATOMIC_RELAXED, scope);
        unsigned last = __builtin_amdgcn_readfirstlane(earlier) | (waves - 1);
        while (int(__hip_atomic_load(arrivals(), __ATOMIC_RELAXED, scope) - last) <= 0)
            __builtin_amdgcn_s_sleep(1);
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    }

    template <int bytes> static __device__ void *slot(unsigned warp)
    {
        __shared__ unsigned slots[max_block_size / warp_size][(bytes + 3) / 4];
        return slots[thread_block::thread_rank() / width * kiln_warps + warp];
    }

    /* At most one thread of each warp `gives` its value. Each thread takes that of one warp. */
    template <class Value>
    static KILN_INLINE Value exchange(Value value, bool gives, unsigned source_warp)
    {
        if (gives)
            __builtin_memcpy(slot<sizeof value>(thread_rank() / warp_size), &value, sizeof value);
        sync();
        __builtin_memcpy((void *)&value, slot<sizeof value>(source_warp), sizeof value);
        sync();
        return value;
    }

    unsigned meta_rank_, meta_count_;
};

} // namespace cooperative_groups

#endif
