// Macros that run an atomic on 16 bytes of the thread's own, and note the old and the new contents.
// They expect a Probe `p`, and take a Format that draws the operands.
#include "operands.cuh"

struct alignas(16) Cell {
    U32 words[4];
};

// The case's 128 words are its global memory, so only one thread in four has a cell there.
static INLINE void *global_cell(Probe &p)
{
    return (Cell *)p.out + p.thread / 4;
}

static INLINE void *shared_cell(Probe &p)
{
    __shared__ Cell cells[THREADS / 4];
    return cells + p.thread / 4;
}

template <class Updates> static INLINE void in_owners_of_cells(Probe &p, Updates updates)
{
    __syncthreads();
    if (p.thread % 4 == p.thread / 32)
        updates();
    __syncthreads();
}

static INLINE void *generic_cell(Probe &p)
{
    return p.random() % 2 ? shared_cell(p) : global_cell(p);
}

#define AT_global(cell) "l"(__cvta_generic_to_global(cell))
#define AT_shared(cell) "r"(U32(__cvta_generic_to_shared(cell)))
#define AT_generic(cell) "l"(cell)

// The results are %0 to %3, the sources %4 to %7, and the address is %8.
#define RESULTS_1 "%0"
#define RESULTS_2 "{%0, %1}"
#define RESULTS_4 "{%0, %1, %2, %3}"
#define SOURCES_1 "%4"
#define SOURCES_2 "{%4, %5}"
#define SOURCES_4 "{%4, %5, %6, %7}"

// `count` is the number of items that the instruction changes.
#define UPDATE(n, Format, count, space, text)                                                 \
    {                                                                                         \
        U##n *cell = (U##n *)space##_cell(p), old[4] = {}, b[4] = {};                         \
        prepare<Format, count>(p, cell, b);                                                   \
        asm volatile(text                                                                     \
                     : INOUT##n(old[0]), INOUT##n(old[1]), INOUT##n(old[2]), INOUT##n(old[3]) \
                     : IN##n(b[0]), IN##n(b[1]), IN##n(b[2]), IN##n(b[3]), AT_##space(cell)   \
                     : "memory");                                                             \
        note_all<Format, count>(p, cell, old);                                                \
    }
#define ATOM(n, Format, count, space, form) \
    UPDATE(n, Format, count, space, "atom" form " " RESULTS_##count ", [%8], " SOURCES_##count ";")
#define RED(n, Format, count, space, form) \
    UPDATE(n, Format, count, space, "red" form " [%8], " SOURCES_##count ";")
#define SWAP(n, space, form) UPDATE(n, I##n, 1, space, "atom" form ".cas.b" #n " %0, [%8], %4, %5;")
#define OF_ANY_WIDTH(update, n, space, form)     \
    update(n, I##n, 1, space, form ".and.b" #n); \
    update(n, I##n, 1, space, form ".or.b" #n);  \
    update(n, I##n, 1, space, form ".xor.b" #n); \
    update(n, I##n, 1, space, form ".add.u" #n); \
    update(n, I##n, 1, space, form ".min.u" #n); \
    update(n, I##n, 1, space, form ".min.s" #n); \
    update(n, I##n, 1, space, form ".max.u" #n); \
    update(n, I##n, 1, space, form ".max.s" #n)

// An operand is often the old value itself, or its negation as a float with a small change.
template <class Format, int count, class Word>
static INLINE void prepare(Probe &p, Word *cell, Word *b)
{
#pragma unroll
    for (int i = 0; i < count; i++) {
        Word old = Format::draw(p), other = Format::draw(p);
        U32 choice = p.random();
        cell[i] = old;
        if (i < 4)
            b[i] = choice & 3 ? other : choice & 4 ? old : Word(old ^ Format::signs ^ choice >> 30);
    }
    if (count == 1)
        b[1] = Word(p.random());
}

template <class Format, int count, class Word>
static INLINE void note_all(Probe &p, const Word *cell, const Word *old)
{
#pragma unroll
    for (int i = 0; i < count; i++)
        p.note(Word(Format::canonical(cell[i]) * 3u + old[i % 4]));
    settle(p);
}

template <class Word> struct Integer {
    static constexpr Word signs = 0;

    static INLINE Word draw(Probe &p) { return ::draw<Word>(p); }
    static INLINE Word canonical(Word bits) { return bits; }
};

// With TINY, most floats are subnormal or close to it. Without it, no term or sum is subnormal.
template <class Word, int fraction_bits> struct Float {
    static constexpr Word signs = Word(1) << (8 * sizeof(Word) - 1), unit = Word(1)
                                                                            << fraction_bits;
    static constexpr Word infinity = signs - unit;

    static INLINE Word draw(Probe &p)
    {
        Word bits = sizeof(Word) == 8 ? U64(p.random()) << 32 : 0;
        bits |= p.random();
        U32 choice = p.random();
        if (choice % 8 == 0)
            bits &= signs;
#ifdef TINY
        Word exponent = choice & 8 ? choice >> 8 & 1 : (choice >> 8) % (fraction_bits + 7);
#else
        Word exponent = infinity / unit / 2 - 4 + (choice >> 8) % 20;
#endif
        return (bits & ~infinity) | (choice >> 4 & 15 ? Word(exponent * unit) : infinity);
    }

    // Vendors differ in a NaN's sign and payload.
    static INLINE Word canonical(Word bits)
    {
        return Word(bits & ~signs) > infinity ? Word(~signs) : bits;
    }
};

template <class Half> struct Pair {
    static constexpr U32 signs = 0x80008000;

    static INLINE U32 draw(Probe &p)
    {
        U32 low = Half::draw(p);
        return low | U32(Half::draw(p)) << 16;
    }

    static INLINE U32 canonical(U32 bits)
    {
        return Half::canonical(bits) | U32(Half::canonical(bits >> 16)) << 16;
    }
};

using I16 = Integer<U16>;
using I32 = Integer<U32>;
using I64 = Integer<U64>;
using F16 = Float<U16, 10>;
using BF16 = Float<U16, 7>;
using F32 = Float<U32, 23>;
using F64 = Float<U64, 52>;
using F16X2 = Pair<F16>;
using BF16X2 = Pair<BF16>;
