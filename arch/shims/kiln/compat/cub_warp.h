/* CUB's operators, and its collectives within a warp. */
#ifndef KILN_COMPAT_CUB_WARP_H
#define KILN_COMPAT_CUB_WARP_H

#include <kiln/compat/cub_tools.h>
#include <kiln/compat/lane_scans.h>

namespace cub
{

template <class KeyType, class ValueType> struct KeyValuePair {
    using Key = KeyType;
    using Value = ValueType;
    Key key;
    Value value;

    KeyValuePair() = default;
    KILN_INLINE KeyValuePair(const Key &key, const Value &value) : key(key), value(value) {}
};

#define KILN_CUB_OPERATOR(name, result)                                                           \
    struct name {                                                                                 \
        template <class Value> KILN_INLINE Value operator()(const Value &a, const Value &b) const \
        {                                                                                         \
            return result;                                                                        \
        }                                                                                         \
    }

KILN_CUB_OPERATOR(Sum, a + b);
KILN_CUB_OPERATOR(Max, b > a ? b : a);
KILN_CUB_OPERATOR(Min, b < a ? b : a);
KILN_CUB_OPERATOR(ArgMax, b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a);
KILN_CUB_OPERATOR(ArgMin, b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a);

#undef KILN_CUB_OPERATOR

struct Equality {
    template <class Value> KILN_INLINE bool operator()(const Value &a, const Value &b) const
    {
        return a == b;
    }
};

struct NullType {
};

/* The base of a collective that needs no shared memory. */
struct WithoutStorage {
    struct TempStorage {
    };

