/*
 * The warp functions that take a mask of lanes. For the hip dialect, this file also replaces the
 * functions that return a mask.
 */
#ifndef KILN_COMPAT_WARP_H
#define KILN_COMPAT_WARP_H

#include <kiln/compat/warp_widths.h>

namespace kiln_cuda
{

/* CUDA has no shuffle for types smaller than int, so shuffling one returns an int. */
template <class Value, bool = __is_convertible_to(Value, int) && !__is_class(Value)>
struct Promote : Identity<Value> {
};
template <class Value> struct Promote<Value, true> : Identity<decltype(+Value())> {
};
template <class Value> using Promoted = typename Promote<Value>::Type;

/* The type of a returned set of lanes. In HIP, a 64-bit mask gives a 64-bit result on every GPU. */
#ifdef KILN_DIALECT_CUDA
template <class Mask> using LanesFor = Lanes;
#else
template <class Mask>
using LanesFor = typename Choose<sizeof(Mask) == 8, unsigned long long, Lanes>::Type;
#endif

/* Returns the active lanes of `members` if all have the same bits in `value`, and else none. */
template <int size = warp_size, class Value>
KILN_INLINE LanesOf<size> lanes_if_all_match(Value value, LanesOf<size> members)
{
    LanesOf<size> active = ballot<size>(true) & members;
    Bits<Value> first = read_lane<size>(bits_of(value), first_lane(active));
    return ballot<size>(bits_of(value) != first) & members ? 0 : active;
}

} // namespace kiln_cuda

/*
 * Each function that checks its mask ends with this parameter, which records where it was called.
 */
#define KILN_CALLER kiln_cuda::Caller caller = kiln_cuda::Caller()

/* Operand must be the type that HIP's function takes, or HIP's would be the better overload. */
#define KILN_SHUFFLE(name, shuffle, Operand, distance)                                       \
    template <class Mask, class Value>                                                       \
    KILN_OVERRIDE kiln_cuda::Promoted<Value> name(Mask mask, Value value, Operand operand,   \
                                                  int width = kiln_cuda::whole_warp<Mask>(), \
                                                  KILN_CALLER)                               \
    {                                                                                        \
        return kiln_cuda::shuffle(value, operand,                                            \
                                  kiln_cuda::checked_width(mask, width, distance, caller));  \
    }

KILN_SHUFFLE(__shfl_sync, shuffle, int, 0);
KILN_SHUFFLE(__shfl_up_sync, shuffle_up, unsigned, 0);
KILN_SHUFFLE(__shfl_down_sync, shuffle_down, unsigned, operand);
KILN_SHUFFLE(__shfl_xor_sync, shuffle_xor, int, operand);

#undef KILN_SHUFFLE

template <class Mask>
KILN_OVERRIDE kiln_cuda::LanesFor<Mask> __ballot_sync(Mask mask, int predicate, KILN_CALLER)
{
    return kiln_cuda::members(mask, caller) & kiln_cuda::checked_ballot(predicate, caller);
}

template <class Mask> KILN_OVERRIDE int __any_sync(Mask mask, int predicate, KILN_CALLER)
{
    return (kiln_cuda::ballot(predicate) & kiln_cuda::members(mask, caller)) != 0;
}

template <class Mask> KILN_OVERRIDE int __all_sync(Mask mask, int predicate, KILN_CALLER)
{
    return !__any_sync(mask, !predicate, caller);
}

template <class Mask> KILN_OVERRIDE int __uni_sync(Mask mask, int predicate, KILN_CALLER)
{
    return __all_sync(mask, predicate, caller) | !__any_sync(mask, predicate, caller);
}

template <class Mask, class Value>
KILN_OVERRIDE kiln_cuda::LanesFor<Mask> __match_any_sync(Mask mask, Value value, KILN_CALLER)
{
    kiln_cuda::Lanes peers = kiln_cuda::match(kiln_cuda::members(mask, caller), value);
    return peers & kiln_cuda::checked_ballot(true, caller);
}

template <class Mask, class Value>
KILN_OVERRIDE kiln_cuda::LanesFor<Mask> __match_all_sync(Mask mask, Value value, int *all_match,
                                                         KILN_CALLER)
{
    auto lanes = kiln_cuda::lanes_if_all_match(value, kiln_cuda::members(mask, caller));
    *all_match = lanes != 0;
    return lanes;
}

/*
 * From ROCm 7 on, HIP has faster reductions, which are called once the mask has been checked. The
 * using-declarations keep them callable, since they ignore later overloads.
 */
#if HIP_VERSION_MAJOR >= 7 && !defined(HIP_DISABLE_WARP_SYNC_BUILTINS)
namespace kiln_hip
{
using ::__reduce_add_sync, ::__reduce_min_sync, ::__reduce_max_sync;
using ::__reduce_and_sync, ::__reduce_or_sync, ::__reduce_xor_sync;
} // namespace kiln_hip
#define KILN_REDUCE_BY_HIP(name)     \
    if constexpr (sizeof(Mask) == 8) \
    return kiln_hip::name(mask, value)
#else
#define KILN_REDUCE_BY_HIP(name)
#endif

#define KILN_REDUCE(name, Word, result)                                              \
    template <class Mask>                                                            \
    KILN_OVERRIDE Word __reduce_##name##_sync(Mask mask, Word value, KILN_CALLER)    \
    {                                                                                \
        kiln_cuda::Lanes members = kiln_cuda::members(mask, caller);                 \
        KILN_REDUCE_BY_HIP(__reduce_##name##_sync);                                  \
        return kiln_cuda::reduce_lanes(members, value,                               \
                                       [](Word a, Word b) { return Word(result); }); \
    }

KILN_REDUCE(add, int, unsigned(a) + b);
KILN_REDUCE(add, unsigned, a + b);
KILN_REDUCE(min, int, kiln_cuda::lesser(a, b));
KILN_REDUCE(min, unsigned, kiln_cuda::lesser(a, b));
KILN_REDUCE(max, int, kiln_cuda::greater(a, b));
KILN_REDUCE(max, unsigned, kiln_cuda::greater(a, b));
KILN_REDUCE(and, unsigned, (a & b));
KILN_REDUCE(or, unsigned, a | b);
KILN_REDUCE(xor, unsigned, a ^ b);

#undef KILN_REDUCE
#undef KILN_REDUCE_BY_HIP

template <class Mask = unsigned> KILN_OVERRIDE void __syncwarp(Mask = 0)
{
    kiln_cuda::sync_warp();
}

#ifdef KILN_DIALECT_CUDA
KILN_SUPPLY unsigned __activemask()
{
    return kiln_cuda::ballot(true);
}
#else
KILN_OVERRIDE unsigned long long __ballot(int predicate, KILN_CALLER)
{
    return __ballot_sync(~0ull, predicate, caller);
}

KILN_OVERRIDE unsigned long long __activemask(KILN_CALLER)
{
    return __ballot(true, caller);
}

template <class Value> KILN_OVERRIDE unsigned long long __match_any(Value value, KILN_CALLER)
{
    return __match_any_sync(~0ull, value, caller);
}
#endif

#endif
