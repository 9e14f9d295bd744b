#include "arch/ptx/function.h"

#include "arch/ptx/advice.h"
#include "arch/ptx/rows.h"
#include "client/base/base.h"

struct writer {
    enum ptx_mode mode;
    struct ptx_lexer lexer;
    struct ptx_registers registers;
    size_t line_start; /* The first token of the instruction or directive that is being read. */
    bool has_set_carry;
    struct buffer body;
    struct ptx_function function;
};

/* Gives the function a refusal for the current line, in place of any other, and returns false. A
 * reason that quotes the source starts with "Kiln ", by which cache/entry/redact.c finds it. */
__attribute__((format(printf, 2, 3))) static bool refuse(struct writer *writer, const char *format,
                                                         ...)
{
    AUTO_FREE char *why = must(FORMAT_NEW(format));
    const char *start = writer->lexer.text + writer->lexer.tokens[writer->line_start].offset;
    size_t length = strcspn(start, ";");
    AUTO_FREE char *line = must_copy_bytes(start, length + (start[length] == ';'));
    free(writer->function.refusal);
    writer->function.refusal = ptx_advice(line, why);
    return false;
}

static bool refuse_token(struct writer *writer)
{
    const char *token = ptx_peek(&writer->lexer);
    if (ptx_is_name(token) || (*token == '%' && ptx_is_name(token + 1)))
        return refuse(writer, "Kiln knows no register %.40s, and this statement declares none",
                      token);
    return *token ? refuse(writer, "Kiln cannot read it from '%.40s' on", token)
                  : refuse(writer, "it does not end in this statement");
}

/* ---- Labels. Each is named after the index of its token. ---- */

static bool is_label(const struct ptx_lexer *lexer, size_t index)
{
    return ptx_is_name(lexer->tokens[index].text) &&
           text_equals(lexer->tokens[index + 1].text, ":");
}

static bool write_branch(struct writer *writer)
{
    struct ptx_lexer *lexer = &writer->lexer;
    const struct ptx_token *target = NULL;
    for (size_t i = 0; i < lexer->count; i++) {
        const struct ptx_token *token = &lexer->tokens[i];
        if (text_equals(token->text, ptx_peek(lexer)) && is_label(lexer, i) &&
            ptx_block_is_visible(lexer, token->block) && (!target || token->block > target->block))
            target = token;
    }
    if (!target)
        return refuse(writer, "its label is not in this statement");
    ptx_next(lexer);
    buffer_printf(&writer->body, "goto label%td;\n", target - lexer->tokens);
    return ptx_take(lexer, ";") || refuse_token(writer);
}

/* ---- Instructions ---- */

/* PTX allows spaces between an instruction's qualifiers. */
static char *read_instruction_name(struct ptx_lexer *lexer)
{
    struct buffer name = {0};
    do
        buffer_printf(&name, "%s", ptx_next(lexer));
    while (text_matches(ptx_peek(lexer), ".*"));
    return buffer_finish(&name);
}

static bool write_operation(struct writer *writer, const struct strings *words)
{
    const char *opcode = words->items[0];
    AUTO_PTX_OPERANDS operands = {0};
    bool is_read = ptx_operands_read(&operands, &writer->lexer, &writer->registers);
    enum ptx_fit fit = ptx_write_instruction(words, is_read ? &operands : NULL, &writer->body);
    if (fit == PTX_FIT_NOTHING)
        return refuse(writer, "Kiln does not translate %.40s", opcode);
    if (fit == PTX_FIT_OPCODE)
        return refuse(writer, "Kiln does not translate this form of %s", opcode);
    if (!is_read)
        return refuse_token(writer);
    if (fit == PTX_FIT_QUALIFIERS)
        return refuse(writer, "Kiln does not translate %s with such operands", opcode);
    if (text_matches(opcode, "@(addc|subc|madc)") && !writer->has_set_carry)
        return refuse(writer, "its carry comes from another statement");
    writer->has_set_carry |= strings_contain(words, "cc");

    /* The statement is read on, because the switch is no remedy if anything else is refused. */
    bool is_approximate = strings_contain(words, "approx") || strings_contain(words, "full");
    if (is_approximate && writer->mode == PTX_EXACT && !writer->function.refusal)
        refuse(writer, "it is translated only with --ptx approximate (KILN_PTX in a build), since "
                       "AMD's approximation has other bits");
    return true;
}

static bool write_instruction(struct writer *writer)
{
    if (ptx_take(&writer->lexer, "@")) {
        AUTO_FREE char *guard = ptx_read_predicate(&writer->lexer, &writer->registers);
        if (!guard)
            return refuse_token(writer);
        buffer_printf(&writer->body, "if (%s) ", guard);
    }
    AUTO_FREE char *name = read_instruction_name(&writer->lexer);
    AUTO_STRINGS words = strings_split(name, ".");
    if (words.count == 0)
        return refuse_token(writer);
    strings_add(&writer->function.instructions, name);
    return text_matches(name, "bra?(.uni)") ? write_branch(writer)
                                            : write_operation(writer, &words);
}

/* ---- The statement ---- */

