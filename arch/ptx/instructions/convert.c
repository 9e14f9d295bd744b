/* Conversions among the integers, the floats of 16 bits or more, and tf32. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define INTEGERS "u8|u16|u32|u64|s8|s16|s32|s64"
#define ROUNDING "rn|rz|rm|rp"
#define TO_WHOLE "rni|rzi|rmi|rpi"
#define CLAMPS "rn|rz [relu] [satfinite]"

#define ONE "=To d, From a"
#define CONVERT(qualifiers, function)                           \
    {                                                           \
        "cvt " qualifiers, ONE, "d = " function "<Form, To>(a)" \
    }
#define FROM_INTEGER(qualifiers) CONVERT(qualifiers " From=" INTEGERS, "floats::from_integer")
#define TO_INTEGER(qualifiers) \
    CONVERT(TO_WHOLE " To=" INTEGERS " " qualifiers, "floats::to_integer")
#define WHOLE(qualifiers)                                                    \
    {                                                                        \
        "cvt " TO_WHOLE " " qualifiers, ONE, "d = floats::to_whole<Form>(a)" \
    }
#define FLOAT(qualifiers) CONVERT(qualifiers, "floats::convert")

#define PACKED "=u32 d, From a, From b"

static const struct ptx_row rows[] = {
    CONVERT("[sat] To=" INTEGERS " From=" INTEGERS, "convert_integer"),
    {"cvt pack sat To=u16|s16 From=s32", PACKED, "d = pack_integers<To>(a, b, 0)"},
    {"cvt pack sat To=u8|s8 From=s32 Rest=b32", PACKED ", Rest c",
     "d = pack_integers<To>(a, b, c)"},
    {"cvt pack sat u2|s2|u4|s4 From=s32 Rest=b32", PACKED ", Rest c",
     "d = pack_short_fields<Form>(a, b, c)"},

    FROM_INTEGER(ROUNDING " [ftz] [sat] To=f32"),
    FROM_INTEGER(ROUNDING " [sat] To=f16|f64"),
    FROM_INTEGER(ROUNDING " To=bf16"),

    TO_INTEGER("[ftz] (sat) From=f32"),
    TO_INTEGER("(sat) From=f16|f64"),
    TO_INTEGER("From=bf16"),

    WHOLE("[ftz] [sat] To=f32 From=f32"),
    WHOLE("[sat] To=f16 From=f16"),
    WHOLE("[sat] To=f64 From=f64"),
    WHOLE("To=bf16 From=bf16"),

    /* These are exact. */
    FLOAT("[ftz] [sat] To=f32 From=f16|f32"),
    FLOAT("[ftz] [sat] To=f64 From=f32"),
    FLOAT("[sat] To=f64 From=f16|f64"),
    FLOAT("[sat] To=f16 From=f16"),
    FLOAT("(" ROUNDING ") [ftz] To=f32 From=bf16"),
    FLOAT("(" ROUNDING ") To=f64 From=bf16"),
    FLOAT("To=bf16 From=bf16"),

    FLOAT(ROUNDING " [ftz] [sat] To=f32 From=f64"),
    FLOAT(ROUNDING " [sat] To=f16 From=f64"),
    FLOAT(ROUNDING " To=bf16 From=f64"),
    FLOAT(ROUNDING " [ftz] [sat] To=f16 From=f32"),
    FLOAT(ROUNDING " [ftz] To=bf16 From=f32"),
    FLOAT(CLAMPS " To=f16|bf16 From=f32"),
    FLOAT("[" ROUNDING "] To=f16 From=bf16"),
    FLOAT("[" ROUNDING "] To=bf16 From=f16"),

    {"cvt " CLAMPS " To=f16x2|bf16x2 From=f32", ONE ", From b",
     "d = floats::convert_two<Form, To>(a, b)"},
    {"cvt " CLAMPS " To=tf32 From=f32", ONE, "d = floats::to_tf32<Form>(a)"},
    {"cvt rna [satfinite] To=tf32 From=f32", ONE, "d = floats::to_tf32<Form>(a)"},
};

const struct ptx_table ptx_convert = {"kiln/ptx/convert.h", rows, COUNT_OF(rows)};
