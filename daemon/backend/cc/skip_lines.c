/* Leaves out the first lines of a file, for which a precompiled head stands. */
#include "daemon/backend/cc/head.h"

/* Returns the end of the string or character constant at `text`, or else of its line. */
static const char *skip_literal(const char *text)
{
    const char quote = *text++;
    while (*text && *text != quote && *text != '\n')
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return text + (*text == quote);
}

static size_t splice_length(const char *text)
{
    return text_starts_with(text, "\\\n") ? 2 : text_starts_with(text, "\\\r\n") ? 3 : 0;
}

/* Moves past one line as the preprocessor sees it, which may span several of the file's. Returns
 * that line without its comments and literals. The caller frees it. */
static char *take_logical_line(const char **text)
{
    struct buffer line = {0};
    const char *at = *text;
    for (bool is_in_comment = false; *at && *at != '\n';) {
        const char *closing = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        is_in_comment = is_in_comment || text_starts_with(at, "//");
        if (splice_length(at) > 0)
            at += splice_length(at);
        else if (is_in_comment)
            at++;
        else if (closing)
            at = closing + 2;
        else if (*at == '"' || *at == '\'')
            at = skip_literal(at);
        else
            buffer_add(&line, at++, 1);
    }
    *text = at + (*at == '\n');
    return buffer_finish(&line);
}

/* Counts the #if and #endif lines. Fails at a directive whose effect a head would not have. */
static bool follow_directive(const char *line, int *open_conditions)
{
    const char *rest = text_after(line + strspn(line, " \t"), "#");
    rest = rest ? rest + strspn(rest, " \t") : "";
    AUTO_FREE char *name = must_copy_bytes(rest, strspn(rest, TEXT_NAME_CHARACTERS));
    *open_conditions += text_matches(name, "if?(def|ndef)") - text_equals(name, "endif");
    return text_matches(name, "?(if*|el*|endif|include|define|undef|error|warning)") ||
           text_matches(rest, "pragma+([ \t])once*");
}

char *head_skip_lines(const char *text, long next_line, bool is_header)
{
    if (next_line == 1 && !is_header)
        return must_copy(text);
    const char *rest = text_skip_bom(text);
    long line_number = 1;
    int open_conditions = 0;
    while (line_number < next_line && *rest) {
        const char *start = rest;
        AUTO_FREE char *line = take_logical_line(&rest);
        if (!follow_directive(line, &open_conditions) || strstr(line, "__COUNTER__"))
            return NULL;
        for (const char *at = start; at < rest; at++)
            line_number += at[0] == '\n' || (at[0] == '\r' && at[1] != '\n');
    }
    if (line_number != next_line && *rest)
        return NULL;

    /* The header's own guard is among the lines that go. Each #if that is still open was true. */
    struct buffer copy = {0};
    buffer_printf(&copy, "%s", is_header ? "#pragma once\n" : "");
    for (int i = 0; i < open_conditions; i++)
        buffer_printf(&copy, "#if 1\n");
    buffer_printf(&copy, "#line %ld\n%s", next_line, rest);
    return buffer_finish(&copy);
}
