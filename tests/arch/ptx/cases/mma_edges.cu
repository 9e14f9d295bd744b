// mma on subnormals, extremes, infinities and NaNs. Only one k has elements other than zero, so
// each sum is one product, of any number and a small power of two or a zero.
#include "mma.cuh"

// `element` masks an element of a word. `one` is 1.0, and `two` is 2.0.
static INLINE Fragments draw_edges(Probe &p, unsigned element, unsigned one, unsigned two)
{
    unsigned choice = warp_random(p), sign = element ^ element >> 1;
    unsigned held = p.thread % 4 == choice % 4 ? element : 0;
    auto draw = [&](bool is_edge) {
        unsigned bits = p.random(), edge = p.word();
        unsigned plain = (bits & sign) | (bits % 8 == 0 ? 0 : bits & 8 ? one : two);
        return held & (is_edge ? edge : plain);
    };
    Fragments f([] { return 0u; }, [] { return 0u; }, [] { return 0u; });
    f.a[0] = draw(choice & 4);
    f.a[1] = draw(choice & 4);
    f.b[0] = draw(!(choice & 4));
    return f;
}

static INLINE void exercise_warp(Probe &p)
{
    Fragments halves = draw_edges(p, 0xffff, 0x3c00, 0x4000);
    MMA("m16n8k16.row.col.f32.f16.f16.f32", 4, 4_2, halves, floats)
    MMA("m16n8k8.row.col.f16.f16.f16.f16", 2, 2_1, halves, halves)

    Fragments brains = draw_edges(p, 0xffff, 0x3f80, 0x4000);
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", 4, 4_2, brains, floats)

    Fragments floats = draw_edges(p, 0xffffffff, 0x3f800000, 0x40000000);
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32", 4, 4_2, floats, floats)

    // This NaN is an infinity without its last 13 bits.
    if (p.thread % 32 == 5)
        floats.a[0] = 0x7f801000;
    MMA("m16n8k4.row.col.f32.tf32.tf32.f32", 4, 2_1, floats, floats)

    Fragments e4m3 = draw_edges(p, 0xff, 0x38, 0x40), e5m2 = draw_edges(p, 0xff, 0x3c, 0x40);
    MMA("m16n8k16.row.col.f32.e4m3.e4m3.f32", 4, 2_1, e4m3, floats)
    MMA("m16n8k16.row.col.f32.e5m2.e5m2.f32", 4, 2_1, e5m2, floats)
}
