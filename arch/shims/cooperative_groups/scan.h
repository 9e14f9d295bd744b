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

} // namespace cooperative_groups

#endif
