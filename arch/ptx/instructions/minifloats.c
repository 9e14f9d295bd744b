/* Conversions to and from pairs of the floats of 8, 6 and 4 bits. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define SIGNED "e4m3x2|e5m2x2|e2m3x2|e3m2x2|e2m1x2"
#define ONE "=To d, From a"
#define TWO ONE ", From b"

static const struct ptx_row rows[] = {
    {"cvt rn satfinite [relu] To=" SIGNED " From=f32", TWO, "d = floats::encode<Form, To>(a, b)"},
    {"cvt rn satfinite [relu] To=" SIGNED " From=f16x2|bf16x2", ONE,
     "d = floats::encode<Form, To>(a)"},
    {"cvt rn [relu] To=f16x2|bf16x2 From=" SIGNED, ONE, "d = floats::decode<Form, To>(a)"},

    {"cvt rz|rp [satfinite] To=ue8m0x2 From=f32", TWO, "d = floats::encode<Form, To>(a, b)"},
    {"cvt rz|rp [satfinite] To=ue8m0x2 From=bf16x2", ONE, "d = floats::encode<Form, To>(a)"},
    {"cvt rn To=bf16x2 From=ue8m0x2", ONE, "d = floats::decode<Form, To>(a)"},
};

const struct ptx_table ptx_minifloats = {"kiln/ptx/minifloats.h", rows, COUNT_OF(rows)};
