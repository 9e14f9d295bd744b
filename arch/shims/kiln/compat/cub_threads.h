/* CUB's functions for a single thread: bit fields, loads and stores with a hint, and searches. */
#ifndef KILN_COMPAT_CUB_THREADS_H
#define KILN_COMPAT_CUB_THREADS_H

#include <kiln/compat/cub_block.h>
#include <kiln/compat/memory.h>

#define CUB_QUOTIENT_FLOOR(a, b) ((a) / (b))
#define CUB_QUOTIENT_CEILING(a, b) (((a) + (b)-1) / (b))
#define CUB_ROUND_UP_NEAREST(a, b) (CUB_QUOTIENT_CEILING(a, b) * (b))
#define CUB_ROUND_DOWN_NEAREST(a, b) (CUB_QUOTIENT_FLOOR(a, b) * (b))

namespace kiln_cuda
{
/* A value as the widest words that its alignment allows, since a hint needs a whole word. */
template <class Value> struct WholeWords {
    using Word = typename Unsigned<lesser<int>(alignof(Value), 8)>::Type;
    static constexpr int count = sizeof(Value) / sizeof(Word);
    Word words[count];
};
} // namespace kiln_cuda

namespace cub
{

template <int number> struct Int2Type {
    static constexpr int VALUE = number;
};

#define KILN_CUB_OPERATOR(name, sign)                                    \
    struct name {                                                        \
        template <class Left, class Right>                               \
        KILN_INLINE auto operator()(const Left &a, const Right &b) const \
        {                                                                \
            return a sign b;                                             \
        }                                                                \
    }

KILN_CUB_OPERATOR(Inequality, !=);
KILN_CUB_OPERATOR(Difference, -);
KILN_CUB_OPERATOR(Division, /);

#undef KILN_CUB_OPERATOR

template <class To> struct CastOp {
    template <class From> KILN_INLINE To operator()(const From &from) const { return (To)from; }
};

/* Calls an operator with its operands exchanged. */
template <class Combine> struct SwizzleScanOp {
    Combine combine;

    KILN_INLINE SwizzleScanOp(Combine combine) : combine(combine) {}
    template <class Value> KILN_INLINE Value operator()(const Value &a, const Value &b)
    {
        return combine(b, a);
    }
};

template <class Integer, class Divisor>
KILN_INLINE constexpr Integer DivideAndRoundUp(Integer a, Divisor b)
{
    return Integer(a / b + (a % b != 0));
}

template <class Bits> KILN_INLINE unsigned BFE(Bits bits, unsigned start, unsigned length)
{
    unsigned field = start < 8 * sizeof(Bits) ? unsigned(bits >> start) : 0;
    return length < 32 ? field & ((1u << length) - 1) : field;
}

KILN_INLINE kiln_cuda::Lanes LaneMaskLt()
{
    return (kiln_cuda::Lanes(1) << LaneId()) - 1;
}

KILN_INLINE kiln_cuda::Lanes LaneMaskLe()
{
    return LaneMaskLt() << 1 | 1;
}

KILN_INLINE kiln_cuda::Lanes LaneMaskGt()
{
    return ~LaneMaskLe();
}

KILN_INLINE kiln_cuda::Lanes LaneMaskGe()
{
    return ~LaneMaskLt();
}

/* An iterator that is no pointer takes no hint. */
template <CacheLoadModifier, class Iterator> KILN_INLINE auto ThreadLoad(Iterator from)
{
    return *from;
}

template <CacheLoadModifier hint, class Value> KILN_INLINE auto ThreadLoad(Value *from)
{
    if constexpr (hint == LOAD_DEFAULT || hint == LOAD_CA || hint == LOAD_LDG) {
        return *from;
    } else {
        kiln_cuda::WholeWords<Value> value;
        auto *words = (const typename kiln_cuda::WholeWords<Value>::Word *)from;
        for (int i = 0; i < value.count; i++)
            value.words[i] = hint == LOAD_CS ? __ldcs(words + i) : __ldcv(words + i);
        return kiln_cuda::copy_bytes<__remove_cv(Value)>(value);
    }
}

template <CacheStoreModifier, class Iterator, class Value>
KILN_INLINE void ThreadStore(Iterator to, Value value)
{
    *to = value;
}

template <CacheStoreModifier hint, class Value, class Given>
KILN_INLINE void ThreadStore(Value *to, Given given)
{
    if constexpr (hint == STORE_DEFAULT || hint == STORE_WB) {
        *to = given;
    } else {
        auto value = kiln_cuda::copy_bytes<kiln_cuda::WholeWords<Value>>(Value(given));
        auto *words = (typename kiln_cuda::WholeWords<Value>::Word *)to;
        for (int i = 0; i < value.count; i++)
            hint == STORE_CS ? __stcs(words + i, value.words[i])
                             : __stwt(words + i, value.words[i]);
    }
}

template <class Value, int count, class Combine>
KILN_INLINE Value ThreadReduce(const Value (&items)[count], Combine combine)
{
    return reduce_items(items, combine);
}

/* Counts the indexes below `count` that pass a test. Those must all come before any that fail. */
template <class Offset, class Test> KILN_INLINE Offset count_passing(Offset count, Test passes)
{
    Offset low = 0;
    while (low < count) {
        Offset middle = low + (count - low) / 2;
        if (passes(middle))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

template <class Iterator, class Offset, class Value>
KILN_INLINE Offset LowerBound(Iterator sorted, Offset count, Value value)
{
    return count_passing(count, [&](Offset index) { return sorted[index] < value; });
}

template <class Iterator, class Offset, class Value>
KILN_INLINE Offset UpperBound(Iterator sorted, Offset count, Value value)
{
    return count_passing(count, [&](Offset index) { return !(value < sorted[index]); });
}

} // namespace cub

#endif
