/* The part of <cooperative_groups.h> for groups within one warp: tiles and coalesced groups. */
#ifndef KILN_COMPAT_WARP_GROUPS_H
#define KILN_COMPAT_WARP_GROUPS_H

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

template <unsigned width, class Parent = void> class thread_block_tile;

template <unsigned width>
class thread_block_tile<width, void> : public warp_group<thread_block_tile<width, void>>
{
    static_assert(width && !(width & (width - 1)), "a tile's size must be a power of two");
    static_assert(width <= kiln_cuda::warp_size, "Kiln has no tiles wider than a warp");
    using Lanes = kiln_cuda::Lanes;

  public:
    KILN_INLINE thread_block_tile(unsigned meta_rank, unsigned meta_count)
        : warp_group<thread_block_tile>(thread_rank(), width, meta_rank, meta_count)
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
        : warp_group(__builtin_popcountll(lanes & ((Lanes(1) << kiln_cuda::lane()) - 1)),
                     __builtin_popcountll(lanes), meta_rank, meta_count),
          lanes_(lanes)
    {
    }

    KILN_INLINE unsigned num_threads() const { return thread_group::size(); }
    KILN_INLINE unsigned size() const { return thread_group::size(); }
    KILN_INLINE Lanes lanes() const { return lanes_; }

    KILN_INLINE Lanes ranks(Lanes mask) const
    {
        Lanes packed = 0, bit = 1;
        for (Lanes left = lanes_; left; left &= left - 1, bit <<= 1)
            packed |= mask & left & -left ? bit : 0;
        return packed;
    }

    template <class Value> KILN_INLINE Value shfl(Value value, unsigned rank) const
    {
        Lanes left = lanes_;
        for (rank %= size(); rank; rank--)
            left &= left - 1;
        return kiln_cuda::read_lane(value, kiln_cuda::first_lane(left));
    }

    template <class Value> KILN_INLINE Value shfl_up(Value value, unsigned delta) const
    {
        return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
    }

    template <class Value> KILN_INLINE Value shfl_down(Value value, unsigned delta) const
    {
        return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
    }

  private:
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

template <unsigned width, class Parent>
KILN_INLINE thread_block_tile<width, Parent> tiled_partition(const Parent &parent)
{
    return {unsigned(parent.thread_rank() / width), unsigned((parent.size() + width - 1) / width)};
}

KILN_INLINE thread_group tiled_partition(const thread_group &parent, unsigned width)
{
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
