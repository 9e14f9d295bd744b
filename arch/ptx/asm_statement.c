#include "arch/ptx/asm_statement.h"

#include "arch/ptx/cpp_text.h"
#include "client/base/base.h"

static bool take(const char **text, char character)
{
    if (**text != character)
        return false;
    *text = cpp_skip_spaces(*text + 1);
    return true;
}

static char *take_literals(const char **text)
{
    struct buffer value = {0};
    if (cpp_read_literals(text, &value))
        return buffer_finish(&value);
    free(value.text);
    return NULL;
}

static bool read_operand(const char **text, struct asm_statement *statement)
{
    AUTO_FREE char *constraint = take_literals(text);
    const char *end = constraint && **text == '(' ? cpp_skip_parentheses(*text) : NULL;
    /* An expression of several lines holds a pragma or a raw string, and fits in no macro. */
    if (!end || memchr(*text, '\n', (size_t)(end - *text)))
        return false;
    const char *letters = constraint + strspn(constraint, "=+&");
    struct asm_operand operand = {
        .is_input = *constraint != '=',
        .is_output = *constraint == '=' || *constraint == '+',
        .expression = must_copy_bytes(*text, (size_t)(end - *text)),
    };
    if (strlen(letters) == 1)
        operand.letter = *letters;
    APPEND(statement->operands.items, statement->operands.count, operand);
    *text = cpp_skip_spaces(end);
    return true;
}

static bool read_clobber(const char **text, struct asm_statement *statement)
{
    AUTO_FREE char *clobber = take_literals(text);
    statement->clobbers_memory |= text_equals(clobber, "memory");
    return text_equals(clobber, "memory") || text_equals(clobber, "cc");
}

/* Reads a colon and the list after it, if they are there. */
static bool read_section(const char **text, struct asm_statement *statement,
                         bool (*read_item)(const char **, struct asm_statement *))
{
    if (!take(text, ':') || **text == ':' || **text == '\0')
        return true;
    do {
        if (!read_item(text, statement))
            return false;
    } while (take(text, ','));
    return true;
}

bool asm_statement_read(const char *source, struct asm_statement *statement)
{
    const char *text = cpp_skip_spaces(source);
    *statement = (struct asm_statement){.source = source, .text = take_literals(&text)};
    statement->is_extended = *text == ':';
    return statement->text && read_section(&text, statement, read_operand) &&
           read_section(&text, statement, read_operand) &&
           read_section(&text, statement, read_clobber) && *text == '\0';
}

void asm_statement_clear(struct asm_statement *statement)
{
    for (size_t i = 0; i < statement->operands.count; i++)
        free(statement->operands.items[i].expression);
    free(statement->operands.items);
    free(statement->text);
}

static bool ends_line(const char *text)
{
    text = cpp_skip_spaces(text);
    return *text == '\0' || text_starts_with(text, "//") || text_starts_with(text, "/*");
}

/* The first word that only PTX or only AMD's assembly has decides. Without one, it is PTX if a line
 * ends with a semicolon or a brace. That alone is weak, since a semicolon starts AMD's comments. */
static bool reads_like_ptx(const char *text)
{
    AUTO_STRINGS words = strings_split(text, " \t\r\n:;");
    STRINGS_FOR_EACH (word, &words) {
        if (text_matches(word + strspn(word, "{"), "@(.reg*|[a-z]*.[bsuf]@(8|16|32|64))"))
            return true;
        if (text_consists_of(word, TEXT_NAME_CHARACTERS) &&
            text_matches(word, "@(" AMD_INSTRUCTION_KINDS ")_*"))
            return false;
    }
    AUTO_STRINGS lines = strings_split(text, "\n");
    STRINGS_FOR_EACH (line, &lines) {
        const char *end = line + strcspn(line, ";{}");
        while (*end && !ends_line(end + 1))
            end += 1 + strcspn(end + 1, ";{}");
        if (*end)
            return true;
    }
    return false;
}

bool asm_statement_is_for_nvidia(const struct asm_statement *statement)
{
    bool has_nvidias_letter = false;
    for (size_t i = 0; i < statement->operands.count; i++) {
        char letter = statement->operands.items[i].letter;
        if (!letter || !strchr(NVIDIAS_CONSTRAINTS "rn", letter))
            return false;
        has_nvidias_letter |= strchr(NVIDIAS_CONSTRAINTS, letter) != NULL;
    }
    bool may_be_blank = ends_line(statement->text);
    return has_nvidias_letter || (may_be_blank && statement->operands.count > 0) ||
           reads_like_ptx(statement->text);
}
