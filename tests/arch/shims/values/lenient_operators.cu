// Operators that nvcc accepts and clang refuses: ambiguous ones, and arithmetic on void pointers.
#include "probe.cuh"

// Each operator gives another result than the built-in one would.
struct Divisor {
    int value;

    INLINE operator int() const { return value; }
    INLINE int operator*(int factor) const { return value * factor + 1; }
    friend INLINE bool operator<(unsigned a, const Divisor &b) { return a > unsigned(b.value); }
};

INLINE int operator%(int a, const Divisor &b)
{
    return a % b.value + 1000;
}

namespace elsewhere
{
// The operands' namespaces do not lead to this one.
INLINE int operator>>(const Divisor &a, unsigned b)
{
    return a.value + b;
}

template <class Left, class Right> INLINE long long shifted(Left a, Right b)
{
    return a >> b;
}
} // namespace elsewhere

template <class Left, class Right> static INLINE long long rest(Left a, Right b)
{
    return 3 + a * 2 % b * 5;
}

template <class Item> static INLINE long long distance(Item *start, int step)
{
    Item *end = start + 2 + step;
    end += step & 1 ? 3 : 4;
    end -= 1;
    return (const char *)(end - 1) - (const char *)start;
}

static INLINE void exercise(Probe &p)
{
    __shared__ int words[64];
    long long wide = p.random() % 100000;
    Divisor divisor = {int(p.random() % 9) + 1};
    p.note(rest(wide, divisor)), p.note(rest(int(wide), divisor)), p.note(rest(wide, 7));
    p.note(divisor * wide), p.note(int(wide % 16 < divisor));
    p.note(elsewhere::shifted(divisor, 1)), p.note(elsewhere::shifted(divisor, 2u));
    p.note(elsewhere::shifted(wide, 3));
    p.note(distance((void *)words, divisor)), p.note(distance((const void *)words, divisor));
    p.note(distance(words, divisor));
}
