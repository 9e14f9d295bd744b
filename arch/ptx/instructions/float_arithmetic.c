/* Arithmetic on floats that is correctly rounded. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define ROUNDING "rn|rz|rm|rp"
#define ONE "=Type d, Type a"
#define TWO ONE ", Type b"
#define THREE TWO ", Type c"
#define COMPUTE(operation, sources) "d = floats::compute<Form, floats::" operation ">(" sources ")"

#define SUM_OR_PRODUCT(opcode, meaning)                            \
    {opcode " [" ROUNDING "] [ftz] [sat] Type=f32", TWO, meaning}, \
        {opcode " [" ROUNDING "] [ftz] Type=f32x2", TWO, meaning}, \
        {opcode " [" ROUNDING "] Type=f64", TWO, meaning},         \
        {opcode " [rn] [ftz] [sat] Type=f16|f16x2", TWO, meaning}, \
    {                                                              \
        opcode " [rn] Type=bf16|bf16x2", TWO, meaning              \
    }
#define MULTIPLY_ADD(syntax)                             \
    {                                                    \
        syntax, THREE, COMPUTE("MultiplyAdd", "a, b, c") \
    }
#define ON_FLOATS(opcode, operands, meaning)                    \
    {opcode " " ROUNDING " [ftz] Type=f32", operands, meaning}, \
    {                                                           \
        opcode " " ROUNDING " Type=f64", operands, meaning      \
    }

/* In these forms the sources before the last have 16 bits. */
#define MIXED " [sat] Type=f32 Half=f16|bf16"
#define WIDE(source) "kiln_cuda::widened(" source ")"

static const struct ptx_row rows[] = {
    SUM_OR_PRODUCT("add", COMPUTE("Sum", "a, b")),
    SUM_OR_PRODUCT("sub", COMPUTE("Difference", "a, b")),
    SUM_OR_PRODUCT("mul", COMPUTE("Product", "a, b")),

    MULTIPLY_ADD("fma " ROUNDING " [ftz] [sat] Type=f32"),
    MULTIPLY_ADD("mad " ROUNDING " [ftz] [sat] Type=f32"),
    MULTIPLY_ADD("fma " ROUNDING " [ftz] Type=f32x2"),
    MULTIPLY_ADD("fma " ROUNDING " Type=f64"),
    MULTIPLY_ADD("mad " ROUNDING " Type=f64"),
    MULTIPLY_ADD("fma rn [ftz] [sat|relu] Type=f16|f16x2"),
    MULTIPLY_ADD("fma rn [relu] Type=bf16|bf16x2"),

    {"add [" ROUNDING "]" MIXED, "=Type d, Half a, Type c", COMPUTE("Sum", WIDE("a") ", c")},
    {"sub [" ROUNDING "]" MIXED, "=Type d, Half a, Type c", COMPUTE("Difference", WIDE("a") ", c")},
    {"fma " ROUNDING MIXED, "=Type d, Half a, Half b, Type c",
     COMPUTE("MultiplyAdd", WIDE("a") ", " WIDE("b") ", c")},

    ON_FLOATS("div", TWO, COMPUTE("Quotient", "a, b")),
    ON_FLOATS("rcp", ONE, COMPUTE("Quotient", "Type(1), a")),
    ON_FLOATS("sqrt", ONE, COMPUTE("Root", "a")),
};

const struct ptx_table ptx_float_arithmetic = {"kiln/ptx/float_arithmetic.h", rows, COUNT_OF(rows)};
