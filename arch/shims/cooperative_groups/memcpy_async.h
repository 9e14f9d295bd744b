/*
 * A group's asynchronous copy. Here it completes at once, so waiting for it only syncs the group.
 */
#ifndef KILN_COOPERATIVE_GROUPS_MEMCPY_ASYNC_H
#define KILN_COOPERATIVE_GROUPS_MEMCPY_ASYNC_H

#include <cooperative_groups.h>

namespace cooperative_groups
{

template <class Group, class Element>
KILN_INLINE void memcpy_async(const Group &group, Element *to, size_t to_count, const Element *from,
                              size_t from_count)
{
    for (size_t i = group.thread_rank(); i < kiln_cuda::lesser(to_count, from_count);
         i += group.size())
        to[i] = from[i];
}

template <class Group>
KILN_INLINE void memcpy_async(const Group &group, void *to, const void *from, size_t bytes)
{
    memcpy_async(group, (char *)to, bytes, (const char *)from, bytes);
}

template <class Group> KILN_INLINE void wait(const Group &group)
{
    group.sync();
}

template <unsigned stage, class Group> KILN_INLINE void wait_prior(const Group &group)
{
    group.sync();
}

} // namespace cooperative_groups

#endif
