/* Integer arithmetic, with the forms that pass a carry on. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define INTEGERS " Type=u16|u32|u64|s16|s32|s64"
#define WORDS " Type=u32|u64|s32|s64"

#define UNARY "=Type d, Type a"
#define BINARY "=Type d, Type a, Type b"
#define TERNARY "=Type d, Type a, Type b, Type c"
#define DOT "=u32 d, Left a, Right b, u32 c"

#define LESSER "__builtin_elementwise_min(a, b)"
#define GREATER "__builtin_elementwise_max(a, b)"

static const struct ptx_row rows[] = {
    {"add" INTEGERS, BINARY, "d = wrapping(a) + wrapping(b)"},
    {"add Type=u16x2|s16x2", "=u16x2 d, u16x2 a, u16x2 b", "d = a + b"},
    {"add sat Type=s32", BINARY, "d = __builtin_elementwise_add_sat(a, b)"},
    {"sub" INTEGERS, BINARY, "d = wrapping(a) - wrapping(b)"},
    {"sub sat Type=s32", BINARY, "d = __builtin_elementwise_sub_sat(a, b)"},
    {"neg Type=s16|s32|s64", UNARY, "d = -wrapping(a)"},
    {"abs Type=s16|s32|s64", UNARY, "d = a < 0 ? -wrapping(a) : wrapping(a)"},
    {"sad" INTEGERS, TERNARY, "d = distance(a, b) + wrapping(c)"},
    {"div" INTEGERS, BINARY, "d = integer_quotient(a, b)"},
    {"rem" INTEGERS, BINARY, "d = integer_remainder(a, b)"},

    {"min" INTEGERS "|u16x2|s16x2", BINARY, "d = " LESSER},
    {"max" INTEGERS "|u16x2|s16x2", BINARY, "d = " GREATER},
    {"min relu Type=s32|s16x2", BINARY, "d = __builtin_elementwise_max(" LESSER ", Type(0))"},
    {"max relu Type=s32|s16x2", BINARY, "d = __builtin_elementwise_max(" GREATER ", Type(0))"},

    {"mul lo|hi" INTEGERS, BINARY, "d = product_half<Form>(a, b)"},
    {"mul wide Type=u16|s16", "=b32 d, Type a, Type b", "d = u32(a) * u32(b)"},
    {"mul wide Type=u32|s32", "=b64 d, Type a, Type b", "d = u64(a) * u64(b)"},
    {"mad lo|hi" INTEGERS, TERNARY, "d = product_half<Form>(a, b) + wrapping(c)"},
    {"mad wide Type=u16|s16", "=b32 d, Type a, Type b, b32 c", "d = u32(a) * u32(b) + c"},
    {"mad wide Type=u32|s32", "=b64 d, Type a, Type b, b64 c", "d = u64(a) * u64(b) + c"},
    {"mad hi sat Type=s32", TERNARY,
     "d = __builtin_elementwise_add_sat(product_half<Form>(a, b), c)"},
    {"mul24 lo|hi Type=u32|s32", BINARY, "d = product_of_24_bits<Form>(a, b)"},
    {"mad24 lo|hi Type=u32|s32", TERNARY, "d = product_of_24_bits<Form>(a, b) + wrapping(c)"},
    {"mad24 hi sat Type=s32", TERNARY,
     "d = __builtin_elementwise_add_sat(product_of_24_bits<Form>(a, b), c)"},
    {"dp4a Left=u32|s32 Right=u32|s32", DOT, "d = dot_of_bytes(a, b, c)"},
    {"dp2a lo|hi Left=u32|s32 Right=u32|s32", DOT, "d = dot_of_shorts<Form>(a, b, c)"},

    {"add cc" WORDS, BINARY, "d = sum_with_carry<Form>(a, b, false, carry)"},
    {"addc [cc]" WORDS, BINARY, "d = sum_with_carry<Form>(a, b, carry, carry)"},
    {"sub cc" WORDS, BINARY, "d = sum_with_carry<Form>(a, ~b, true, carry)"},
    {"subc [cc]" WORDS, BINARY, "d = sum_with_carry<Form>(a, ~b, carry, carry)"},
    {"mad lo|hi cc" WORDS, TERNARY,
     "d = sum_with_carry<Form>(product_half<Form>(a, b), c, false, carry)"},
    {"madc lo|hi [cc]" WORDS, TERNARY,
     "d = sum_with_carry<Form>(product_half<Form>(a, b), c, carry, carry)"},
};

const struct ptx_table ptx_integers = {"kiln/ptx/integers.h", rows, COUNT_OF(rows)};
