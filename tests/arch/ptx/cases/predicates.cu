// Every comparison of integers in every type, and the choices by a predicate or a sign.
#include "operands.cuh"

#define WITH_C(n, text) "{ .reg .pred c, p, q; setp.lt.s32 c, %3, 0;" text "}", A(n), B(n), C(32)
#define BOTH_RESULTS "; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;"
#define NOTE(n, ...) RESULT(n, __VA_ARGS__)
#define SETP(n, form) NOTE(32, WITH_C(n, "setp" form " p|q, %1, %2" BOTH_RESULTS))
#define SETP_WITH(n, form, c) NOTE(32, WITH_C(n, "setp" form " p|q, %1, %2, " c BOTH_RESULTS))
#define SET(result, n, form) NOTE(result, WITH_C(n, "set" form " %0, %1, %2;"))
#define SET_WITH(result, n, form, c) NOTE(result, WITH_C(n, "set" form " %0, %1, %2, " c ";"))

#define RELATION(n, relation, type) \
    SETP(n, relation type)          \
    SET(32, n, relation ".u32" type)
#define EQUALITY(n, type) RELATION(n, ".eq", type) RELATION(n, ".ne", type)
#define ORDER(n, type)       \
    RELATION(n, ".lt", type) \
    RELATION(n, ".le", type) RELATION(n, ".gt", type) RELATION(n, ".ge", type)
#define UNSIGNED_ORDER(n, type) \
    RELATION(n, ".lo", type)    \
    RELATION(n, ".ls", type) RELATION(n, ".hi", type) RELATION(n, ".hs", type)

#define COMBINED(n, relation, type)                 \
    SETP_WITH(n, relation ".and" type, "c")         \
    SETP_WITH(n, relation ".or" type, "!c")         \
    SETP_WITH(n, relation ".xor" type, "c")         \
    SET(32, n, relation ".s32" type)                \
    SET(16, n, relation ".f16" type)                \
    SET_WITH(32, n, relation ".and.f32" type, "!c") \
    SET_WITH(32, n, relation ".or.u32" type, "c")   \
    SET_WITH(16, n, relation ".xor.bf16" type, "c")

#define CHOICE(n, type)                               \
    NOTE(n, WITH_C(n, "selp" type " %0, %1, %2, c;")) \
    NOTE(n, WITH_C(n, "slct" type ".s32 %0, %1, %2, %3;"))

#define WIDTH(n)                \
    EQUALITY(n, ".b" #n)        \
    EQUALITY(n, ".u" #n)        \
    EQUALITY(n, ".s" #n)        \
    ORDER(n, ".u" #n)           \
    ORDER(n, ".s" #n)           \
    UNSIGNED_ORDER(n, ".u" #n)  \
    COMBINED(n, ".ne", ".b" #n) \
    COMBINED(n, ".hi", ".u" #n) \
    COMBINED(n, ".le", ".s" #n) \
    CHOICE(n, ".b" #n)          \
    CHOICE(n, ".u" #n)          \
    CHOICE(n, ".s" #n)

static INLINE void exercise(Probe &p)
{
    Operands x(p);
    WIDTH(16);
    WIDTH(32);
    WIDTH(64);
    CHOICE(32, ".f32");
    CHOICE(64, ".f64");
}
