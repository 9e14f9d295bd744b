/* Logic, shifts, bit fields, and permutations of bytes. */
#include "arch/ptx/instructions/instructions.h"

#include "client/base/base.h"

#define BITS " Type=b16|b32|b64"

#define UNARY "=Type d, Type a"
#define BINARY "=Type d, Type a, Type b"
#define TERNARY "=Type d, Type a, Type b, Type c"
#define COUNT "=u32 d, Type a"
#define SHIFT "=Type d, Type a, u32 count"

static const struct ptx_row rows[] = {
    {"and" BITS "|pred", BINARY, "d = a & b"},
    {"or" BITS "|pred", BINARY, "d = a | b"},
    {"xor" BITS "|pred", BINARY, "d = a ^ b"},
    {"not" BITS, UNARY, "d = ~a"},
    {"not Type=pred", UNARY, "d = !a"},
    {"cnot" BITS, UNARY, "d = !a"},
    {"lop3 Type=b32", TERNARY ", u32 table", "d = logic_of_three(a, b, c, table)"},
    {"lop3 and|or Type=b32", "=Type d|p, Type a, Type b, Type c, u32 table, pred q",
     "d = logic_of_three(a, b, c, table); p = combine<Form>(d != 0, q)"},

    {"shl" BITS, SHIFT, "d = shift_left(a, count)"},
    {"shr" BITS "|u16|u32|u64|s16|s32|s64", SHIFT, "d = shift_right(a, count)"},
    {"shf l|r clamp|wrap Type=b32", TERNARY, "d = funnel_shift<Form>(a, b, c)"},

    {"popc Type=b32|b64", COUNT, "d = __builtin_popcountll(a)"},
    {"clz Type=b32|b64", COUNT, "d = leading_zeros(a)"},
    {"bfind [shiftamt] Type=u32|u64|s32|s64", COUNT, "d = find_highest_bit<Form>(a)"},
    {"fns Type=b32", "=Type d, Type mask, u32 base, s32 offset",
     "d = find_nth_bit(mask, base, offset)"},
    {"brev Type=b32", UNARY, "d = __builtin_bitreverse32(a)"},
    {"brev Type=b64", UNARY, "d = __builtin_bitreverse64(a)"},

    {"bfe Type=u32|u64|s32|s64", "=Type d, Type a, u32 position, u32 length",
     "d = extract_field(a, position, length)"},
    {"bfi Type=b32|b64", BINARY ", u32 position, u32 length",
     "d = insert_field(a, b, position, length)"},
    {"szext clamp|wrap Type=u32|s32", SHIFT, "d = extend_field(a, within_word<Form>(count))"},
    {"bmsk clamp|wrap Type=b32", BINARY,
     "d = field_mask<Type>(within_word<Form>(a), within_word<Form>(b))"},

    {"prmt Type=b32", TERNARY, "d = permute_bytes(a, b, c)"},
    {"prmt f4e Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x6543'5432'4321'3210)"},
    {"prmt b4e Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x0123'7012'6701'5670)"},
    {"prmt rc8 Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x3333'2222'1111'0000)"},
    {"prmt ecl Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x3333'3222'3211'3210)"},
    {"prmt ecr Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x3210'2210'1110'0000)"},
    {"prmt rc16 Type=b32", TERNARY, "d = permute_by_mode(a, b, c, 0x3232'1010'3232'1010)"},
};

const struct ptx_table ptx_bits = {"kiln/ptx/bits.h", rows, COUNT_OF(rows)};
