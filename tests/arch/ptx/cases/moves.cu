// mov: every type, packing and unpacking, constants, vector registers and special registers.
#include "../../shims/values/probe.cuh"

#define COPY(type, letter, value)                                    \
    {                                                                \
        auto from = value, to = from - from;                         \
        asm("mov." type " %0, %1;" : "=" letter(to) : letter(from)); \
        p.note(to);                                                  \
    }
#define COPY_SHORT(type)                                    \
    {                                                       \
        unsigned short from = p.word(), to;                 \
        asm("mov." type " %0, %1;" : "=h"(to) : "h"(from)); \
        p.note(to);                                         \
    }
#define CONSTANT(type, letter, Type, text)                  \
    {                                                       \
        Type to;                                            \
        asm("mov." type " %0, " text ";" : "=" letter(to)); \
        p.note(to);                                         \
    }
#define SPECIAL(name) CONSTANT("u32", "r", unsigned, "%%" name)

using Wide = unsigned long long;

static INLINE void copies(Probe &p)
{
    COPY_SHORT("b16");
    COPY_SHORT("u16");
    COPY_SHORT("s16");
    COPY("b32", "r", p.word());
    COPY("u32", "r", p.word());
    COPY("s32", "r", int(p.word()));
    COPY("b64", "l", p.wide_word());
    COPY("u64", "l", p.wide_word());
    COPY("s64", "l", p.wide_word());
    COPY("f32", "f", p.real());
    COPY("f64", "d", p.wide_real());

    unsigned bits;
    asm("mov.b32 %0, %1;" : "=r"(bits) : "f"(p.real()));
    p.note(bits);
    asm("{ .reg .pred yes, no, copy; mov.pred yes, 1; mov.pred no, 0; mov.pred copy, yes;\n"
        "  mov.u32 %0, 1; @copy mov.u32 %0, 2; @no mov.u32 %0, 3; @!yes mov.u32 %0, 4; }"
        : "=r"(bits));
    p.note(bits);
}

static INLINE void packs(Probe &p)
{
    unsigned word = p.word(), other = p.word(), result;
    Wide wide = p.wide_word(), high = p.wide_word();
    unsigned short a, b, c, d;
    asm("mov.b32 {%0, %1}, %2;" : "=h"(a), "=h"(b) : "r"(word));
    asm("mov.b32 %0, {%1, %2};" : "=r"(result) : "h"(b), "h"(a));
    p.note(result);
    asm("mov.b32 {_, %0}, %1;" : "=h"(a) : "r"(other));
    asm("mov.b32 %0, {0, %1};" : "=r"(result) : "h"(a));
    p.note(result);
    asm("{ .reg .b8 x<4>; mov.b32 {x0, x1, x2, x3}, %1; mov.b32 %0, {x2, x0, x3, x1}; }"
        : "=r"(result)
        : "r"(word));
    p.note(result);
    asm("{ .reg .b8 x, y; mov.b16 {x, y}, %0; mov.b16 %0, {y, x}; }" : "+h"(a));
    p.note(a);
    asm("mov.b64 {%0, %1, %2, %3}, %4;" : "=h"(a), "=h"(b), "=h"(c), "=h"(d) : "l"(wide));
    asm("mov.b64 %0, {%1, %2, %3, %4};" : "=l"(wide) : "h"(c), "h"(a), "h"(d), "h"(b));
    p.note(wide);
    asm("{ .reg .b32 x, y; mov.b64 {x, y}, %0; mov.b64 %0, {y, x}; }" : "+l"(wide));
    p.note(wide);
    asm("{ .reg .b128 all, copy; .reg .b32 x<4>;\n"
        "  mov.b128 all, {%0, %1}; mov.b128 copy, all; mov.b128 {x0, x1, x2, x3}, copy;\n"
        "  mov.b128 all, {x3, x0, x1, x2}; mov.b128 {%0, %1}, all; }"
        : "+l"(wide), "+l"(high));
    p.note(wide);
    p.note(high);
    asm("{ .reg .v2 .u32 v, w; mov.v2.u32 v, {%0, %1}; mov.v2.u32 w, v;\n"
        "  mov.u32 %0, w.y; mov.u32 %1, w.r; }"
        : "+r"(word), "+r"(other));
    p.note(word);
    p.note(other);
}

static INLINE void constants(Probe &p)
{
    CONSTANT("u32", "r", unsigned, "0xdeadBEEFU");
    CONSTANT("u32", "r", unsigned, "017");
    CONSTANT("u32", "r", unsigned, "0b1011");
    CONSTANT("s32", "r", int, "-7");
    CONSTANT("u64", "l", Wide, "-2");
    CONSTANT("u64", "l", Wide, "0xfedcba9876543210");
    CONSTANT("u64", "l", Wide, "~5 >> 1");
    CONSTANT("s64", "l", Wide, "-6 >> 1");
    CONSTANT("s64", "l", Wide, "1 << 40 | 3 * (2 + 5) - -9 / 2 ^ 0xf0 & 0x3c");
    CONSTANT("u32", "r", unsigned, "WARP_SZ");
    CONSTANT("b32", "r", unsigned, "0f3fc00001");
    CONSTANT("f32", "f", float, "0Fc0490fdb");
    CONSTANT("f32", "f", float, "-0.1");
    CONSTANT("f32", "f", float, "1.0 / 3.0");
    CONSTANT("f32", "f", float, "0d3fb999999999999a");
    CONSTANT("f64", "d", double, "2.5e-3");
    CONSTANT("f64", "d", double, "0D400921fb54442d18");
    CONSTANT("f32", "f", float, "1.");
    CONSTANT("f32", "f", float, "1E+2");

    // nvcc writes an "n" operand as a signed number.
    Wide wide;
    asm("mov.u64 %0, %1;" : "=l"(wide) : "n"(0xffffff00u));
    p.note(wide);
    asm("mov.u64 %0, %1 * 2 + %2;" : "=l"(wide) : "n"((unsigned char)200), "n"(true));
    p.note(wide);
}

static INLINE void exercise(Probe &p)
{
    copies(p);
    packs(p);
    constants(p);
    SPECIAL("tid.x");
    SPECIAL("tid.y");
    SPECIAL("tid.z");
    SPECIAL("ntid.x");
    SPECIAL("ntid.y");
    SPECIAL("ntid.z");
    SPECIAL("ctaid.x");
    SPECIAL("ctaid.y");
    SPECIAL("ctaid.z");
    SPECIAL("nctaid.x");
    SPECIAL("nctaid.y");
    SPECIAL("nctaid.z");
    SPECIAL("laneid");
    SPECIAL("nwarpid");
    SPECIAL("lanemask_eq");
    SPECIAL("lanemask_lt");
    SPECIAL("lanemask_le");
    SPECIAL("lanemask_ge");
    SPECIAL("lanemask_gt");
}
