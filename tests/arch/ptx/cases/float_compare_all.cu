// Comparisons, tests and selections that name a float type, with every qualifier.
#include "float_forms.cuh"

#define RELATIONS(run, op, ...)  \
    run(op ".eq", __VA_ARGS__);  \
    run(op ".ne", __VA_ARGS__);  \
    run(op ".lt", __VA_ARGS__);  \
    run(op ".le", __VA_ARGS__);  \
    run(op ".gt", __VA_ARGS__);  \
    run(op ".ge", __VA_ARGS__);  \
    run(op ".equ", __VA_ARGS__); \
    run(op ".neu", __VA_ARGS__); \
    run(op ".ltu", __VA_ARGS__); \
    run(op ".leu", __VA_ARGS__); \
    run(op ".gtu", __VA_ARGS__); \
    run(op ".geu", __VA_ARGS__); \
    run(op ".num", __VA_ARGS__); \
    run(op ".nan", __VA_ARGS__)
#define SETP_FORMS(ftz, type, results)              \
    SETP("setp.le" ftz, type, results, "");         \
    SETP("setp.gt.and" ftz, type, results, ", c");  \
    SETP("setp.neu.or" ftz, type, results, ", !c"); \
    SETP("setp.eq.xor" ftz, type, results, ", c")
#define SET_FORMS(ftz, to, from)     \
    SET("set.lt" ftz, to, from, ""); \
    SET("set.geu.xor" ftz, to, from, ", !c")
#define FROM_INTEGERS(to)               \
    SET("set.eq", to, b16, "");         \
    SET("set.ne.and", to, b32, ", c");  \
    SET("set.eq.or", to, b64, ", c");   \
    SET("set.lo", to, u16, "");         \
    SET("set.ls", to, u32, "");         \
    SET("set.hi.xor", to, u64, ", c");  \
    SET("set.hs", to, u32, "");         \
    SET("set.lt", to, u64, "");         \
    SET("set.le", to, s16, "");         \
    SET("set.gt.and", to, s32, ", !c"); \
    SET("set.ge", to, s64, "")
#define PROPERTIES(type)             \
    TESTP("testp.finite", type);     \
    TESTP("testp.infinite", type);   \
    TESTP("testp.number", type);     \
    TESTP("testp.notanumber", type); \
    TESTP("testp.normal", type);     \
    TESTP("testp.subnormal", type)

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    RELATIONS(SETP, "setp", f32, "p|q", "");
    RELATIONS(SETP, "setp", f64, "p", "");
    RELATIONS(SET, "set", f16x2, f16x2, "");
    RELATIONS(SET, "set", u32, bf16x2, "");
    SETP_FORMS(".ftz", f32, "p|q");
    SETP_FORMS("", f64, "p|q");
    SETP_FORMS("", f16, "p");
    SETP_FORMS(".ftz", f16, "p");
    SETP_FORMS(".ftz", f16x2, "p|q");
    SETP_FORMS("", bf16, "p");
    SETP_FORMS("", bf16x2, "p|q");

    SET_FORMS("", u32, f32);
    SET_FORMS(".ftz", s32, f32);
    SET_FORMS(".ftz", f32, f32);
    SET_FORMS(".ftz", f16, f32);
    SET_FORMS("", bf16, f32);
    SET_FORMS("", s32, f64);
    SET_FORMS("", f16, f64);
    SET_FORMS("", bf16, f64);
    SET_FORMS("", u16, f16);
    SET_FORMS(".ftz", s16, f16);
    SET_FORMS(".ftz", u32, f16);
    SET_FORMS(".ftz", f16, f16);
    SET_FORMS("", bf16, f16);
    SET_FORMS("", u16, bf16);
    SET_FORMS("", s32, bf16);
    SET_FORMS("", bf16, bf16);
    SET_FORMS(".ftz", f16x2, f16x2);
    SET_FORMS(".ftz", s32, f16x2);
    SET_FORMS("", bf16x2, bf16x2);
    SET_FORMS("", s32, bf16x2);
    FROM_INTEGERS(f32);
    FROM_INTEGERS(f16);
    FROM_INTEGERS(bf16);

    PROPERTIES(f32);
    PROPERTIES(f64);
    SELP(f64);
    SLCT("slct", f32, s32);
    SLCT("slct", f64, s32);
    SLCT("slct", b16, f32);
    SLCT("slct.ftz", u16, f32);
    SLCT("slct", s16, f32);
    SLCT("slct.ftz", b32, f32);
    SLCT("slct", u32, f32);
    SLCT("slct.ftz", s32, f32);
    SLCT("slct", b64, f32);
    SLCT("slct.ftz", u64, f32);
    SLCT("slct", s64, f32);
    SLCT("slct.ftz", f32, f32);
}
