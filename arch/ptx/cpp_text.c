#include "arch/ptx/cpp_text.h"

#include "client/base/base.h"

#include <ctype.h>

enum { MAX_RAW_DELIMITER = 16 };

const char *cpp_skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* A #pragma may hold a lone apostrophe, so a literal also ends with its line. */
static const char *skip_quoted(const char *text)
{
    char quote = *text++;
    while (*text && *text != quote && *text != '\n')
        text += *text == '\\' && text[1] ? 2 : 1;
    return *text == quote ? text + 1 : text;
}

/* A raw string is "DELIMITER(CONTENTS)DELIMITER", after its R. */
struct raw_string {
    const char *contents;
    const char *contents_end;
    const char *end; /* NULL if the text is no raw string. */
};

static struct raw_string read_raw_string(const char *quote)
{
    const char *open = memchr(quote, '(', strnlen(quote, MAX_RAW_DELIMITER + 2));
    if (!open)
        return (struct raw_string){0};
    struct short_text closing = short_text_format(")%.*s\"", (int)(open - quote - 1), quote + 1);
    const char *close = strstr(open, closing.text);
    return (struct raw_string){open + 1, close, close ? close + strlen(closing.text) : NULL};
}

const char *cpp_skip_token(const char *text)
{
    if (*text == '"' || *text == '\'')
        return skip_quoted(text);
    bool is_number = isdigit((unsigned char)*text);
    const char *end = text;
    while (isalnum((unsigned char)*end) || *end == '_' || (is_number && *end == '\''))
        end++;
    if (end == text)
        return *text ? text + 1 : text;
    const char *raw_end = end[-1] == 'R' && *end == '"' ? read_raw_string(end).end : NULL;
    return raw_end ? raw_end : end;
}

const char *cpp_skip_parentheses(const char *text)
{
    for (size_t depth = 0; *text; text = cpp_skip_token(text)) {
        depth += *text == '(';
        if (*text == ')' && --depth == 0)
            return text + 1;
    }
    return NULL;
}

static bool read_plain_literal(const char *text, const char *end, struct buffer *value)
{
    static const char escapes[] = "nrtvf\\\"'?";
    static const char meanings[] = "\n\r\t\v\f\\\"'?";
    for (text++; text < end - 1; text++) {
        bool is_escape = *text == '\\';
        const char *escape = is_escape ? strchr(escapes, *++text) : NULL;
        if (is_escape && !escape)
            return false;
        buffer_add(value, is_escape ? &meanings[escape - escapes] : text, 1);
    }
    return text == end - 1 && *text == '"';
}

bool cpp_read_literals(const char **text, struct buffer *value)
{
    const char *start = *text;
    for (;; *text = cpp_skip_spaces(cpp_skip_token(*text))) {
        struct raw_string raw = {0};
        if (text_starts_with(*text, "R\""))
            raw = read_raw_string(*text + 1);
        if (raw.end)
            buffer_add(value, raw.contents, (size_t)(raw.contents_end - raw.contents));
        else if (**text != '"')
            return *text > start;
        else if (!read_plain_literal(*text, cpp_skip_token(*text), value))
            return false;
    }
}

char *cpp_quote(const char *text)
{
    struct buffer literal = {0};
    buffer_printf(&literal, "\"");
    for (; *text; text++) {
        bool is_printable = isascii(*text) && isprint((unsigned char)*text);
        /* An escaped question mark cannot start a trigraph. */
        bool needs_escape = !is_printable || strchr("\"\\?", *text);
        buffer_printf(&literal, "%s%c", needs_escape ? "\\" : "", is_printable ? *text : '?');
    }
    buffer_printf(&literal, "\"");
    return buffer_finish(&literal);
}
