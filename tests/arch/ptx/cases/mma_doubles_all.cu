// mma on doubles. Its sums round as a chain of fused multiply-adds, so any operands will do.
#include "mma.cuh"

#define DOUBLES(form, sums, operands)                                                      \
    {                                                                                      \
        double d[] = {c[0], c[1], c[2], c[3]};                                             \
        asm("mma.sync.aligned." form ".f64.f64.f64.f64 " SUMS_##sums ", " operands         \
                                                                     ", " SUMS_##sums ";"  \
            : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])                               \
            : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]), "d"(a[4]), \
              "d"(a[5]), "d"(a[6]), "d"(a[7]), "d"(b[2]), "d"(b[3]));                      \
        _Pragma("unroll") for (int i = 0; i < sums; i++) p.note(d[i]);                     \
    }

// Most operands are near 1, so that every term of a sum affects its rounding.
static INLINE double draw(Probe &p)
{
    unsigned long long high = p.random(), bits = high << 32 | p.random();
    double any = p.wide_real();
    return bits % 64 ? __longlong_as_double((bits & 0x803fffffffffffff) | 0x3fc0000000000000) : any;
}

static INLINE void exercise_warp(Probe &p)
{
    double a[8], b[4], c[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        a[i] = draw(p);
        a[4 + i] = draw(p);
        b[i] = draw(p);
        c[i] = draw(p);
    }
    DOUBLES("m8n8k4.row.col", 2, WORDS_1_1)
    DOUBLES("m8n8k4.row.col.rn", 2, WORDS_1_1)
    DOUBLES("m8n8k4.row.col.rz", 2, WORDS_1_1)
    DOUBLES("m8n8k4.row.col.rm", 2, WORDS_1_1)
    DOUBLES("m16n8k4.row.col.rp", 4, WORDS_2_1)
    DOUBLES("m16n8k8.row.col", 4, WORDS_4_2)
    DOUBLES("m16n8k16.row.col", 4, "{%4, %5, %6, %7, %10, %11, %12, %13}, {%8, %9, %14, %15}")
}
