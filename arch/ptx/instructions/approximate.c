/* The instructions for which PTX gives only a bound on the error. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define ONE "=Type d, Type a"
#define TWO ONE ", Type b"
#define FUNCTION(opcode, qualifiers)                                                     \
    {                                                                                    \
        opcode " approx " qualifiers, ONE, "d = floats::approximate_" opcode "<Form>(a)" \
    }

static const struct ptx_row rows[] = {
    FUNCTION("rcp", "[ftz] Type=f32"),
    FUNCTION("sqrt", "[ftz] Type=f32"),
    FUNCTION("rsqrt", "[ftz] Type=f32"),
    FUNCTION("sin", "[ftz] Type=f32"),
    FUNCTION("cos", "[ftz] Type=f32"),
    FUNCTION("lg2", "[ftz] Type=f32"),
    FUNCTION("ex2", "[ftz] Type=f32"),
    FUNCTION("ex2", "Type=f16|f16x2"),
    FUNCTION("ex2", "ftz Type=bf16|bf16x2"),
    FUNCTION("tanh", "Type=f32|f16|f16x2|bf16|bf16x2"),

    {"div approx [ftz] Type=f32", TWO, "d = floats::approximate_div<Form>(a, b)"},
    /* AMD's quicker division can be off by 2.5 units in the last place, and PTX allows 2. */
    {"div full [ftz] Type=f32", TWO, "d = floats::compute<Form, floats::Quotient>(a, b)"},

    {"rcp approx ftz Type=f64", ONE, "d = floats::rough_rcp(a)"},
    {"rsqrt approx ftz Type=f64", ONE, "d = floats::rough_rsqrt(a)"},
    {"rsqrt approx Type=f64", ONE, "d = ::rsqrt(a)"},
};

const struct ptx_table ptx_approximate = {"kiln/ptx/approximate.h", rows, COUNT_OF(rows)};
