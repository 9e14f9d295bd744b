#include "arch/ptx/lexer.h"

#include "arch/ptx/cpp_text.h"
#include "client/base/base.h"

#include <ctype.h>

#define WORD_CHARACTERS TEXT_NAME_CHARACTERS "$."

/* An operand stays as %0. No register of PTX's own can be taken for one, since %%0 stays too. */
static char *undo_escapes(const char *text)
{
    struct buffer plain = {0};
    for (; *text; text++) {
        if (text_starts_with(text, "%%") && !isdigit((unsigned char)text[2]))
            buffer_add(&plain, text++, 1);
        else if (text_starts_with(text, "%=") && text++) /* This is a number for unique names. */
            buffer_add(&plain, "0", 1);
        else
            buffer_add(&plain, text, 1);
    }
    return buffer_finish(&plain);
}

/* A comment that does not end is left, and so is refused later. */
static void blank_comments(char *text)
{
    while ((text = strchr(text, '/'))) {
        const char *end = text[1] == '*' ? strstr(text + 2, "*/") : NULL;
        size_t length = end ? (size_t)(end + 2 - text) : 0;
        if (text[1] == '/')
            length = strcspn(text, "\n");
        memset(text, ' ', length);
        text += MAX(length, 1);
    }
}

static bool continues_with_exponent(const char *word, size_t length)
{
    return (word[length] == '+' || word[length] == '-') && tolower(word[length - 1]) == 'e' &&
           strspn(word, "0123456789.") == length - 1 && length > 1;
}

static size_t measure_token(const char *text)
{
    if (*text == '"')
        return (size_t)(cpp_skip_token(text) - text);
    if (text_starts_with(text, "<<") || text_starts_with(text, ">>"))
        return 2;
    size_t length = *text == '%';
    length += strspn(text + length, WORD_CHARACTERS);
    while (length > 0 &&
           (text_starts_with(text + length, "::") || continues_with_exponent(text, length))) {
        length += text[length] == ':' ? 2 : 1;
        length += strspn(text + length, WORD_CHARACTERS);
    }
    return MAX(length, *text != '\0');
}

void ptx_lexer_init(struct ptx_lexer *lexer, const struct asm_statement *statement)
{
    *lexer = (struct ptx_lexer){
        .text = statement->is_extended ? undo_escapes(statement->text) : must_copy(statement->text),
        .is_balanced = true,
    };
    blank_comments(lexer->text);
    size_t block = 0;
    const char *text = lexer->text;
    for (size_t length = 1; length > 0; text += length) {
        text = cpp_skip_spaces(text);
        length = measure_token(text);
        APPEND(
            lexer->tokens, lexer->count,
            (struct ptx_token){must_copy_bytes(text, length), (size_t)(text - lexer->text), block});
        if (*text == '{')
            block = lexer->count;
        else if (*text == '}' && block == 0)
            lexer->is_balanced = false;
        else if (*text == '}')
            block = lexer->tokens[block - 1].block;
    }
    lexer->is_balanced &= block == 0;
}

void ptx_lexer_clear(struct ptx_lexer *lexer)
{
    for (size_t i = 0; i < lexer->count; i++)
        free(lexer->tokens[i].text);
    free(lexer->tokens);
    free(lexer->text);
}

const char *ptx_peek(const struct ptx_lexer *lexer)
{
    return lexer->tokens[lexer->next].text;
}

const char *ptx_next(struct ptx_lexer *lexer)
{
    const char *token = ptx_peek(lexer);
    lexer->next += *token != '\0';
    return token;
}

bool ptx_take(struct ptx_lexer *lexer, const char *token)
{
    return text_equals(ptx_peek(lexer), token) && ptx_next(lexer);
}

bool ptx_block_is_visible(const struct ptx_lexer *lexer, size_t block)
{
    size_t around = lexer->tokens[lexer->next].block;
    while (around > block)
        around = lexer->tokens[around - 1].block;
    return around == block;
}

bool ptx_is_name(const char *token)
{
    const char *rest = token + (*token == '%');
    return *rest && !isdigit((unsigned char)*rest) &&
           text_consists_of(rest, TEXT_NAME_CHARACTERS "$");
}
