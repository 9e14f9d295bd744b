// SIMD within a word, and the dynamic-programming family.
#include "probe.cuh"

#define UNARY(name) p.note(name##2(a)), p.note(name##4(a))
#define BINARY(name) p.note(name##2(a, b)), p.note(name##4(a, b))
#define BOTH_SIGNS(name) BINARY(name##s), BINARY(name##u)
#define COMPARE(name) BOTH_SIGNS(__vcmp##name), BOTH_SIGNS(__vset##name)
#define FORMATS(name)                                                                           \
    p.note(name##_s32(a, b, c)), p.note(name##_s32_relu(a, b, c)), p.note(name##_u32(a, b, c)), \
        p.note(name##_s16x2(a, b, c)), p.note(name##_s16x2_relu(a, b, c)),                      \
        p.note(name##_u16x2(a, b, c))
#define CHOICES(name)                                                \
    p.note(name##_s32(a, b, &low)), p.note(low);                     \
    p.note(name##_u32(a, b, &low)), p.note(low);                     \
    p.note(name##_s16x2(a, b, &high, &low)), p.note(2 * high + low); \
    p.note(name##_u16x2(a, b, &high, &low)), p.note(2 * high + low)

static INLINE void exercise(Probe &p)
{
    unsigned a = p.word(), b = p.word(), c = p.word();
    bool high, low;
    UNARY(__vabs), UNARY(__vabsss), UNARY(__vneg), UNARY(__vnegss);
    BINARY(__vadd), BINARY(__vaddss), BINARY(__vaddus), BINARY(__vhaddu);
    BINARY(__vsub), BINARY(__vsubss), BINARY(__vsubus);
    BINARY(__vcmpeq), BINARY(__vcmpne), BINARY(__vseteq), BINARY(__vsetne);
    BOTH_SIGNS(__vabsdiff), BOTH_SIGNS(__vavg), BOTH_SIGNS(__vsad);
    BOTH_SIGNS(__vmax), BOTH_SIGNS(__vmin);
    COMPARE(ge), COMPARE(gt), COMPARE(le), COMPARE(lt);
    FORMATS(__vimax3), FORMATS(__vimin3), FORMATS(__viaddmax), FORMATS(__viaddmin);
    p.note(__vimax_s32_relu(a, b)), p.note(__vimax_s16x2_relu(a, b));
    p.note(__vimin_s32_relu(a, b)), p.note(__vimin_s16x2_relu(a, b));
    CHOICES(__vibmax);
    CHOICES(__vibmin);
}
