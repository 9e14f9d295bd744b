// Integer functions whose result type matters, saturating conversions, and the vector types.
#include "probe.cuh"

#define LAYOUT(name)                                                                     \
    p.note(int(sizeof(name##1) << 24 | sizeof(name##2) << 16 | sizeof(name##3) << 8 |    \
               sizeof(name##4)));                                                        \
    p.note(int(alignof(name##1) << 24 | alignof(name##2) << 16 | alignof(name##3) << 8 | \
               alignof(name##4)))

// HIP's float2 has a member that would make this ambiguous.
INLINE void operator+=(float2 &a, float2 b)
{
    a.x += b.y;
}

static INLINE void exercise(Probe &p)
{
    unsigned a = p.word(), b = p.word();
    unsigned long long wide = p.wide_word();
    p.note(min(int(a), b) / 3), p.note(max(a, int(b)) / 3), p.note(min(short(a), int(b)) / 3);
    p.note(min((long long)a - b, wide) / 3), p.note(max(wide, (long long)a - b) / 3);
    p.note(umin(a, b)), p.note(umax(a, b)), p.note(llmin(wide, a)), p.note(llmax(wide, a));
    p.note(ullmin(wide, a)), p.note(ullmax(wide, a));
    p.note((__popc(a) - 20) / 2), p.note((__popcll(wide) - 40) / 2), p.note(__umul24(a, b) / 3);

    float x = p.real();
    double y = p.wide_real();
    p.note(__saturatef(x));
    EACH_ROUNDING(__float2int, x);
    EACH_ROUNDING(__float2uint, x);
    EACH_ROUNDING(__float2ll, x);
    EACH_ROUNDING(__float2ull, x);
    EACH_ROUNDING(__double2int, y);
    EACH_ROUNDING(__double2uint, y);
    EACH_ROUNDING(__double2ll, y);
    EACH_ROUNDING(__double2ull, y);

    float2 pair = {0};
    pair += make_float2(1, x);
    p.note(pair.x);
    LAYOUT(char);
    LAYOUT(ushort);
    LAYOUT(int);
    LAYOUT(float);
    LAYOUT(longlong);
    LAYOUT(double);
}
