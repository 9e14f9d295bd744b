/* The part of <cooperative_groups.h> for groups within one warp, and for partitions. */
#ifndef KILN_COMPAT_WARP_GROUPS_H
#define KILN_COMPAT_WARP_GROUPS_H

#include <kiln/compat/wide_tiles.h>

namespace cooperative_groups
{

/*
 * The base of tiles and coalesced groups. Group must define lanes(), the mask of its members, and
 * ranks(), which turns a mask of lanes into a mask of their ranks in the group.
 */
template <class Group> class warp_group : public thread_group
{
  public:
    using Lanes = kiln_cuda::Lanes;

    KILN_INLINE warp_group(unsigned rank, unsigned count, unsigned meta_rank, unsigned meta_count)
        : thread_group(Scope::warp, rank, count), meta_rank_(meta_rank), meta_count_(meta_count)
    {
    }

    KILN_INLINE unsigned thread_rank() const { return thread_group::thread_rank(); }
    KILN_INLINE unsigned meta_group_rank() const { return meta_rank_; }
    KILN_INLINE unsigned meta_group_size() const { return meta_count_; }
    KILN_INLINE int any(int predicate) const { return votes(predicate) != 0; }
    KILN_INLINE int all(int predicate) const { return votes(!predicate) == 0; }
    KILN_INLINE Lanes ballot(int predicate) const { return self().ranks(votes(predicate)); }

    template <class Value> KILN_INLINE Lanes match_any(Value value) const
    {
        return self().ranks(kiln_cuda::match(self().lanes(), value));
    }

    template <class Value> KILN_INLINE Lanes match_all(Value value, int &all_match) const
    {
        Lanes peers = match_any(value);
        all_match = peers == ballot(true);
        return all_match ? peers : 0;
    }

  private:
    KILN_INLINE const Group &self() const { return static_cast<const Group &>(*this); }
    KILN_INLINE Lanes votes(bool predicate) const
    {
        return kiln_cuda::ballot(predicate) & self().lanes();
    }

    unsigned meta_rank_, meta_count_;
};

template <unsigned width> class kiln_warp_tile : public warp_group<kiln_warp_tile<width>>
{
    using Lanes = kiln_cuda::Lanes;

  public:
    KILN_INLINE kiln_warp_tile(unsigned meta_rank, unsigned meta_count)
        : warp_group<kiln_warp_tile>(thread_rank(), width, meta_rank, meta_count)
    {
    }

    static KILN_INLINE unsigned thread_rank() { return kiln_cuda::lane() % width; }
    static KILN_INLINE constexpr unsigned num_threads() { return width; }
    static KILN_INLINE constexpr unsigned size() { return width; }
    static KILN_INLINE void sync() { kiln_cuda::sync_warp(); }
    static KILN_INLINE Lanes lanes()
    {
        return Lanes(-1) >> (kiln_cuda::warp_size - width) << start();
    }
    static KILN_INLINE Lanes ranks(Lanes mask) { return mask >> start(); }

#define KILN_TILE_SHUFFLE(name, shuffle)                                                \
    template <class Value> static KILN_INLINE Value name(Value value, unsigned operand) \
    {                                                                                   \
        return kiln_cuda::shuffle(value, operand, width);                               \
    }

    KILN_TILE_SHUFFLE(shfl, shuffle);
    KILN_TILE_SHUFFLE(shfl_up, shuffle_up);
    KILN_TILE_SHUFFLE(shfl_down, shuffle_down);
    KILN_TILE_SHUFFLE(shfl_xor, shuffle_xor);

#undef KILN_TILE_SHUFFLE

  private:
    static KILN_INLINE unsigned start()
    {
        return kiln_cuda::lane() & -width;
    }
};

template <unsigned width>
using kiln_tile = typename kiln_cuda::Choose<(width > kiln_cuda::warp_size), kiln_wide_tile<width>,
                                             kiln_warp_tile<width>>::Type;

template <unsigned width, class Parent = void> class thread_block_tile;

template <unsigned width> class thread_block_tile<width, void> : public kiln_tile<width>
{
    static_assert(width && !(width & (width - 1)), "a tile's size must be a power of two");
    using Tile = kiln_tile<width>;

  public:
    using Tile::Tile;
};

template <unsigned width, class Parent> class thread_block_tile : public thread_block_tile<width>
{
  public:
    using thread_block_tile<width>::thread_block_tile;
};

class coalesced_group : public warp_group<coalesced_group>
{
  public:
    KILN_INLINE explicit coalesced_group(Lanes lanes, unsigned meta_rank = 0,
                                         unsigned meta_count = 1)
        : warp_group(__builtin_popcountll(lanes & lanes_below(kiln_cuda::lane())),
                     __builtin_popcountll(lanes), meta_rank, meta_count),
          lanes_(lanes)
    {
    }

    KILN_INLINE unsigned num_threads() const { return thread_group::size(); }
    KILN_INLINE unsigned size() const { return thread_group::size(); }
    KILN_INLINE Lanes lanes() const { return lanes_; }

