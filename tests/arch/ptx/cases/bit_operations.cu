// Logic, shifts, bit fields and permutations. With ALL_FORMS, also in 16 and 64 bits.
#include "operands.cuh"

#define SHIFT(n, name) RESULT(n, name " %0, %1, %2;", A(n), "r"(count))
#define LOGIC(n)          \
    BINARY(n, "and.b" #n) \
    BINARY(n, "or.b" #n)  \
    BINARY(n, "xor.b" #n) \
    UNARY(n, "not.b" #n)  \
    UNARY(n, "cnot.b" #n) \
    SHIFT(n, "shl.b" #n)  \
    SHIFT(n, "shr.b" #n)  \
    BOTH_SIGNS(SHIFT, n, "shr")

#define COUNT(n, name) RESULT(32, name " %0, %1;", A(n))
#define EXTRACT(n, name)                                              \
    RESULT(n, name " %0, %1, %2, %3;", A(n), "r"(count), "r"(length)) \
    RESULT(n, name " %0, %1, 28, 9;", A(n))
#define FIELDS(n)                                                                     \
    COUNT(n, "popc.b" #n)                                                             \
    COUNT(n, "clz.b" #n)                                                              \
    BOTH_SIGNS(COUNT, n, "bfind")                                                     \
    BOTH_SIGNS(COUNT, n, "bfind.shiftamt")                                            \
    UNARY(n, "brev.b" #n)                                                             \
    BOTH_SIGNS(EXTRACT, n, "bfe")                                                     \
    RESULT(n, "bfi.b" #n " %0, %1, %2, %3, %4;", A(n), B(n), "r"(count), "r"(length)) \
    RESULT(n, "bfi.b" #n " %0, %1, %2, 28, 9;", A(n), B(n))

#define BY_MODE(mode)                                                         \
    RESULT(32, "shf.l" mode ".b32 %0, %1, %2, %3;", A(32), B(32), "r"(count)) \
    RESULT(32, "shf.r" mode ".b32 %0, %1, %2, %3;", A(32), B(32), "r"(count)) \
    RESULT(32, "bmsk" mode ".b32 %0, %1, %2;", "r"(count), "r"(length))       \
    BOTH_SIGNS(SHIFT, 32, "szext" mode)

#define ON_PREDICATES(text)                                                         \
    RESULT(32,                                                                      \
           "{ .reg .pred a, b, d; setp.lt.s32 a, %1, 0; setp.lt.s32 b, %3, 0;" text \
           "; selp.u32 %0, 1, 0, d; }",                                             \
           A(32), B(32), C(32))

template <int first, int step> static INLINE void tables_from(Probe &p, const Operands &x)
{
    RESULT(32, "lop3.b32 %0, %1, %2, %3, %4;", A(32), B(32), C(32), "n"(first));
    if constexpr (first + step < 256)
        tables_from<first + step, step>(p, x);
}

template <int first> static INLINE void all_tables(Probe &p, const Operands &x)
{
    tables_from<first, 8>(p, x);
    if constexpr (first < 7)
        all_tables<first + 1>(p, x);
}

static INLINE void exercise(Probe &p)
{
    Operands x(p);
    U32 count = draw_count(p), length = draw_count(p), selectors = p.random();
    LOGIC(32);
    FIELDS(32);
    BY_MODE(".clamp");
    BY_MODE(".wrap");
    RESULT(32, "fns.b32 %0, %1, %2, %3;", A(32), "r"(count % 32), "r"(int(selectors % 15) - 7));
    RESULT(32, "fns.b32 %0, %1, %2, %3;", A(32), "r"(length % 32), B(32));

    RESULT(32, "prmt.b32 %0, %1, %2, %3;", A(32), B(32), "r"(selectors));
    RESULT(32, "prmt.b32 %0, %1, %2, 0x5140;", A(32), B(32));
    RESULT(32, "prmt.b32 %0, %1, %2, 0xe3b8;", A(32), B(32));
    TERNARY(32, "prmt.b32.f4e");
    TERNARY(32, "prmt.b32.b4e");
    TERNARY(32, "prmt.b32.rc8");
    TERNARY(32, "prmt.b32.ecl");
    TERNARY(32, "prmt.b32.ecr");
    TERNARY(32, "prmt.b32.rc16");

    ON_PREDICATES("and.pred d, a, b");
    ON_PREDICATES("or.pred d, a, !b");
    ON_PREDICATES("xor.pred d, a, b");
    ON_PREDICATES("not.pred d, a");
    ON_PREDICATES("lop3.or.b32 _|d, %1, %2, %3, 0x80, b");
    ON_PREDICATES("lop3.and.b32 _|d, %1, %2, %3, 0x40, !a");
    RESULT(32, "{ .reg .pred q; setp.eq.u32 q, %1, 0; lop3.or.b32 %0|q, %1, %2, %3, 0xe8, q; }",
           A(32), B(32), C(32));
    tables_from<0x0a, 0x1c>(p, x);
#ifdef ALL_FORMS
    all_tables<0>(p, x);
    LOGIC(16);
    LOGIC(64);
    FIELDS(64);
#endif
}