    WithoutStorage() = default;
    KILN_INLINE WithoutStorage(TempStorage &) {}
};

/* Only the first lane is sure to receive the result. */
template <class Value, int width = kiln_cuda::warp_size> struct WarpReduce : WithoutStorage {
    static_assert(width <= kiln_cuda::warp_size, "a logical warp is at most a warp");
    using WithoutStorage::WithoutStorage;

    template <class Combine> KILN_INLINE Value Reduce(Value value, Combine combine, int valid)
    {
        bool is_full = kiln_cuda::is_certain(valid >= lanes_apart<width>);
#pragma unroll
        for (int step = 1; step < width; step *= 2) {
            Value above = partner(value, step);
            if (is_full || int(LaneId() % lanes_apart<width>) + step < valid)
                value = combine(value, above);
        }
        return value;
    }

    /* For 32-bit integers all lanes get the result, as they do in CUB from sm_80 on. */
    template <class Combine> KILN_INLINE Value Reduce(Value value, Combine combine)
    {
        value = Reduce(value, combine, width);
        if constexpr (__is_same(Value, int) || __is_same(Value, unsigned))
            return kiln_cuda::shuffle(value, 0, lanes_apart<width>);
        return value;
    }

    KILN_INLINE Value Sum(Value value)
    {
        return Reduce(value, cub::Sum());
    }
    KILN_INLINE Value Sum(Value value, int valid)
    {
        return Reduce(value, cub::Sum(), valid);
    }

    /* A flag marks a segment's last lane. The first lane of each segment receives its result. */
    template <class Flag, class Combine>
    KILN_INLINE Value TailSegmentedReduce(Value value, Flag is_tail, Combine combine)
    {
        return reduce_segments(value, kiln_cuda::ballot(is_tail), combine);
    }

    template <class Flag, class Combine>
    KILN_INLINE Value HeadSegmentedReduce(Value value, Flag is_head, Combine combine)
    {
        return reduce_segments(value, kiln_cuda::ballot(is_head) >> 1, combine);
    }

    template <class Flag> KILN_INLINE Value TailSegmentedSum(Value value, Flag is_tail)
    {
        return TailSegmentedReduce(value, is_tail, cub::Sum());
    }
    template <class Flag> KILN_INLINE Value HeadSegmentedSum(Value value, Flag is_head)
    {
        return HeadSegmentedReduce(value, is_head, cub::Sum());
    }

  private:
    template <class Combine>
    static KILN_INLINE Value reduce_segments(Value value, kiln_cuda::Lanes tails, Combine combine)
    {
        tails >>= LaneId();
        int lanes_above = width - 1 - LaneId() % lanes_apart<width>;
        if (tails)
            lanes_above = kiln_cuda::lesser<int>(lanes_above, kiln_cuda::first_lane(tails));
        for (int step = 1; step < width; step *= 2) {
            Value above = kiln_cuda::shuffle_down(value, step, lanes_apart<width>);
            if (step <= lanes_above)
                value = combine(value, above);
        }
        return value;
    }

    /*
     * Only the lanes at multiples of 2 * step reach the result, and they need the value from `step`
     * lanes above. The others may take any valid lane's, so this picks the cheapest pattern.
     */
    static KILN_INLINE Value partner(Value value, int step)
    {
        using namespace kiln_cuda;
        if (step == 4 && lanes_apart<width> >= row_size)
            return dpp<Dpp::row_ror + 12>(value);
        return shuffle_xor(value, step, lanes_apart<width>);
    }
};

template <class Value, int width = kiln_cuda::warp_size> struct WarpScan : WithoutStorage {
    static_assert(width <= kiln_cuda::warp_size, "a logical warp is at most a warp");
    using WithoutStorage::WithoutStorage;

    template <class Combine>
    KILN_INLINE void InclusiveScan(Value value, Value &out, Combine combine)
    {
        out = kiln_cuda::scan_segment<lanes_apart<width>, __is_same(Combine, Sum)>(value, combine);
    }

    template <class Combine>
    KILN_INLINE void InclusiveScan(Value value, Value &out, Combine combine, Value &total)
    {
        InclusiveScan(value, out, combine);
        total = Broadcast(out, width - 1);
    }

    /* With no initial value, the first lane's result means nothing. */
    template <class Combine>
    KILN_INLINE void ExclusiveScan(Value value, Value &out, Combine combine)
    {
        InclusiveScan(value, value, combine);
        out = kiln_cuda::shuffle_up(value, 1, lanes_apart<width>);
    }

    /* The optional last argument receives the total, which leaves the initial value out. */
    template <class Combine, class... Total>
    KILN_INLINE void ExclusiveScan(Value value, Value &out, Value initial, Combine combine,
                                   Total &...total)
    {
        InclusiveScan(value, value, combine, total...);
        Value below = kiln_cuda::shuffle_up(value, 1, lanes_apart<width>);
        out = LaneId() % lanes_apart<width> ? combine(initial, below) : initial;
    }

    template <class Combine>
    KILN_INLINE void Scan(Value value, Value &inclusive, Value &exclusive, Combine combine)
    {
        InclusiveScan(value, inclusive, combine);
        exclusive = kiln_cuda::shuffle_up(inclusive, 1, lanes_apart<width>);
    }

    template <class Combine>
    KILN_INLINE void Scan(Value value, Value &inclusive, Value &exclusive, Value initial,
                          Combine combine)
    {
        InclusiveScan(value, value, combine);
        inclusive = combine(initial, value);
        Value below = kiln_cuda::shuffle_up(inclusive, 1, lanes_apart<width>);
        exclusive = LaneId() % lanes_apart<width> ? below : initial;
    }

    template <class... Total>
    KILN_INLINE void InclusiveSum(Value value, Value &out, Total &...total)
    {
        InclusiveScan(value, out, Sum(), total...);
    }

    template <class... Total>
    KILN_INLINE void ExclusiveSum(Value value, Value &out, Total &...total)
    {
        ExclusiveScan(value, out, Value{}, Sum(), total...);
    }

    KILN_INLINE Value Broadcast(Value value, unsigned source)
    {
        return kiln_cuda::shuffle(value, source, lanes_apart<width>);
    }
};

} // namespace cub

#endif
