// Intrinsics that HIP has too. Kiln replaces only those whose words differ.
#include "probe.cuh"

static INLINE void exercise(Probe &p)
{
    unsigned a = p.word(), b = p.word(), c = p.random();
    unsigned long long wide = p.wide_word(), other = p.wide_word();
    p.note(__clz(a)), p.note(__clzll(wide)), p.note((__ffs(a) - 2) / 2),
        p.note((__ffsll(wide) - 2) / 2);
    p.note(__brev(a)), p.note(__brevll(wide)), p.note(__byte_perm(a, b, c));
    p.note(__funnelshift_l(a, b, c)), p.note(__funnelshift_lc(a, b, c % 40));
    p.note(__funnelshift_r(a, b, c)), p.note(__funnelshift_rc(a, b, c % 40));
    p.note(__mul24(a, b)), p.note(__mulhi(a, b)), p.note(__umulhi(a, b));
    p.note(__mul64hi(wide, other)), p.note(__umul64hi(wide, other));
    p.note(__hadd(int(a), int(b))), p.note(__rhadd(a, b)), p.note(__uhadd(a, b)),
        p.note(__urhadd(a, b));
    p.note(__sad(a, b, c)), p.note(__usad(a, b, c)), p.note(__fns(a, c % 32, int(b % 17) - 8));

    double y = p.wide_real();
    EACH_ROUNDING(__int2float, a);
    EACH_ROUNDING(__uint2float, a);
    EACH_ROUNDING(__ll2float, wide);
    EACH_ROUNDING(__ull2float, wide);
    EACH_ROUNDING(__ll2double, wide);
    EACH_ROUNDING(__ull2double, wide);
    EACH_ROUNDING(__double2float, y);
    p.note(__hiloint2double(a, b)), p.note(__double2loint(y)), p.note(__double2hiint(y));
}
