// Every form of m8n8k4 on halves, which is four products by eight lanes each.
#include "mma.cuh"

#define EIGHT_SUMS "{%0, %1, %2, %3, %4, %5, %6, %7}"

#define QUAD_PAIRS(form, results, starts, c, count, kind)                                          \
    {                                                                                              \
        unsigned d[8] = {};                                                                        \
        asm("mma.sync.aligned.m8n8k4." form " " results ", {%8, %9}, {%10, %11}, " starts ";"      \
            : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]),  \
              "+r"(d[7])                                                                           \
            : "r"(f.a[0]), "r"(f.a[1]), "r"(f.b[0]), "r"(f.b[1]), "r"(c[0]), "r"(c[1]), "r"(c[2]), \
              "r"(c[3]), "r"(c[4]), "r"(c[5]), "r"(c[6]), "r"(c[7]));                              \
        _Pragma("unroll") for (int i = 0; i < count; i++) note_##kind(p, d[i]);                    \
    }

#define EACH_TYPE(layouts)                                                                         \
    QUAD_PAIRS(layouts ".f16.f16.f16.f16", SUMS_4, "{%12, %13, %14, %15}", halves, 4, halves)      \
    QUAD_PAIRS(layouts ".f32.f16.f16.f16", EIGHT_SUMS, "{%12, %13, %14, %15}", halves, 8, floats)  \
    QUAD_PAIRS(layouts ".f32.f16.f16.f32", EIGHT_SUMS, "{%12, %13, %14, %15, %16, %17, %18, %19}", \
               floats, 8, floats)

static INLINE void exercise_warp(Probe &p)
{
    Fragments f = draw_floats(p, F16(2), F16(2), F16(4), 0);
    unsigned halves[8], floats[8];
#pragma unroll
    for (int i = 0; i < 8; i++) {
        halves[i] = F16(4).draw(p, 0);
        floats[i] = F32(12).draw(p, 0);
    }
    EACH_TYPE("row.col")
    EACH_TYPE("row.row")
    EACH_TYPE("col.col")
    EACH_TYPE("col.row")
}
