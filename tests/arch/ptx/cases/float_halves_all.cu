// Arithmetic on the 16-bit floats and their pairs, with every qualifier.
#include "float_forms.cuh"

#define ON_F16(run, op) \
    run(op, f16);       \
    run(op, f16x2)
#define ON_BOTH(run, op) \
    ON_F16(run, op);     \
    run(op, bf16);       \
    run(op, bf16x2)
#define SUM_OR_PRODUCT(op)        \
    ON_BOTH(BINARY, op);          \
    ON_BOTH(BINARY, op ".rn");    \
    ON_F16(BINARY, op ".ftz");    \
    ON_F16(BINARY, op ".rn.sat"); \
    BINARY(op ".rn.ftz.sat", f16)
#define EXTREME(op)                        \
    ON_BOTH(BINARY, op);                   \
    ON_BOTH(BINARY, op ".NaN");            \
    ON_BOTH(BINARY, op ".xorsign.abs");    \
    BINARY(op ".NaN.xorsign.abs", bf16x2); \
    ON_F16(BINARY, op ".ftz");             \
    ON_F16(BINARY, op ".ftz.NaN.xorsign.abs")

static INLINE void exercise(Probe &p)
{
    Operands in(p);
    SUM_OR_PRODUCT("add");
    SUM_OR_PRODUCT("sub");
    SUM_OR_PRODUCT("mul");
    ON_BOTH(TERNARY, "fma.rn");
    ON_BOTH(TERNARY, "fma.rn.relu");
    ON_F16(TERNARY, "fma.rn.ftz");
    ON_F16(TERNARY, "fma.rn.sat");
    TERNARY("fma.rn.ftz.sat", f16);
    TERNARY("fma.rn.ftz.relu", f16x2);
    WITHOUT(ZEROS | NANS, EXTREME("min"); EXTREME("max"));
    WITHOUT(ZEROS, BINARY("min", f16); BINARY("max", bf16x2); BINARY_BITS("max.NaN", f16x2, b32);
            BINARY_BITS("min.NaN", bf16, b16));
    TERNARY_BITS("fma.rn.relu", bf16x2, b32);
    ON_BOTH(UNARY, "abs");
    ON_BOTH(UNARY, "neg");
    ON_F16(UNARY, "abs.ftz");
    ON_F16(UNARY, "neg.ftz");
}
