#include "arch/ptx/translate.h"

#include "arch/ptx/cpp_text.h"
#include "arch/ptx/function.h"
#include "arch/ptx/instructions/instructions.h"
#include "client/base/base.h"

#include <ctype.h>

/* <kiln/ptx/keywords.h> defines these two. */
#define MACRO_PREFIX "KILN_ASSEMBLY_"
#define ASM_STAND_IN "kiln_asm"

/* The spelling that a statement's macro stands in for. */
enum spelling {
    SPELLING_PLAIN,    /* asm(...) */
    SPELLING_VOLATILE, /* The volatile(...) of `asm volatile(...)`, after ASM_STAND_IN. */
    SPELLING_KEYWORD,  /* The same after `__asm`, which is still a keyword there. */
    SPELLING_NOT_ASM,  /* The same in a type, such as `int volatile (*)[4]`. */
};

/* Each format makes a macro's body from an expression, or from the parenthesis of an asm. */
static const struct {
    const char *from_expression;
    const char *from_assembly;
} bodies[] = {
    [SPELLING_PLAIN] = {"(%s)", "kiln_keyword(%s)"},
    [SPELLING_VOLATILE] = {"? (%s) : void()", "? ({ __asm kiln_keyword(%s); }) : void()"},
    [SPELLING_KEYWORD] = {"kiln_keyword(\"\" : : \"r\"((%s, 0)))", "kiln_keyword(%s)"},
    [SPELLING_NOT_ASM] = {NULL, "kiln_keyword(%s)"},
};

struct translator {
    enum ptx_mode mode;
    bool has_found_ptx;
    struct string_map macros; /* Maps each macro's name to its body. */
    struct string_map names;  /* Maps each function's text without its name to that name. */
    struct buffer functions;
    struct string_map instructions;
};

bool ptx_is_likely(const char *source)
{
    static const char *const signs[] = {"\"=f\"", "\"+f\"", "\"=h\"", "\"l\"(",
                                        "\"=l\"", ".b32 %", ".u32 %", ".sync."};
    if (!strstr(source, "asm"))
        return false;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strstr(source, signs[i]))
            return true;
    }
    return false;
}

/* Every table's header is included, used or not, so that steps 1 and 3 number statements alike. */
void ptx_write_prelude(struct buffer *text, enum ptx_mode mode,
                       const struct ptx_translation *translation)
{
    buffer_printf(text, "#include <kiln/ptx/%s.h>\n", mode == PTX_REFUSE ? "refusal" : "statement");
    for (const struct ptx_table *const *table = ptx_tables; mode != PTX_REFUSE && *table; table++)
        buffer_printf(text, "#include <%s>\n", (*table)->header);
    buffer_printf(text, "%s#include <kiln/ptx/keywords.h>\n",
                  translation->definitions ? translation->definitions : "");
}

/* Defines a function from the text before and after its name, once, and returns that name. */
static const char *add_function(struct translator *translator, const char *head, const char *tail)
{
    AUTO_FREE char *unnamed = must_format("%s%s", head, tail);
    if (!map_get(&translator->names, unnamed)) {
        struct short_text name = short_text_format("statement%zu", map_count(&translator->names));
        map_set(&translator->names, unnamed, name.text);
        buffer_printf(&translator->functions, "%s %s%s", head, name.text, tail);
    }
    return map_get(&translator->names, unnamed);
}

/* An operand that is both read and written is passed twice, since nvcc evaluates it twice too. */
static char *list_arguments(const struct asm_statement *statement)
{
    AUTO_STRINGS arguments = {0};
    for (size_t i = 0; i < statement->operands.count; i++) {
        const struct asm_operand *operand = &statement->operands.items[i];
        if (operand->is_output)
            strings_add(&arguments, operand->expression);
        if (operand->is_input)
            strings_add(&arguments, operand->expression);
    }
    return strings_join(&arguments, ", ");
}

/* kiln_ptx::kiln_digest() in <kiln/ptx/statement.h> is the same function. */
static uint64_t digest_without_spaces(const char *text)
{
    AUTO_FREE char *dense = must_alloc(strlen(text) + 1);
    for (size_t length = 0; *text; text++) {
        if (!isspace((unsigned char)*text))
            dense[length++] = *text;
    }
    return text_hash(dense);
}

static char *call_translation(struct translator *translator, const struct asm_statement *statement,
                              const struct ptx_function *function)
{
    STRINGS_FOR_EACH (instruction, &function->instructions)
        map_set(&translator->instructions, instruction, NULL);
    AUTO_FREE char *arguments = list_arguments(statement);
    return must_format("KILN_PTX_CALL(%s, (%s), %" PRIu64 "ull, %" PRIu64 "ull, __VA_ARGS__)",
                       add_function(translator, function->head, function->tail), arguments,
                       digest_without_spaces(arguments), digest_without_spaces(statement->source));
}

static char *call_refusal(struct translator *translator, const struct asm_statement *statement,
                          const char *reason)
{
    AUTO_FREE char *literal = cpp_quote(reason);
    AUTO_FREE char *head = must_format("KILN_PTX_REFUSAL(%s) void", literal);
    struct buffer calls = {0};
    for (size_t i = 0; i < statement->operands.count; i++) {
        const struct asm_operand *operand = &statement->operands.items[i];
        buffer_printf(&calls, "kiln_ptx::mention_%s(%s), ", operand->is_output ? "output" : "input",
                      operand->expression);
    }
    buffer_printf(&calls, "kiln_ptx::%s()", add_function(translator, head, "();\n"));
    return buffer_finish(&calls);
}

