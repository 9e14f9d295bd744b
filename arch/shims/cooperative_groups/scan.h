/* Prefix sums over a tile or a coalesced group, and the operators that they and reduce() take. */
#ifndef KILN_COOPERATIVE_GROUPS_SCAN_H
#define KILN_COOPERATIVE_GROUPS_SCAN_H

#include <cooperative_groups.h>
#include <kiln/compat/lane_scans.h>

namespace cooperative_groups
{

#define KILN_GROUP_OPERATOR(name, result)                                       \
    template <class Value> struct name {                                        \
        KILN_INLINE Value operator()(Value a, Value b) const { return result; } \
    }

KILN_GROUP_OPERATOR(plus, a + b);
KILN_GROUP_OPERATOR(less, b < a ? b : a);
KILN_GROUP_OPERATOR(greater, a < b ? b : a);
KILN_GROUP_OPERATOR(bit_and, (a & b));
KILN_GROUP_OPERATOR(bit_or, a | b);
KILN_GROUP_OPERATOR(bit_xor, a ^ b);

#undef KILN_GROUP_OPERATOR

/* Scans the caller's warp, or the part of it that is the group. */
template <class Group, class Value, class Combine>
KILN_INLINE Value kiln_scan_warp(const Group &, Value value, Combine combine)
{
    constexpr int width = kiln_cuda::lesser<int>(Group::size(), kiln_cuda::warp_size);
    return kiln_cuda::scan_segment<width, __is_same(Combine, plus<Value>)>(
        value, [&](Value below, Value own) KILN_LAMBDA { return combine(own, below); });
}

/* After each step, a thread learns its next source from the thread that it has just read. */
template <class Value, class Combine>
KILN_INLINE Value kiln_scan_warp(const coalesced_group &group, Value value, Combine combine)
{
    unsigned source = group.kiln_previous_lane();
    for (unsigned step = 1; step < group.size(); step *= 2) {
        Value below = kiln_cuda::read_lane(value, source);
        source = kiln_cuda::read_lane(source, source);
        if (group.thread_rank() >= step)
            value = combine(value, below);
    }
    return value;
}

template <class Group, class = void> constexpr bool kiln_is_wide = false;
template <class Group> constexpr bool kiln_is_wide<Group, decltype(void(Group::kiln_warps))> = true;

/*
 * Scans a tile wider than a warp. `start` takes the tile's total and what the warps before the
 * caller's add up to. It returns what the caller's warp starts from, which the first warp uses only
 * if `first_warp_starts`.
 */
template <bool inclusive, bool first_warp_starts, class Tile, class Value, class Combine,
          class Start>
KILN_INLINE Value kiln_scan_wide(const Tile &tile, Value value, Combine combine, Start start)
{
    using namespace kiln_cuda;
    unsigned warp = tile.thread_rank() / warp_size;
    value = kiln_scan_warp(tile, value, combine);
    Value totals = kiln_scan_warp(thread_block_tile<Tile::kiln_warps>(0, 1),
                                  tile.kiln_gather(value, warp_size - 1), combine);
    Value before = start(read_lane(totals, Tile::kiln_warps - 1),
                         warp ? read_lane(totals, warp - 1) : Value{});
    if (!inclusive) {
        value = shuffle_up(value, 1, warp_size);
        if (lane() == 0)
            return before;
    }
    return warp || first_warp_starts ? combine(value, before) : value;
}

template <bool inclusive, class Group, class Value, class Combine>
KILN_INLINE Value kiln_scan(const Group &group, Value value, Combine combine)
{
    if constexpr (kiln_is_wide<Group>) {
        return kiln_scan_wide<inclusive, false>(group, value, combine,
                                                [](Value, Value before) { return before; });
    } else {
        value = kiln_scan_warp(group, value, combine);
        if (inclusive)
            return value;
        Value below = group.shfl_up(value, 1);
        return group.thread_rank() ? below : Value{};
    }
}

template <class Group, class Value, class Combine = plus<Value>>
KILN_INLINE Value inclusive_scan(const Group &group, Value value, Combine combine = {})
{
    return kiln_scan<true>(group, value, combine);
}

template <class Group, class Value, class Combine = plus<Value>>
KILN_INLINE Value exclusive_scan(const Group &group, Value value, Combine combine = {})
{
    return kiln_scan<false>(group, value, combine);
}

/* Combines the last thread's value into a cuda::atomic or atomic_ref. Returns its old value. */
template <class Group, class Atomic, class Value, class Combine>
KILN_INLINE Value kiln_update(const Group &group, Atomic &atomic, Value value, Combine combine)
{
    Value old{};
    if (group.thread_rank() == group.size() - 1) {
        while (!atomic.compare_exchange_weak(old, combine(old, value))) {
        }
    }
    return group.shfl(old, group.size() - 1);
}

template <bool inclusive, class Group, class Atomic, class Value, class Combine>
KILN_INLINE Value kiln_scan_update(const Group &group, Atomic &atomic, Value value, Combine combine)
{
    if constexpr (kiln_is_wide<Group>) {
        auto start = [&](Value total, Value before) KILN_LAMBDA {
            Value old = kiln_update(group, atomic, total, combine);
            return group.thread_rank() < kiln_cuda::warp_size ? old : combine(before, old);
        };
        return kiln_scan_wide<inclusive, true>(group, value, combine, start);
    } else {
        value = kiln_scan_warp(group, value, combine);
        Value old = kiln_update(group, atomic, value, combine);
        if (!inclusive)
            value = group.shfl_up(value, 1);
        return inclusive || group.thread_rank() ? combine(old, value) : old;
    }
}

/* These two scans start from the atomic's value, and leave their last result in it. */
template <class Group, class Atomic, class Value, class Combine = plus<Value>>
KILN_INLINE Value inclusive_scan_update(const Group &group, Atomic &&atomic, Value value,
                                        Combine combine = {})
{
    return kiln_scan_update<true>(group, atomic, value, combine);
}

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
KILN_INLINE Value exclusive_scan_update(const Group &group, Atomic &&atomic, Value value,
                                        Combine combine = {})
{
    return kiln_scan_update<false>(group, atomic, value, combine);
}

} // namespace cooperative_groups

#endif
