/* Copies between registers, and the packing and unpacking of vectors. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define PACK "__builtin_memcpy(&d, a, sizeof d)"
#define UNPACK "__builtin_memcpy(d, &a, sizeof a)"

static const struct ptx_row rows[] = {
    {"mov Type=pred|b16|b32|b64|b128|u16|u32|u64|s16|s32|s64|f32|f64", "=Type d, Type a", "d = a"},
    {"mov v2|v4 Type=b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64", "=Type d[], Type a[]", UNPACK},

    {"mov Type=b16", "=Type d, b8 a[2]", PACK},
    {"mov Type=b32", "=Type d, b16 a[2]", PACK},
    {"mov Type=b32", "=Type d, b8 a[4]", PACK},
    {"mov Type=b64", "=Type d, b32 a[2]", PACK},
    {"mov Type=b64", "=Type d, b16 a[4]", PACK},
    {"mov Type=b128", "=Type d, b64 a[2]", PACK},
    {"mov Type=b128", "=Type d, b32 a[4]", PACK},

    {"mov Type=b16", "=b8 d[2], Type a", UNPACK},
    {"mov Type=b32", "=b16 d[2], Type a", UNPACK},
    {"mov Type=b32", "=b8 d[4], Type a", UNPACK},
    {"mov Type=b64", "=b32 d[2], Type a", UNPACK},
    {"mov Type=b64", "=b16 d[4], Type a", UNPACK},
    {"mov Type=b128", "=b64 d[2], Type a", UNPACK},
    {"mov Type=b128", "=b32 d[4], Type a", UNPACK},
};

const struct ptx_table ptx_moves = {"kiln/ptx/form.h", rows, COUNT_OF(rows)};
