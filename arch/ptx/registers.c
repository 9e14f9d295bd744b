#include "arch/ptx/registers.h"

#include "arch/ptx/types.h"
#include "client/base/base.h"

#define DIGITS "0123456789"

/* `.reg .v2 .b32 name<3>` declares name0, name1 and name2, with two elements each. */
struct ptx_declaration {
    const char *name; /* The lexer owns it. */
    int64_t count;    /* 0 if the name takes no number. */
    int elements;     /* 0 for a scalar. */
    int bits;
    size_t block;
};

static const struct {
    char letter;
    int bits;
} constraints[] = {{'n', 0}, {'h', 16}, {'r', 32}, {'f', 32}, {'l', 64}, {'d', 64}, {'q', 128}};

/* %smid and %globaltimer are left out: AMD's differ in their range and in their unit. */
static const struct {
    const char *name;
    const char *meaning;
    int bits;
} special_registers[] = {
    {"%tid.x", "u32(threadIdx.x)", 32},
    {"%tid.y", "u32(threadIdx.y)", 32},
    {"%tid.z", "u32(threadIdx.z)", 32},
    {"%ntid.x", "u32(blockDim.x)", 32},
    {"%ntid.y", "u32(blockDim.y)", 32},
    {"%ntid.z", "u32(blockDim.z)", 32},
    {"%ctaid.x", "u32(blockIdx.x)", 32},
    {"%ctaid.y", "u32(blockIdx.y)", 32},
    {"%ctaid.z", "u32(blockIdx.z)", 32},
    {"%nctaid.x", "u32(gridDim.x)", 32},
    {"%nctaid.y", "u32(gridDim.y)", 32},
    {"%nctaid.z", "u32(gridDim.z)", 32},
    {"%laneid", "special::lane()", 32},
    {"%warpid", "special::warp()", 32},
    {"%nwarpid", "64u", 32},
    {"%lanemask_eq", "(1u << special::lane())", 32},
    {"%lanemask_lt", "~(~0u << special::lane())", 32},
    {"%lanemask_le", "~(~1u << special::lane())", 32},
    {"%lanemask_ge", "(~0u << special::lane())", 32},
    {"%lanemask_gt", "(~1u << special::lane())", 32},
    {"%clock", "u32(clock64())", 32},
    {"%clock_hi", "u32(clock64() >> 32)", 32},
    {"%clock64", "u64(clock64())", 64},
    {"WARP_SZ", "32ll", 0},
};

void ptx_registers_clear(struct ptx_registers *registers)
{
    free(registers->declarations.items);
    map_clear(&registers->variables);
}

/* ---- Declarations ---- */

/* The type's words may be joined to the directive, as in `.reg.v2.b32`. */
static bool read_type(struct ptx_lexer *lexer, const char *directive,
                      struct ptx_declaration *declaration)
{
    struct buffer joined = {0};
    buffer_printf(&joined, "%s", directive);
    while (*ptx_peek(lexer) == '.')
        buffer_printf(&joined, "%s", ptx_next(lexer));
    AUTO_FREE char *words = buffer_finish(&joined);
    const char *name = text_after(words, ".reg.");
    if (name && text_matches(name, "v[24].*")) {
        declaration->elements = name[1] - '0';
        name += strlen("v2.");
    }
    const struct ptx_type *type = name ? ptx_type_find(name) : NULL;
    declaration->bits = type ? type->bits : 0;
    return type != NULL;
}

static bool read_name(struct ptx_lexer *lexer, struct ptx_declaration *declaration)
{
    declaration->name = ptx_next(lexer);
    declaration->count = 0;
    return ptx_is_name(declaration->name) &&
           (!ptx_take(lexer, "<") || (text_to_integer(ptx_next(lexer), &declaration->count) &&
                                      declaration->count > 0 && ptx_take(lexer, ">")));
}

bool ptx_registers_declare(struct ptx_registers *registers, struct ptx_lexer *lexer,
                           const char *directive)
{
    struct ptx_declaration declaration = {.block = lexer->tokens[lexer->next].block};
    if (!read_type(lexer, directive, &declaration))
        return false;
    do {
        if (!read_name(lexer, &declaration))
            return false;
        APPEND(registers->declarations.items, registers->declarations.count, declaration);
    } while (ptx_take(lexer, ","));
    return ptx_take(lexer, ";");
}

/* ---- Uses ---- */

struct short_text ptx_element_name(const char *vector, size_t index)
{
    return short_text_format("%s.%c", vector, "xyzw"[index]);
}

/* Returns the index that a suffix such as ".y" or ".g" gives, or -1. */
static int find_element(const char *suffix)
{
    static const char letters[] = "xyzwrgba";
    const char *letter = strlen(suffix) == 2 ? strchr(letters, suffix[1]) : NULL;
    return letter ? (int)(letter - letters) % PTX_MAX_VECTOR_REGISTER : -1;
}

/* Returns whether a name without its suffix is one of a declaration's, and which. */
static bool declares(const struct ptx_declaration *declaration, const char *name, int64_t *number)
{
    const char *rest = text_after(name, declaration->name);
    *number = 0;
    if (!rest || declaration->count == 0)
        return text_equals(rest, "");
    return text_consists_of(rest, DIGITS) && text_to_integer(rest, number) &&
           *number < declaration->count;
}

/* Later declarations hide earlier ones. */
static bool find_declared(struct ptx_registers *registers, const struct ptx_lexer *lexer,
                          const char *name, struct ptx_register *found)
{
    const char *suffix = name + strcspn(name, ".");
    AUTO_FREE char *base = must_copy_bytes(name, (size_t)(suffix - name));
    for (size_t i = registers->declarations.count; i-- > 0;) {
        const struct ptx_declaration *declaration = &registers->declarations.items[i];
        int64_t number = 0;
        if (!declares(declaration, base, &number) ||
            !ptx_block_is_visible(lexer, declaration->block))
            continue;
        int element = *suffix ? find_element(suffix) : 0;
        if (*suffix ? element < 0 || element >= declaration->elements : declaration->elements > 0)
            return false;
        *found =
            (struct ptx_register){short_text_format("local%zu_%" PRId64 "_%d", i, number, element),
                                  declaration->bits, .is_writable = true};
        map_set(&registers->variables, found->text.text,
                found->bits == 1 ? "pred" : short_text_format("b%d", found->bits).text);
        return true;
    }
    return false;
}

struct ptx_register ptx_operand_register(const struct asm_statement *statement, size_t index)
{
    struct ptx_register found = {short_text_format("register%zu", index), .bits = -1};
    for (size_t i = 0; i < COUNT_OF(constraints); i++) {
        if (constraints[i].letter == statement->operands.items[index].letter)
            found.bits = constraints[i].bits;
    }
    found.is_writable = found.bits > 0;
    return found;
}

bool ptx_registers_find(struct ptx_registers *registers, const struct ptx_lexer *lexer,
                        const char *name, struct ptx_register *found)
{
    int64_t index = 0;
    if (*name == '%' && text_consists_of(name + 1, DIGITS) && text_to_integer(name + 1, &index)) {
        if ((uint64_t)index >= registers->statement->operands.count)
            return false;
        *found = ptx_operand_register(registers->statement, (size_t)index);
        return found->bits >= 0;
    }
    for (size_t i = 0; i < COUNT_OF(special_registers); i++) {
        if (text_equals(special_registers[i].name, name)) {
            *found = (struct ptx_register){short_text_format("%s", special_registers[i].meaning),
                                           special_registers[i].bits, .is_writable = false};
            return true;
        }
    }
    return find_declared(registers, lexer, name, found);
}
