/* Reductions over a tile or a coalesced group. They combine in CUDA's order, so that sums of
 * floats round alike. */
#ifndef KILN_COOPERATIVE_GROUPS_REDUCE_H
#define KILN_COOPERATIVE_GROUPS_REDUCE_H

#include <cooperative_groups/scan.h>

namespace cooperative_groups
{

template <unsigned width, class Parent, class Value, class Combine>
KILN_INLINE Value reduce(const thread_block_tile<width, Parent> &, Value value, Combine combine)
{
    return kiln_cuda::reduce_segment(value, width, combine);
}

template <class Value, class Combine>
KILN_INLINE Value reduce(const coalesced_group &group, Value value, Combine combine)
{
    if (group.size() == kiln_cuda::warp_size)
        return kiln_cuda::reduce_segment(value, kiln_cuda::warp_size, combine);
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

} // namespace cooperative_groups

#endif
