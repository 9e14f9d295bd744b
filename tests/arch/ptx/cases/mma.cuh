// What the cases of mma share. PTX leaves the order and the rounding of a sum open, so operands are
// drawn such that every partial sum is exact. A case defines `exercise_warp` in place of
// `exercise`.
#include "../../shims/values/probe.cuh"

// A float format, and how many bits of the mantissa an operand may use. An element is between 1 and
// 4 times a power of two, so a sum of 16 products needs 9 bits more than both operands' mantissas.
struct Format {
    int exponent_bits, mantissa_bits, used_bits;

    INLINE unsigned draw(Probe &p, int power) const
    {
        int width = 1 + exponent_bits + mantissa_bits, bias = (1 << (exponent_bits - 1)) - 1;
        unsigned each = width == 8 ? 0x01010101 : width == 16 ? 0x00010001 : 1;
        unsigned varying = 1u << (width - 1) | ((2 << used_bits) - 1)
                                                   << (mantissa_bits - used_bits);
        unsigned bits = p.random() & varying * each;
        return bits + ((bias + power) << mantissa_bits) * each;
    }
};

#define E4M3(used) (Format{4, 3, used})
#define E5M2(used) (Format{5, 2, used})
#define F16(used) (Format{5, 10, used})
#define BF16(used) (Format{8, 7, used})
#define F32(used) (Format{8, 23, used})

// The registers of the largest shape. A smaller one uses the first of each kind.
struct Fragments {
    unsigned a[4], b[2], c[4];

    template <class Left, class Right, class Start>
    INLINE Fragments(Left left, Right right, Start start)
        : a{left(), left(), left(), left()}, b{right(), right()}, c{start(), start(), start(),
                                                                    start()}
    {
    }
};

// Returns a number that is the same in all lanes of a warp.
static INLINE unsigned warp_random(Probe &p)
{
    return __shfl_sync(~0u, p.random(), 0);
}

// Scales each operand by a power of two, up to `reach` either way.
static INLINE Fragments draw_floats(Probe &p, Format left, Format right, Format start, int reach)
{
    unsigned choice = warp_random(p);
    int left_power = choice % (reach + 1) * 2 - reach;
    int right_power = (choice >> 16) % (reach + 1) * 2 - reach;
    return Fragments([&] { return left.draw(p, left_power); },
                     [&] { return right.draw(p, right_power); },
                     [&] { return start.draw(p, left_power + right_power); });
}

// Half of the sums start so near an end of their range that they may overflow.
static INLINE Fragments draw_integers(Probe &p)
{
    auto start = [&] {
        unsigned bits = p.random();
        return bits & 1 ? bits : 0x80000000 + (int(bits) >> (bits & 2 ? 15 : 23));
    };
    return Fragments([&] { return p.word(); }, [&] { return p.word(); }, start);
}

static INLINE void note_floats(Probe &p, unsigned word)
{
    p.note(__uint_as_float(word));
}

static INLINE void note_halves(Probe &p, unsigned word)
{
    p.note((word & 0x7fff) > 0x7c00 ? 0x7fff : word & 0xffff);
    p.note((word >> 16 & 0x7fff) > 0x7c00 ? 0x7fff : word >> 16);
}

static INLINE void note_integers(Probe &p, unsigned word)
{
    p.note(word);
}

#define SUMS_2 "{%0, %1}"
#define SUMS_4 "{%0, %1, %2, %3}"
#define WORDS_1_1 "{%4}, {%8}"
#define WORDS_2_1 "{%4, %5}, {%8}"
#define WORDS_4_2 "{%4, %5, %6, %7}, {%8, %9}"

// Adds a product to `d`. The sums and the operands have as many registers as the numbers say.
#define MMA_INTO(d, form, sums, words, f)                                                \
    asm("mma.sync.aligned." form " " SUMS_##sums ", " WORDS_##words ", " SUMS_##sums ";" \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                 \
        : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]))

#define MMA(form, sums, words, f, kind)                                        \
    {                                                                          \
        unsigned d[] = {f.c[0], f.c[1], f.c[2], f.c[3]};                       \
        MMA_INTO(d, form, sums, words, f);                                     \
        _Pragma("unroll") for (int i = 0; i < sums; i++) note_##kind(p, d[i]); \
    }

#ifndef DIVERGES
#define DIVERGES true
#endif

static INLINE void exercise_warp(Probe &p);

// First all warps run, and then one of each pair: the lower one, and in the next pair the upper.
static INLINE void exercise(Probe &p)
{
    unsigned warp = p.thread / 32;
#pragma unroll 1
    for (int pass = 0; pass < (DIVERGES && warp % 3 == 0 ? 2 : 1); pass++)
        exercise_warp(p);
}
