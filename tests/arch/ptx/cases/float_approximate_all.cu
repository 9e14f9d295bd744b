// Every approximate instruction.
#include "float_bounds.cuh"

#define WITH_FTZ(check) \
    check("");          \
    check(".ftz")
#define WITH_PAIRS(check)    \
    check(APPROXIMATE_HALF); \
    check(APPROXIMATE_PAIR)

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    WITH_FTZ(RCP);
    WITH_FTZ(SQRT);
    WITH_FTZ(RSQRT);
    WITH_FTZ(EX2);
    WITH_FTZ(LG2);
    WITH_FTZ(SIN);
    WITH_FTZ(COS);
    WITH_FTZ(DIV_APPROX);
    WITH_FTZ(DIV_FULL);
    TANH();
    WITH_PAIRS(TANH_F16);
    WITH_PAIRS(TANH_BF16);
    WITH_PAIRS(EX2_F16);
    WITH_PAIRS(EX2_BF16);
    RCP_UPPER_WORD();
    RSQRT_UPPER_WORD();
    RSQRT_DOUBLE();

#ifdef DENORMALS
    // These powers of two are denormals, or are next to them.
    in.f32[0] = __uint_as_float(0xc2fa0000 + in.b32[0] % 0x1e0000);
    in.bf16[0] = 0xc2fa + in.b32[0] % 0x1e;
    WITH_FTZ(EX2);
    EX2_BF16(APPROXIMATE_HALF);
#endif
}
