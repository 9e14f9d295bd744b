/* Reductions over a tile or a coalesced group. They combine in CUDA's order, so that sums of
 * floats round alike. */
#ifndef KILN_COOPERATIVE_GROUPS_REDUCE_H
#define KILN_COOPERATIVE_GROUPS_REDUCE_H

#include <cooperative_groups/scan.h>

namespace cooperative_groups
{

template <unsigned width, class Parent, class Value, class Combine>
KILN_INLINE Value reduce(const thread_block_tile<width, Parent> &tile, Value value, Combine combine)
{
    using namespace kiln_cuda;
    value = reduce_segment<lesser<int>(width, warp_size)>(value, combine);
    if constexpr (width > warp_size)
        return reduce_segment<width / warp_size>(tile.kiln_gather(value, 0), combine);
    return value;
}

template <class Value, class Combine>
KILN_INLINE Value reduce(const coalesced_group &group, Value value, Combine combine)
{
    if (group.size() == kiln_cuda::warp_size)
        return kiln_cuda::reduce_segment<kiln_cuda::warp_size>(value, combine);
    return kiln_cuda::read_lane(inclusive_scan(group, value, combine),
                                kiln_cuda::last_lane(group.lanes()));
}

/* The _async functions below complete before they return. */
template <class Group, class Atomic, class Value, class Combine>
KILN_INLINE void reduce_update_async(const Group &group, Atomic &&atomic, Value value,
                                     Combine combine)
{
    kiln_update(group, atomic, reduce(group, value, combine), combine);
}

template <class Group, class Atomic, class Value, class Combine>
KILN_INLINE auto reduce_store_async(const Group &group, Atomic &&atomic, Value value,
                                    Combine combine) -> decltype(atomic.store(value))
{
    value = reduce(group, value, combine);
    if (group.thread_rank() == 0)
        atomic.store(value);
}

template <class Group, class Value, class Combine>
KILN_INLINE void reduce_store_async(const Group &group, Value *out,
                                    kiln_cuda::Converted<Value> value, Combine combine)
{
    value = reduce(group, value, combine);
    if (group.thread_rank() == 0)
        *out = value;
}

} // namespace cooperative_groups

#endif
