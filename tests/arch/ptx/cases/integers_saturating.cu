// Integer sums that stop at the signed extremes.
#include "operands.cuh"

static INLINE void exercise(Probe &p)
{
    Operands x(p);
    BINARY(32, "add.sat.s32");
    BINARY(32, "sub.sat.s32");
    TERNARY(32, "mad.hi.sat.s32");
    TERNARY(32, "mad24.hi.sat.s32");
}