    KILN_INLINE Lanes ranks(Lanes mask) const
    {
        if (lanes_ == Lanes(-1))
            return mask;
        Lanes packed = 0, bit = 1;
        for (Lanes left = lanes_; left; left &= left - 1, bit <<= 1)
            packed |= mask & left & -left ? bit : 0;
        return packed;
    }

    template <class Value> KILN_INLINE Value shfl(Value value, unsigned rank) const
    {
        return kiln_cuda::read_lane(value, lane_of(rank % kiln_cuda::warp_size));
    }

    template <class Value> KILN_INLINE Value shfl_up(Value value, unsigned delta) const
    {
        if (kiln_cuda::is_certain(delta == 1))
            return kiln_cuda::read_lane(value, kiln_previous_lane());
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
    }

    template <class Value> KILN_INLINE Value shfl_down(Value value, unsigned delta) const
    {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
    }

    /* Returns the lane of the member before the caller. The first member gets its own. */
    KILN_INLINE unsigned kiln_previous_lane() const
    {
        Lanes before = lanes_ & lanes_below(kiln_cuda::lane());
        return before ? kiln_cuda::last_lane(before) : kiln_cuda::lane();
    }

  private:
    static KILN_INLINE Lanes lanes_below(unsigned lane) { return (Lanes(1) << lane) - 1; }

    /* Searches for the last lane that has no more than `rank` members below it. */
    KILN_INLINE unsigned lane_of(unsigned rank) const
    {
        if (kiln_cuda::is_certain(rank == 0))
            return kiln_cuda::first_lane(lanes_);
        unsigned lane = 0;
#pragma unroll
        for (unsigned step = kiln_cuda::warp_size / 2; step; step /= 2) {
            unsigned members_below = __builtin_popcountll(lanes_ & lanes_below(lane + step));
            lane = members_below <= rank ? lane + step : lane;
        }
        return lane;
    }

    Lanes lanes_;
};

KILN_INLINE coalesced_group coalesced_threads()
{
    return coalesced_group(kiln_cuda::ballot(true));
}

KILN_SUPPLY thread_block_tile<1> this_thread()
{
    return {0, 1};
}

template <class Parent> constexpr bool kiln_can_hold_tile(unsigned, const Parent *)
{
    return __is_same(Parent, thread_block);
}

template <unsigned parent_width, class Above>
constexpr bool kiln_can_hold_tile(unsigned width, const thread_block_tile<parent_width, Above> *)
{
    return parent_width > width;
}

template <unsigned width, class Parent>
KILN_INLINE thread_block_tile<width, Parent> tiled_partition(const Parent &parent)
{
    if constexpr (width > kiln_cuda::warp_size) {
        static_assert(
            kiln_can_hold_tile(width, (const Parent *)nullptr),
            "the parent of a tile wider than a warp must be a thread block or a wider tile");
        kiln_wide_tile<width>::kiln_start(parent);
    }
    return {unsigned(parent.thread_rank() / width), unsigned((parent.size() + width - 1) / width)};
}

/* As in CUDA, a width that is given at run time stops the kernel if it is more than a warp. */
KILN_INLINE thread_group tiled_partition(const thread_group &parent, unsigned width)
{
    if (width > kiln_cuda::warp_size)
        __builtin_trap();
    return {thread_group::Scope::warp, parent.thread_rank() % width, width};
}

KILN_SUPPLY coalesced_group tiled_partition(const coalesced_group &parent, unsigned width)
{
    unsigned tile = parent.thread_rank() / width;
    return coalesced_group(kiln_cuda::match(parent.lanes(), tile), tile,
                           (parent.size() + width - 1) / width);
}

/* Splits a group by label. The new groups are ranked in the order of their first lanes. */
template <class Parent, class Label>
KILN_INLINE coalesced_group labeled_partition(const Parent &parent, Label label)
{
    kiln_cuda::Lanes lanes = kiln_cuda::match(parent.lanes(), label), first = lanes & -lanes;
    kiln_cuda::Lanes firsts =
        kiln_cuda::ballot(kiln_cuda::first_lane(lanes) == kiln_cuda::lane()) & parent.lanes();
    return coalesced_group(lanes, __builtin_popcountll(firsts & (first - 1)),
                           __builtin_popcountll(firsts));
}

template <class Parent>
KILN_INLINE coalesced_group binary_partition(const Parent &parent, bool label)
{
    kiln_cuda::Lanes chosen = kiln_cuda::ballot(label) & parent.lanes();
    if (chosen == 0 || chosen == parent.lanes())
        return coalesced_group(parent.lanes());
    return coalesced_group(label ? chosen : chosen ^ parent.lanes(), label, 2);
}

template <class Parent>
KILN_INLINE coalesced_group labeled_partition(const Parent &parent, bool label)
{
    return binary_partition(parent, label);
}

} // namespace cooperative_groups

#endif
