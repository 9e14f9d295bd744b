#include "arch/ptx/operands.h"

#include "client/base/base.h"

#include <ctype.h>
#include <math.h>

/* clang refuses brackets that nest more than 256 deep. */
enum { MAX_NESTING = 32 };

struct reader {
    struct ptx_lexer *lexer;
    struct ptx_registers *registers;
};

static bool peek_register(const struct reader *reader, struct ptx_register *found)
{
    return ptx_registers_find(reader->registers, reader->lexer, ptx_peek(reader->lexer), found);
}

/* ---- Constants ---- */

/* PTX's integers have 64 bits, and are signed unless they end in U or are too large for that. */
static bool write_integer(const char *token, struct buffer *text)
{
    bool is_binary = text_matches(token, "0[bB]*");
    const char *digits = is_binary ? token + 2 : token;
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(digits, &end, is_binary ? 2 : 0);
    if (!isdigit((unsigned char)*digits) || errno || (*end && !text_equals(end, "U")))
        return false;
    buffer_printf(text, "%" PRIu64 "%s", value, *end || value > INT64_MAX ? "ull" : "ll");
    return true;
}

static bool write_double(const char *token, struct buffer *text)
{
    char *end = NULL;
    double value = strtod(token, &end);
    if (!text_consists_of(token, "0123456789.eE+-") || !strpbrk(token, ".eE") || end == token ||
        *end || !isfinite(value))
        return false;
    buffer_printf(text, "%a", value);
    return true;
}

/* An expression is passed on to C++, whose operators have the same precedence. */
struct expression {
    struct buffer text;
    int depth;
    bool has_integers;
    bool has_floats;
    bool has_bit_operators;
};

/* Reads a number or a constant operand, with the signs and parentheses around it. */
static bool read_term(const struct reader *reader, struct expression *expression)
{
    struct ptx_lexer *lexer = reader->lexer;
    for (int prefixes = 0; text_matches(ptx_peek(lexer), "[-+~(]"); prefixes++) {
        const char *prefix = ptx_next(lexer);
        expression->depth += *prefix == '(';
        expression->has_bit_operators |= *prefix == '~';
        /* In PTX the complement of any integer is unsigned. */
        buffer_printf(&expression->text, "%s ", *prefix == '~' ? "~(u64)" : prefix);
        if (MAX(prefixes, expression->depth) > MAX_NESTING)
            return false;
    }
    struct ptx_register constant;
    bool is_constant = peek_register(reader, &constant) && constant.bits == 0;
    if (is_constant)
        buffer_printf(&expression->text, "%s", constant.text.text);
    if (is_constant || write_integer(ptx_peek(lexer), &expression->text))
        expression->has_integers = true;
    else if (write_double(ptx_peek(lexer), &expression->text))
        expression->has_floats = true;
    else
        return false;
    ptx_next(lexer);
    for (; expression->depth > 0 && ptx_take(lexer, ")"); expression->depth--)
        buffer_printf(&expression->text, ")");
    return true;
}

static bool read_expression(const struct reader *reader, struct ptx_value *value)
{
    struct expression expression = {0};
    bool is_read = read_term(reader, &expression);
    while (is_read && text_matches(ptx_peek(reader->lexer), "@([-+*/&|^]|<<|>>)")) {
        const char *symbol = ptx_next(reader->lexer);
        expression.has_bit_operators |= !strchr("-+*/", *symbol);
        buffer_printf(&expression.text, " %s ", symbol);
        is_read = read_term(reader, &expression);
    }
    *value = (struct ptx_value){expression.has_floats ? PTX_VALUE_FLOAT : PTX_VALUE_INTEGER,
                                buffer_finish(&expression.text), .bits = 64};
    return is_read && expression.depth == 0 &&
           !(expression.has_floats && (expression.has_integers || expression.has_bit_operators));
}

/* 0f3f800000 and 0d3ff0000000000000 give a float's bits. */
static bool read_float_bits(struct ptx_lexer *lexer, struct ptx_value *value)
{
    const char *token = ptx_peek(lexer);
    int bits = text_matches(token, "0[fF]*") ? 32 : 64;
    if (!text_matches(token, "0[fFdD]*") || strlen(token + 2) * 4 != (size_t)bits ||
        !text_consists_of(token + 2, "0123456789abcdefABCDEF"))
        return false;
    *value = (struct ptx_value){
        PTX_VALUE_FLOAT, must_format("from_register<f%d>(0x%sull)", bits, ptx_next(lexer) + 2),
        bits, .is_writable = false};
    return true;
}

