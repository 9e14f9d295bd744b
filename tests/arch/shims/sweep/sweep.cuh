// The frame of the sweep's kernels. Each thread has a row of four 64-bit words. It reads its
// operands from them, makes one call, and leaves the result's bits in the first.
#include <cmath>

typedef unsigned long long Word;

constexpr int ROW_WORDS = 4;

template <class Value> __device__ __forceinline__ Value from_word(Word word)
{
    union {
        Word word;
        Value value;
    } both = {word};
    return both.value;
}

template <class Integer> __device__ __forceinline__ Word to_word(Integer value)
{
    return sizeof value == 8 ? Word(value) : unsigned(value);
}

// Vendors differ in a NaN's sign and payload, so one word stands for every NaN.
constexpr Word ANY_NAN = 0x7fffffff;

__device__ __forceinline__ Word to_word(float value)
{
    return value != value ? ANY_NAN : __float_as_uint(value);
}

__device__ __forceinline__ Word to_word(double value)
{
    return value != value ? ANY_NAN : __double_as_longlong(value);
}

#define OPERAND(Type, name, index) Type name = from_word<Type>(row[index]);

// A call may use `first`, `second` and `count` for the results that it gives through pointers.
#define KERNEL(name, Real, operands, ...)           \
    extern "C" __global__ void name(Word *rows)     \
    {                                               \
        Word *row = rows + ROW_WORDS * threadIdx.x; \
        [[maybe_unused]] Real first, second;        \
        [[maybe_unused]] int count;                 \
        operands row[0] = to_word((__VA_ARGS__));   \
    }

template <class Real> struct Triple {
    Real elements[3];
};

#define ARRAY(x, y, z) (Triple<decltype(x)>{{x, y, z}}.elements)