/* Returns the statement's outputs, or else its inputs, with AMD's constraints. */
static char *write_section(const struct asm_statement *statement, bool is_output)
{
    AUTO_STRINGS section = {0};
    for (size_t i = 0; i < statement->operands.count; i++) {
        const struct asm_operand *operand = &statement->operands.items[i];
        const char *modifier = operand->is_input ? "+" : "=";
        if (operand->is_output == is_output)
            strings_addf(&section, "\"%s%s\"%s", is_output ? modifier : "",
                         operand->letter == 'n' ? "n" : "v", operand->expression);
    }
    return strings_join(&section, ", ");
}

/* A statement with no instruction only stops the optimiser, so it stays. */
static char *write_blank_statement(const struct asm_statement *statement)
{
    if (!statement->is_extended)
        return must_copy("\"\"");
    AUTO_FREE char *outputs = write_section(statement, true);
    AUTO_FREE char *inputs = write_section(statement, false);
    return must_format("\"\" : %s : %s%s", outputs, inputs,
                       statement->clobbers_memory ? " : \"memory\"" : "");
}

static char *keep_statement(enum spelling spelling)
{
    return must_format(bodies[spelling].from_assembly, "__VA_ARGS__");
}

static char *write_body(struct translator *translator, enum spelling spelling, const char *source)
{
    AUTO_ASM_STATEMENT statement = {0};
    if (spelling == SPELLING_NOT_ASM || !asm_statement_read(source, &statement) ||
        !asm_statement_is_for_nvidia(&statement))
        return keep_statement(spelling);

    translator->has_found_ptx = true;
    AUTO_PTX_FUNCTION function = ptx_function_write(&statement, translator->mode);
    if (!function.refusal && function.instructions.count == 0) {
        AUTO_FREE char *blank = write_blank_statement(&statement);
        return must_format(bodies[spelling].from_assembly, blank);
    }
    /* Such a statement may stand outside any function. In one, the assembler will reject it. */
    if (function.refusal && spelling == SPELLING_PLAIN && !statement.is_extended)
        return keep_statement(spelling);
    AUTO_FREE char *call = function.refusal ? call_refusal(translator, &statement, function.refusal)
                                            : call_translation(translator, &statement, &function);
    return must_format(bodies[spelling].from_expression, call);
}

static bool token_is(const char *token, const char *word)
{
    return text_starts_with(token, word) && cpp_skip_token(token) == token + strlen(word);
}

static enum spelling find_spelling(const char *previous_token, const char *keyword)
{
    if (token_is(keyword, "__asm"))
        return SPELLING_PLAIN;
    if (token_is(previous_token, ASM_STAND_IN))
        return SPELLING_VOLATILE;
    return token_is(previous_token, "__asm") ? SPELLING_KEYWORD : SPELLING_NOT_ASM;
}

/* A use of a macro is `KILN_ASSEMBLY_N(KEYWORD, SOURCE)`. */
static void define_macro(struct translator *translator, const char *previous, const char *use)
{
    AUTO_FREE char *name = must_copy_bytes(use, (size_t)(cpp_skip_token(use) - use));
    const char *open = cpp_skip_spaces(cpp_skip_token(use));
    const char *end = *open == '(' ? cpp_skip_parentheses(open) : NULL;
    const char *comma = end ? memchr(open, ',', (size_t)(end - open)) : NULL;
    if (!comma || map_get(&translator->macros, name))
        return;
    AUTO_FREE char *source = must_copy_bytes(comma + 1, (size_t)(end - comma - 2));
    enum spelling spelling = find_spelling(previous, cpp_skip_spaces(open + 1));
    AUTO_FREE char *body = write_body(translator, spelling, source);
    map_set(&translator->macros, name, body);
}

static char *write_definitions(const struct translator *translator)
{
    struct buffer text = {0};
    buffer_printf(&text,
                  "#line 1 \"<ptx>\"\n"
                  "#pragma clang diagnostic push\n"
                  "#pragma clang diagnostic ignored \"-Weverything\"\n"
                  "namespace kiln_ptx\n{\n%s}\n",
                  translator->functions.text ? translator->functions.text : "");
    MAP_FOR_EACH (macro, &translator->macros)
        buffer_printf(&text, "#define %s(kiln_keyword, ...) %s\n", macro->key, macro->value);
    buffer_printf(&text, "#pragma clang diagnostic pop\n");
    return buffer_finish(&text);
}

bool ptx_translate(const char *preprocessed, enum ptx_mode mode,
                   struct ptx_translation *translation)
{
    struct translator translator = {.mode = mode};
    const char *previous = "";
    for (const char *token = cpp_skip_spaces(preprocessed); *token;
         token = cpp_skip_spaces(cpp_skip_token(token))) {
        if (*token == *MACRO_PREFIX && text_starts_with(token, MACRO_PREFIX))
            define_macro(&translator, previous, token);
        previous = token;
    }
    translation->definitions = write_definitions(&translator);
    map_sort(&translator.instructions);
    MAP_FOR_EACH (instruction, &translator.instructions)
        strings_add(&translation->instructions, instruction->key);
    map_clear(&translator.macros);
    map_clear(&translator.names);
    free(translator.functions.text);
    map_clear(&translator.instructions);
    return translator.has_found_ptx;
}

void ptx_translation_clear(struct ptx_translation *translation)
{
    free(translation->definitions);
    strings_clear(&translation->instructions);
    *translation = (struct ptx_translation){0};
}
