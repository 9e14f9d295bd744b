// Dot products of bytes, on words and on vectors.
#include "probe.cuh"

static INLINE void exercise(Probe &p)
{
    unsigned a = p.word(), b = p.word(), c = p.word();
    char4 bytes = make_char4(b, b >> 8, b >> 16, b >> 24);
    uchar4 unsigned_bytes = make_uchar4(b, b >> 8, b >> 16, b >> 24);
    p.note(__dp4a(a, b, c));
    p.note(__dp4a(int(a), int(b), int(c)));
    p.note(__dp4a(bytes, make_char4(a, 1, -2, 3), int(c)));
    p.note(__dp4a(unsigned_bytes, make_uchar4(a, 1, 254, 3), c));
    p.note(__dp2a_lo(a, b, c));
    p.note(__dp2a_hi(a, b, c));
    p.note(__dp2a_lo(int(a), int(b), int(c)));
    p.note(__dp2a_hi(int(a), int(b), int(c)));
    p.note(__dp2a_lo(make_short2(a, a >> 16), bytes, int(c)));
    p.note(__dp2a_hi(make_ushort2(a, a >> 16), unsigned_bytes, c));
}
