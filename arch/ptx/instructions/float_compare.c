/* Float instructions that do not round: comparisons, tests, extremes and changes of sign. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define RELATION " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan "
#define ONE "=Type d, Type a"
#define TWO ONE ", Type b"

/* `call` lacks its last argument, which is the predicate that a Boolean operation takes. */
#define COMPARISON(opcode, qualifiers, results, call)                                             \
    {opcode RELATION qualifiers, results ", Type a, Type b", call ", false)"},                    \
    {                                                                                             \
        opcode " and|or|xor" RELATION qualifiers, results ", Type a, Type b, pred c", call ", c)" \
    }
#define SET(qualifiers) \
    COMPARISON("set", qualifiers, "=Result d", "d = floats::set<Form, Result>(a, b")
#define SETP(qualifiers) \
    COMPARISON("setp", qualifiers, "=pred p|q", "floats::setp<Form>(p, q, a, b")

#define EXTREME(opcode, sources) \
    "d = floats::extreme<Form, floats::Extreme::" opcode ">(" sources ")"
#define EXTREMES(opcode)                                                                      \
    {opcode " [ftz] [NaN] Type=f32|f16|f16x2", TWO, EXTREME(opcode, "a, b")},                 \
        {opcode " [ftz] [NaN] xorsign abs Type=f32|f16|f16x2", TWO, EXTREME(opcode, "a, b")}, \
        {opcode " [NaN] Type=bf16|bf16x2", TWO, EXTREME(opcode, "a, b")},                     \
        {opcode " [NaN] xorsign abs Type=bf16|bf16x2", TWO, EXTREME(opcode, "a, b")},         \
        {opcode " Type=f64", TWO, EXTREME(opcode, "a, b")},                                   \
    {                                                                                         \
        opcode " [ftz] [NaN] [abs] Type=f32", TWO ", Type c", EXTREME(opcode, "a, b, c")      \
    }

static const struct ptx_row rows[] = {
    SETP("[ftz] Type=f32|f16|f16x2"),
    SETP("Type=f64|bf16|bf16x2"),

    SET("[ftz] Result=u32|s32|f32|f16 Type=f32"),
    SET("Result=u32|s32|f32|f16 Type=f64"),
    SET("[ftz] Result=u16|s16|u32|s32|f16 Type=f16"),
    SET("Result=u16|s16|u32|s32 Type=bf16"),
    SET("Result=bf16 Type=f16|bf16|f32|f64"),
    SET("[ftz] Result=u32|s32|f16x2 Type=f16x2"),
    SET("Result=u32|s32|bf16x2 Type=bf16x2"),

    {"slct [ftz] Type=b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64 Selector=f32", TWO ", Selector c",
     "d = floats::is_at_least_zero<Form>(c) ? a : b"},
    {"testp finite|infinite|number|notanumber|normal|subnormal Type=f32|f64", "=pred p, Type a",
     "p = floats::testp<Form>(a)"},

    EXTREMES("min"),
    EXTREMES("max"),

    {"abs [ftz] Type=f32|f16|f16x2", ONE, "d = floats::absolute(floats::apply_ftz<Form>(a))"},
    {"abs Type=f64|bf16|bf16x2", ONE, "d = floats::absolute(a)"},
    {"neg [ftz] Type=f32|f16|f16x2", ONE, "d = floats::neg<Form>(a)"},
    {"neg Type=f64|bf16|bf16x2", ONE, "d = floats::neg<Form>(a)"},
    {"copysign Type=f32|f64", TWO, "d = __builtin_elementwise_copysign(b, a)"},
};

const struct ptx_table ptx_float_compare = {"kiln/ptx/float_compare.h", rows, COUNT_OF(rows)};
