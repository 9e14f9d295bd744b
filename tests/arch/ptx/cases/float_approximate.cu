// The commonest approximate instructions.
#include "float_bounds.cuh"

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    RCP(".ftz");
    RSQRT(".ftz");
    EX2(".ftz");
    EX2("");
    LG2(".ftz");
    TANH();
    DIV_APPROX("");
    TANH_F16(APPROXIMATE_HALF);
    EX2_F16(APPROXIMATE_PAIR);
}
