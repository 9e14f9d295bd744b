/* Prefix sums over a tile or a coalesced group, and the operators that they and reduce() take. */
#ifndef KILN_COOPERATIVE_GROUPS_SCAN_H
#define KILN_COOPERATIVE_GROUPS_SCAN_H

#include <cooperative_groups.h>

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

template <class Group, class Value, class Combine = plus<Value>>
KILN_INLINE Value inclusive_scan(const Group &group, Value value, Combine combine = {})
{
    for (unsigned step = 1; step < group.size(); step *= 2) {
        Value below = group.shfl_up(value, step);
        if (group.thread_rank() >= step)
            value = combine(value, below);
    }
    return value;
}

template <class Group, class Value, class Combine = plus<Value>>
KILN_INLINE Value exclusive_scan(const Group &group, Value value, Combine combine = {})
{
    Value below = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? below : Value{};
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

/* These two scans start from the atomic's value, and leave their last result in it. */
template <class Group, class Atomic, class Value, class Combine = plus<Value>>
KILN_INLINE Value inclusive_scan_update(const Group &group, Atomic &&atomic, Value value,
                                        Combine combine = {})
{
    value = inclusive_scan(group, value, combine);
    return combine(kiln_update(group, atomic, value, combine), value);
}

template <class Group, class Atomic, class Value, class Combine = plus<Value>>
KILN_INLINE Value exclusive_scan_update(const Group &group, Atomic &&atomic, Value value,
                                        Combine combine = {})
{
    value = inclusive_scan(group, value, combine);
    Value old = kiln_update(group, atomic, value, combine), below = group.shfl_up(value, 1);
    return group.thread_rank() ? combine(old, below) : old;
}

} // namespace cooperative_groups

#endif
