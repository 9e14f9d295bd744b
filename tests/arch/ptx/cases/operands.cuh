// Operands for the cases of integer instructions, and macros that note an instruction's result.
// The macros take the operands' width in bits, and expect a Probe `p` and an Operands `x`.
#include "../../shims/values/probe.cuh"

using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;

#define IN16 "h"
#define IN32 "r"
#define IN64 "l"
#define OUT16 "=h"
#define OUT32 "=r"
#define OUT64 "=l"
#define INOUT16 "+h"
#define INOUT32 "+r"
#define INOUT64 "+l"

// A quarter of the values lie next to zero or next to the signed extremes, and a quarter are short.
template <class Word> static INLINE Word draw(Probe &p)
{
    constexpr int bits = 8 * sizeof(Word);
    Word word = bits == 64 ? p.wide_word() : p.word();
    U32 choice = p.random();
    Word edge = (Word(choice >> 2 & 1) << (bits - 1)) + (choice >> 3 & 3) - 2;
    return choice & 1 ? word : choice & 2 ? edge : Word(word >> (choice >> 8) % bits);
}

// Most counts are below 72. The others are below 256, or are anything.
static INLINE U32 draw_count(Probe &p)
{
    U32 choice = p.random(), word = p.word();
    return choice & 3 ? (choice >> 8) % (choice & 4 ? 34 : 72) : choice & 4 ? word & 255 : word;
}

// Works out the hash so far. The compiler would put that off, and keep every result until the end.
static INLINE void settle(Probe &p)
{
    asm volatile("" : "+r"(p.hash));
}

struct Operands {
    U16 a16, b16, c16;
    U32 a32, b32, c32;
    U64 a64, b64, c64;

    INLINE explicit Operands(Probe &p)
    {
        a16 = draw<U16>(p), b16 = draw<U16>(p), c16 = draw<U16>(p);
        a32 = draw<U32>(p), b32 = draw<U32>(p), c32 = draw<U32>(p);
        a64 = draw<U64>(p), b64 = draw<U64>(p), c64 = draw<U64>(p);
        if (p.random() % 8 == 0)
            b16 = a16, b32 = a32, b64 = a64;
    }
};

#define RESULT(n, text, ...)                 \
    {                                        \
        U##n d;                              \
        asm(text : OUT##n(d) : __VA_ARGS__); \
        asm("" : INOUT##n(d));               \
        p.note(d), settle(p);                \
    }
#define A(n) IN##n(x.a##n)
#define B(n) IN##n(x.b##n)
#define C(n) IN##n(x.c##n)
#define UNARY(n, name) RESULT(n, name " %0, %1;", A(n))
#define BINARY(n, name) RESULT(n, name " %0, %1, %2;", A(n), B(n))
#define TERNARY(n, name) RESULT(n, name " %0, %1, %2, %3;", A(n), B(n), C(n))
#define BOTH_SIGNS(form, n, name) form(n, name ".u" #n) form(n, name ".s" #n)