/* A pragma is only a hint to NVIDIA's assembler. */
static bool read_directive(struct writer *writer)
{
    struct ptx_lexer *lexer = &writer->lexer;
    const char *directive = ptx_next(lexer);
    if (text_matches(directive, ".reg?(.*)"))
        return ptx_registers_declare(&writer->registers, lexer, directive) ||
               refuse(writer, "Kiln cannot read this declaration");
    if (!text_equals(directive, ".pragma"))
        return refuse(writer, "Kiln does not translate the directive %.40s", directive);
    while (text_matches(ptx_peek(lexer), "@(\"*\"|,)"))
        ptx_next(lexer);
    return ptx_take(lexer, ";") || refuse_token(writer);
}

/* Registers and labels have unique names in C++, so PTX's braces need no counterpart there. */
static bool write_line(struct writer *writer)
{
    struct ptx_lexer *lexer = &writer->lexer;
    writer->line_start = lexer->next;
    if (ptx_take(lexer, "{") || ptx_take(lexer, "}") || ptx_take(lexer, ";"))
        return true;
    if (!is_label(lexer, lexer->next))
        return *ptx_peek(lexer) == '.' ? read_directive(writer) : write_instruction(writer);
    buffer_printf(&writer->body, "label%zu:;\n", lexer->next);
    lexer->next += 2;
    return true;
}

static bool write_lines(struct writer *writer)
{
    while (*ptx_peek(&writer->lexer)) {
        if (!write_line(writer))
            return false;
    }
    writer->line_start = 0;
    const struct asm_statement *statement = writer->registers.statement;
    for (size_t i = 0; i < statement->operands.count; i++) {
        struct ptx_register operand = ptx_operand_register(statement, i);
        if (operand.bits < 0 || (statement->operands.items[i].is_output && !operand.is_writable))
            return refuse(writer, "Kiln does not translate the constraint of operand %zu", i);
    }
    /* A block that spans statements is harmless in itself, but is there to share registers. */
    if (!writer->lexer.is_balanced)
        return refuse(writer, "its braces pair with those of another statement");
    return !writer->function.refusal;
}

/* The parts of a function around its body. <kiln/ptx/statement.h> has what they call. */
struct frame {
    struct strings parameters;
    struct strings loads;
    struct strings stores;
};

static void add_operand(struct frame *frame, const struct asm_statement *statement, size_t index)
{
    const struct asm_operand *operand = &statement->operands.items[index];
    struct ptx_register own = ptx_operand_register(statement, index);
    const char *name = own.text.text;
    if (operand->is_output) {
        strings_addf(&frame->parameters, "Operand%zu &output%zu", frame->parameters.count, index);
        strings_addf(&frame->stores, "store_operand(output%zu, %s);\n", index, name);
    }
    if (operand->is_input)
        strings_addf(&frame->parameters, "Operand%zu input%zu", frame->parameters.count, index);

    if (own.bits == 0)
        strings_addf(&frame->loads, "s64 %s = load_constant(input%zu);\n", name, index);
    else if (operand->is_input)
        strings_addf(&frame->loads, "auto %s = load_operand<b%d>(input%zu);\n", name, own.bits,
                     index);
    else
        strings_addf(&frame->loads, "b%d %s = 0;\n", own.bits, name);
}

static char *write_head(size_t parameter_count)
{
    struct buffer text = {0};
    buffer_printf(&text, "template <");
    for (size_t i = 0; i < parameter_count; i++)
        buffer_printf(&text, "class Operand%zu, ", i);
    buffer_printf(&text, "class = void>\nKILN_INLINE void");
    return buffer_finish(&text);
}

static void wrap_body(struct writer *writer)
{
    const struct asm_statement *statement = writer->registers.statement;
    struct frame frame = {0};
    for (size_t i = 0; i < statement->operands.count; i++)
        add_operand(&frame, statement, i);
    MAP_FOR_EACH (variable, &writer->registers.variables)
        strings_addf(&frame.loads, "%s %s = 0;\n", variable->value, variable->key);

    writer->function.head = write_head(frame.parameters.count);
    AUTO_FREE char *parameters = strings_join(&frame.parameters, ", ");
    AUTO_FREE char *loads = strings_join(&frame.loads, "");
    AUTO_FREE char *stores = strings_join(&frame.stores, "");
    const char *barrier = statement->clobbers_memory ? "clobber_memory();\n" : "";
    writer->function.tail =
        must_format("(%s)\n{\n%sbool carry = false;\n%s%s%s%s}\n", parameters, loads, barrier,
                    writer->body.text ? writer->body.text : "", barrier, stores);
    strings_clear(&frame.parameters);
    strings_clear(&frame.loads);
    strings_clear(&frame.stores);
}

struct ptx_function ptx_function_write(const struct asm_statement *statement, enum ptx_mode mode)
{
    struct writer writer = {mode, .registers.statement = statement};
    ptx_lexer_init(&writer.lexer, statement);
    if (mode == PTX_REFUSE && *ptx_peek(&writer.lexer))
        writer.function.refusal = ptx_advice(statement->text, NULL);
    else if (write_lines(&writer))
        wrap_body(&writer);
    free(writer.body.text);
    ptx_registers_clear(&writer.registers);
    ptx_lexer_clear(&writer.lexer);
    return writer.function;
}

void ptx_function_clear(struct ptx_function *function)
{
    free(function->head);
    free(function->tail);
    strings_clear(&function->instructions);
    free(function->refusal);
}
