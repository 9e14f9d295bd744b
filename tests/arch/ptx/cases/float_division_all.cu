// Quotients, reciprocals and roots that are correctly rounded, with every qualifier.
#include "float_forms.cuh"

#define ON_FLOATS(run, op)          \
    ROUNDINGS(run, op, f32);        \
    ROUNDINGS(run, op ".ftz", f32); \
    ROUNDINGS(run, op, f64)

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    ON_FLOATS(BINARY, "div");
    ON_FLOATS(UNARY, "rcp");
    ON_FLOATS(UNARY, "sqrt");
}
