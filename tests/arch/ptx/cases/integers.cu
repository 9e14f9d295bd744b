// Integer arithmetic. With ALL_FORMS, also in 16 and 64 bits.
#include "operands.cuh"

#define ARITHMETIC(n)                \
    BOTH_SIGNS(BINARY, n, "add")     \
    BOTH_SIGNS(BINARY, n, "sub")     \
    BOTH_SIGNS(BINARY, n, "mul.lo")  \
    BOTH_SIGNS(BINARY, n, "mul.hi")  \
    BOTH_SIGNS(TERNARY, n, "mad.lo") \
    BOTH_SIGNS(TERNARY, n, "mad.hi") \
    BOTH_SIGNS(TERNARY, n, "sad")    \
    BOTH_SIGNS(BINARY, n, "div")     \
    BOTH_SIGNS(BINARY, n, "rem")     \
    BOTH_SIGNS(BINARY, n, "min")     \
    BOTH_SIGNS(BINARY, n, "max")     \
    UNARY(n, "abs.s" #n)             \
    UNARY(n, "neg.s" #n)

#define WIDE(n, twice, type)                                  \
    RESULT(twice, "mul.wide" type " %0, %1, %2;", A(n), B(n)) \
    RESULT(twice, "mad.wide" type " %0, %1, %2, %3;", A(n), B(n), C(twice))

// The last instruction of a chain reads the flag and does not set it.
#define CHAIN(n, type, first, first_rest, second, second_rest, last, last_rest)        \
    {                                                                                  \
        U##n low, middle, high;                                                        \
        asm("{ .reg .b" #n " l, m;" first type " l, %3, %4" first_rest ";" second type \
            " m, %4, %5" second_rest ";" last type " %2, %5, %3" last_rest ";"         \
            "mov.b" #n " %0, l; mov.b" #n " %1, m; }"                                  \
            : OUT##n(low), OUT##n(middle), OUT##n(high)                                \
            : A(n), B(n), C(n));                                                       \
        p.note(low), p.note(middle), p.note(high);                                     \
    }
#define CARRIES(n, type)                                                         \
    CHAIN(n, type, "add.cc", "", "addc.cc", "", "addc", "")                      \
    CHAIN(n, type, "sub.cc", "", "subc.cc", "", "subc", "")                      \
    CHAIN(n, type, "mad.lo.cc", ", %5", "madc.hi.cc", ", %3", "madc.lo", ", %4") \
    CHAIN(n, type, "mad.hi.cc", ", %5", "madc.lo.cc", ", %3", "madc.hi", ", %4") \
    CHAIN(n, type, "sub.cc", "", "addc.cc", "", "subc", "")                      \
    CHAIN(n, type, "add.cc", "", "subc", "", "addc", "")

#define DOTS(name)                       \
    BOTH_SIGNS(TERNARY, 32, name ".u32") \
    BOTH_SIGNS(TERNARY, 32, name ".s32")

#define EXTREMES(name)             \
    BINARY(32, name ".u16x2")      \
    BINARY(32, name ".s16x2")      \
    BINARY(32, name ".relu.s16x2") \
    BINARY(32, name ".relu.s32")

static INLINE void exercise(Probe &p)
{
    Operands x(p);
    ARITHMETIC(32);
    WIDE(32, 64, ".u32");
    WIDE(32, 64, ".s32");
    CARRIES(32, ".u32");
    BOTH_SIGNS(BINARY, 32, "mul24.lo");
    BOTH_SIGNS(BINARY, 32, "mul24.hi");
    BOTH_SIGNS(TERNARY, 32, "mad24.lo");
    BOTH_SIGNS(TERNARY, 32, "mad24.hi");
    DOTS("dp4a");
    DOTS("dp2a.lo");
    DOTS("dp2a.hi");
    BINARY(32, "add.u16x2");
    BINARY(32, "add.s16x2");
    EXTREMES("min");
    EXTREMES("max");
#ifdef ALL_FORMS
    ARITHMETIC(16);
    ARITHMETIC(64);
    WIDE(16, 32, ".u16");
    WIDE(16, 32, ".s16");
    CARRIES(32, ".s32");
    CARRIES(64, ".u64");
    CARRIES(64, ".s64");
#endif
}
