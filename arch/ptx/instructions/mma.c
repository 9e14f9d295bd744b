/* A warp's products of dense matrices. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

/* clang-format off */
#define MMA(shape, qualifiers, operands, meaning) \
    {"mma sync aligned " shape " row col " qualifiers, operands, meaning}

/* The accumulators have `sums` registers of type Sum, and the operands `left` and `right` words. */
#define OPERANDS(Sum, sums, Word, left, right) \
    "=" #Sum " d[" #sums "], " #Word " a[" #left "], " #Word " b[" #right "], " #Sum " c[" #sums "]"

#define PRODUCT "mma<Form, Left, Right>(d, a, b, c)"

#define FLOAT_SUMS(shape, types, left, right) \
    MMA(shape, "f32 Left=" types " Right=" types " f32", \
        OPERANDS(f32, 4, b32, left, right), PRODUCT)

#define HALF_SUMS(shape, types, left, right) \
    MMA(shape, "f16 Left=" types " Right=" types " f16", \
        OPERANDS(f16x2, 2, b32, left, right), PRODUCT)

#define INTEGERS(shape, types, sums, left, right) \
    MMA(shape, "[satfinite] s32 Left=" types " Right=" types " s32", \
        OPERANDS(s32, sums, b32, left, right), PRODUCT)

#define BITS(shape, sums, left, right) \
    MMA(shape, "s32 b1 b1 s32 xor|and popc", \
        OPERANDS(s32, sums, b32, left, right), "mma_bits<Form>(d, a, b, c)")

#define DOUBLES(shape, sums, left, right) \
    MMA(shape, "[rn|rz|rm|rp] f64 f64 f64 f64", \
        OPERANDS(f64, sums, f64, left, right), "mma_doubles<Form>(d, a, b, c)")

#define QUAD_PAIRS(types, d, c) \
    {"mma sync aligned m8n8k4 LeftLayout=row|col RightLayout=row|col " types, \
     d ", b32 a[2], b32 b[2], " c, "mma_quad_pairs<LeftLayout, RightLayout>(d, a, b, c)"}
/* clang-format on */

static const struct ptx_row rows[] = {
    FLOAT_SUMS("m16n8k8", "f16", 2, 1),
    FLOAT_SUMS("m16n8k16", "f16", 4, 2),
    HALF_SUMS("m16n8k8", "f16", 2, 1),
    HALF_SUMS("m16n8k16", "f16", 4, 2),
    FLOAT_SUMS("m16n8k8", "bf16", 2, 1),
    FLOAT_SUMS("m16n8k16", "bf16", 4, 2),
    FLOAT_SUMS("m16n8k4", "tf32", 2, 1),
    FLOAT_SUMS("m16n8k8", "tf32", 4, 2),
    FLOAT_SUMS("m16n8k16", "e4m3|e5m2", 2, 1),
    FLOAT_SUMS("m16n8k32", "e4m3|e5m2", 4, 2),
    HALF_SUMS("m16n8k16", "e4m3|e5m2", 2, 1),
    HALF_SUMS("m16n8k32", "e4m3|e5m2", 4, 2),

    INTEGERS("m8n8k16", "s8|u8", 2, 1, 1),
    INTEGERS("m16n8k16", "s8|u8", 4, 2, 1),
    INTEGERS("m16n8k32", "s8|u8", 4, 4, 2),
    INTEGERS("m8n8k32", "s4|u4", 2, 1, 1),
    INTEGERS("m16n8k32", "s4|u4", 4, 2, 1),
    INTEGERS("m16n8k64", "s4|u4", 4, 4, 2),

    BITS("m8n8k128", 2, 1, 1),
    BITS("m16n8k128", 4, 2, 1),
    BITS("m16n8k256", 4, 4, 2),

    DOUBLES("m8n8k4", 2, 1, 1),
    DOUBLES("m16n8k4", 4, 2, 1),
    DOUBLES("m16n8k8", 4, 4, 2),
    DOUBLES("m16n8k16", 4, 8, 4),

    QUAD_PAIRS("f16 f16 f16 f16", "=f16x2 d[4]", "f16x2 c[4]"),
    QUAD_PAIRS("f32 f16 f16 f16", "=f32 d[8]", "f16x2 c[4]"),
    QUAD_PAIRS("f32 f16 f16 f32", "=f32 d[8]", "f32 c[8]"),
};

const struct ptx_table ptx_mma = {"kiln/ptx/mma.h", rows, COUNT_OF(rows)};