/* ---- Values ---- */

char *ptx_read_predicate(struct ptx_lexer *lexer, struct ptx_registers *registers)
{
    bool is_negated = ptx_take(lexer, "!");
    struct ptx_register found;
    if (!ptx_registers_find(registers, lexer, ptx_peek(lexer), &found) || found.bits != 1)
        return NULL;
    ptx_next(lexer);
    return must_format("%s%s", is_negated ? "!" : "", found.text.text);
}

/* The sum wraps around at the register's width, as a 32-bit address with a negative offset must. */
static bool add_offset(const struct reader *reader, struct ptx_value *value)
{
    struct ptx_value offset = {0};
    bool is_read = read_expression(reader, &offset);
    AUTO_FREE char *base = value->text;
    AUTO_FREE char *addend = offset.text;
    value->text = must_format("b%d(%s + (%s))", value->bits, base, addend);
    value->is_writable = false;
    return is_read && offset.kind == PTX_VALUE_INTEGER;
}

static bool read_value(const struct reader *reader, struct ptx_operand *operand)
{
    struct ptx_lexer *lexer = reader->lexer;
    struct ptx_value *value = APPEND(operand->values, operand->count, (struct ptx_value){0});
    struct ptx_register found;
    if (ptx_take(lexer, "_")) {
        value->kind = PTX_VALUE_SINK;
        return true;
    }
    if (text_equals(ptx_peek(lexer), "!")) {
        value->bits = 1;
        value->text = ptx_read_predicate(lexer, reader->registers);
        return value->text != NULL;
    }
    if (!peek_register(reader, &found) || found.bits == 0)
        return read_float_bits(lexer, value) || read_expression(reader, value);
    ptx_next(lexer);
    *value = (struct ptx_value){PTX_VALUE_REGISTER, must_copy(found.text.text), found.bits,
                                found.is_writable};
    return found.bits == 1 || !text_matches(ptx_peek(lexer), "[-+]") || add_offset(reader, value);
}

/* ---- Operands ---- */

/* Reads the name of a whole vector register, as its elements. */
static bool read_vector_register(const struct reader *reader, struct ptx_operand *operand)
{
    struct ptx_register element;
    const char *name = ptx_peek(reader->lexer);
    while (ptx_is_name(name) && operand->count < PTX_MAX_VECTOR_REGISTER &&
           ptx_registers_find(reader->registers, reader->lexer,
                              ptx_element_name(name, operand->count).text, &element))
        APPEND(operand->values, operand->count,
               (struct ptx_value){PTX_VALUE_REGISTER, must_copy(element.text.text), element.bits,
                                  element.is_writable});
    return operand->count > 0 && ptx_next(reader->lexer);
}

static bool read_operand(const struct reader *reader, struct ptx_operand *operand)
{
    struct ptx_lexer *lexer = reader->lexer;
    if (ptx_take(lexer, "[")) {
        operand->shape = PTX_SHAPE_ADDRESS;
        return read_value(reader, operand) && ptx_take(lexer, "]");
    }
    if (ptx_take(lexer, "{")) {
        do {
            if (!read_value(reader, operand))
                return false;
        } while (ptx_take(lexer, ","));
        return ptx_take(lexer, "}");
    }
    if (read_vector_register(reader, operand))
        return true;
    if (!read_value(reader, operand))
        return false;
    if (!ptx_take(lexer, "|"))
        return true;
    operand->shape = PTX_SHAPE_PAIR;
    return read_value(reader, operand);
}

bool ptx_operands_read(struct ptx_operands *operands, struct ptx_lexer *lexer,
                       struct ptx_registers *registers)
{
    struct reader reader = {lexer, registers};
    if (ptx_take(lexer, ";"))
        return true;
    do {
        if (!read_operand(&reader, APPEND(operands->items, operands->count,
                                          (struct ptx_operand){.shape = PTX_SHAPE_LIST})))
            return false;
    } while (ptx_take(lexer, ","));
    return ptx_take(lexer, ";");
}

void ptx_operands_clear(struct ptx_operands *operands)
{
    for (size_t i = 0; i < operands->count; i++) {
        for (size_t j = 0; j < operands->items[i].count; j++)
            free(operands->items[i].values[j].text);
        free(operands->items[i].values);
    }
    free(operands->items);
}
