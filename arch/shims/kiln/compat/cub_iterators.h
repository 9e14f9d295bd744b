/* CUB's iterators that compute their values. */
#ifndef KILN_COMPAT_CUB_ITERATORS_H
#define KILN_COMPAT_CUB_ITERATORS_H

#include <kiln/compat/cub_threads.h>

namespace cub
{

/* Builds a whole iterator from the one method at(index), which Self defines. */
template <class Self, class Value, class Offset> struct ComputingIterator {
    using value_type = Value;
    using difference_type = Offset;
    Offset position = 0;

    KILN_INLINE Value operator[](Offset ahead) const { return self().at(position + ahead); }
    KILN_INLINE Value operator*() const { return self().at(position); }
    KILN_INLINE Self &operator+=(Offset ahead)
    {
        return position += ahead, static_cast<Self &>(*this);
    }
    KILN_INLINE Self &operator++() { return *this += 1; }
    KILN_INLINE Self operator+(Offset ahead) const { return Self(self()) += ahead; }
    KILN_INLINE Self operator-(Offset back) const { return *this + -back; }

  private:
    KILN_INLINE const Self &self() const { return static_cast<const Self &>(*this); }
};

template <class Value, class Offset = __PTRDIFF_TYPE__>
struct CountingInputIterator
    : ComputingIterator<CountingInputIterator<Value, Offset>, Value, Offset> {
    Value first;

    KILN_INLINE CountingInputIterator(Value first) : first(first) {}
    KILN_INLINE Value at(Offset index) const { return first + Value(index); }
};

template <class Value, class Offset = __PTRDIFF_TYPE__>
struct ConstantInputIterator
    : ComputingIterator<ConstantInputIterator<Value, Offset>, Value, Offset> {
    Value value;

    KILN_INLINE ConstantInputIterator(Value value) : value(value) {}
    KILN_INLINE Value at(Offset) const { return value; }
};

template <class Value, class Convert, class Input, class Offset = __PTRDIFF_TYPE__>
struct TransformInputIterator
    : ComputingIterator<TransformInputIterator<Value, Convert, Input, Offset>, Value, Offset> {
    Input input;
    Convert convert;

    KILN_INLINE TransformInputIterator(Input input, Convert convert)
        : input(input), convert(convert)
    {
    }
    KILN_INLINE Value at(Offset index) const { return convert(input[index]); }
};

/* Gives each value with its index, as ArgMax and ArgMin take them. */
template <class Input, class Offset = __PTRDIFF_TYPE__,
          class Value = decltype(ThreadLoad<LOAD_DEFAULT>(*(Input *)nullptr))>
struct ArgIndexInputIterator : ComputingIterator<ArgIndexInputIterator<Input, Offset, Value>,
                                                 KeyValuePair<Offset, Value>, Offset> {
    Input input;

    KILN_INLINE ArgIndexInputIterator(Input input, Offset first = 0) : input(input)
    {
        this->position = first;
    }
    KILN_INLINE KeyValuePair<Offset, Value> at(Offset index) const { return {index, input[index]}; }
};

template <CacheLoadModifier hint, class Value, class Offset = __PTRDIFF_TYPE__>
struct CacheModifiedInputIterator
    : ComputingIterator<CacheModifiedInputIterator<hint, Value, Offset>, Value, Offset> {
    const Value *values;

    KILN_INLINE CacheModifiedInputIterator(const Value *values) : values(values) {}
    KILN_INLINE Value at(Offset index) const { return ThreadLoad<hint>(values + index); }
};

} // namespace cub

#endif
