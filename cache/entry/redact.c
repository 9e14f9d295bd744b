#include "cache/entry/redact.h"

#include "arch/ptx/translate.h"

/* A worker puts this line in place of the middle of a long log, and cuts the lines around it. */
#define GAP "[...]"

/* The places where a diagnostic's own line, or a failure's message, holds a piece of the source. */
static const struct quotation {
    const char *opening;
    const char *closing; /* If this is NULL or absent, the quotation runs to the end of the line. */
} quotations[] = {
    /* These are Kiln's diagnoses of inline assembly, and LLVM's. */
    {"cannot assemble '", "': "},
    {"cannot run: '", "'; "},
    {"'; Kiln ", "; "}, /* The translator's reason names an opcode or a register. */
    {PTX_REFUSAL, NULL},
    {"in inline asm string: ", NULL},
    {"in inline asm: ", NULL},
    {"kiln: assembly: ", NULL}, /* Only the entries that 1.0.0 stored have this one. */
    /* A compiler repeats the whole line of an #error or a #warning, with its comment. */
    {" //", NULL},
    {" /*", "*/"},
};

/* Returns the last place at which `part` stands in the text, or else the text's end. */
static const char *find_last(const char *text, const char *part)
{
    const char *last = text + strlen(text);
    for (const char *found = text; part && (found = strstr(found, part)); found++)
        last = found;
    return last;
}

/* Returns the line with "..." in place of each quotation. The caller frees it. */
static char *without_quotations(const char *line)
{
    char *text = must_copy(line);
    for (size_t i = 0; i < COUNT_OF(quotations); i++) {
        const char *opening = strstr(text, quotations[i].opening);
        if (!opening)
            continue;
        const char *quoted = opening + strlen(quotations[i].opening);
        AUTO_FREE char *before = text;
        text = must_format("%.*s...%s", (int)(quoted - before), before,
                           find_last(quoted, quotations[i].closing));
    }
    return text;
}

/* clang puts a margin such as "   12 | " before source, and "      | " before carets and fixes. */
static bool has_margin(const char *line)
{
    return line[0] == ' ' && line[strspn(line, " 0123456789")] == '|';
}

/* NVRTC and LLVM's assembler use no margin. Only the caret below a line shows that it is source. */
static bool is_caret(const char *line)
{
    return strchr(line, '^') && line[strspn(line, " \t~^")] == '\0';
}

static bool is_excerpt(const char *previous, const char *line, const char *next)
{
    bool is_cut = text_equals(previous, GAP) || text_equals(next, GAP);
    return has_margin(line) || is_caret(line) || (next && is_caret(next)) ||
           (is_cut && !text_equals(line, GAP));
}

/* LLVM quotes a whole asm statement with its line breaks, and does not escape a quote in it. So all
 * lines from such an error to the next diagnostic count as source. */
static bool quotes_a_statement(const char *line)
{
    return text_matches(line, "*in inline asm?( string): '*");
}

static bool is_diagnostic(const char *line)
{
    return text_matches(line, "*:+([0-9]): @(error|warning|note): *");
}

/* Returns the log without its excerpts of the source. The caller frees it. */
static char *without_excerpts(const char *log)
{
    AUTO_FREE char *lines = must_copy(log);
    struct buffer kept = {0};
    char *rest = lines;
    const char *previous = NULL;
    bool is_in_statement = false;
    for (const char *line = strsep(&rest, "\n"), *next; line; previous = line, line = next) {
        next = strsep(&rest, "\n");
        is_in_statement = is_in_statement && !is_diagnostic(line);
        if (is_in_statement || is_excerpt(previous, line, next))
            continue;
        is_in_statement = quotes_a_statement(line);
        AUTO_FREE char *diagnostic = without_quotations(line);
        if (!text_equals(line, GAP))
            buffer_printf(&kept, "%s%s", diagnostic, next ? "\n" : "");
        else /* The mark changes, or a second call would drop the whole lines around it too. */
            buffer_printf(&kept, "...\n");
    }
    return buffer_finish(&kept);
}

static void rewrite(char **text, char *(*change)(const char *text))
{
    AUTO_FREE char *before = *text;
    *text = before ? change(before) : NULL;
}

void entry_redact(struct entry *entry, bool keeps_source)
{
    codec_clear(&text_codec, &entry->labels.fetched_with);
    if (keeps_source)
        return;
    rewrite(&entry->report.log, without_excerpts);
    rewrite(&entry->report.reason.message, without_quotations);
}
