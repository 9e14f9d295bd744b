#include "daemon/backend/hiprtc/diagnose.h"

#include "daemon/backend/pch/pch.h"

#define MARKER "error: "
/* This pattern matches the name of any file but Kiln's own. */
#define NOT_KILNS "!(<*|" VIEW_PREFIX "shims/*)"

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text == '\n');
}

static char *copy_line(const char *text)
{
    return must_copy_bytes(text, strcspn(text, "\n"));
}

/* Returns the first line that reports an error. Indented lines quote the source, which could hold
 * anything, so they are skipped. */
static const char *find_error(const char *text)
{
    for (; *text; text = next_line(text)) {
        if (*text != ' ' && memmem(text, strcspn(text, "\n"), MARKER, strlen(MARKER)))
            return text;
    }
    return text;
}

static bool is_line_and_column(const char *text)
{
    char space[2];
    return sscanf(text, ":%*10[0-9]:%*10[0-9]:%1[ ]", space) == 1;
}

/* Reads the "FILE:LINE:COLUMN: " that starts a line into `place`, if the file fits the pattern. */
static bool read_place(struct log_error *place, const char *line, const char *pattern)
{
    AUTO_FREE char *file = copy_line(line);
    char *colon = strchr(file, ':');
    while (colon && !is_line_and_column(colon))
        colon = strchr(colon + 1, ':');
    if (!colon)
        return false;
    *colon = '\0';
    if (!text_matches(file, pattern))
        return false;
    free(place->file);
    place->file = must_copy(file);
    place->line = strtol(colon + 1, &colon, 10);
    place->column = strtol(colon + 1, NULL, 10);
    return true;
}

/* An error inside one of Kiln's or the toolchain's templates is followed by a note that points to
 * the user's call, and that place is the more useful one. */
static void find_place(struct log_error *first, const char *error, const char *end)
{
    for (const char *line = error; line < end && !first->file; line = next_line(line))
        read_place(first, line, USERS_FILES);
    if (!first->file)
        read_place(first, error, NOT_KILNS);
}

/* Returns the line of assembly that an error is about. The assembler quotes it on the line below
 * the place, behind a margin such as "1 | ". */
static char *find_assembly(const char *text, const char *end)
{
    const char *place = strstr(text, "<inline asm>:");
    if (!place || place >= end)
        return NULL;
    const char *quote = next_line(place);
    quote += strspn(quote, " 0123456789|\t");
    /* PTX in braces fails first on its brace and its declarations, so a later line says more. */
    bool is_preamble = *quote == '{' || text_starts_with(quote, ".reg");
    char *later = is_preamble ? find_assembly(quote, quote + strnlen(quote, 1024)) : NULL;
    return later ? later : copy_line(quote);
}

/* Returns the text between the first `start` before `end` and the next `stop`, or NULL. */
static char *find_between(const char *text, const char *end, const char *start, char stop)
{
    const char *found = memmem(text, (size_t)(end - text), start, strlen(start));
    if (!found)
        return NULL;
    found += strlen(start);
    return must_copy_bytes(found, strcspn(found, (char[]){stop, '\n', '\0'}));
}

/* When device code calls a function that exists only on the host, clang says "no matching function"
 * and leaves the cause to its notes. This puts the cause in the message. */
static void explain_call(struct log_error *first, const char *error, const char *end)
{
    AUTO_FREE char *name = find_between(error, end, "no matching function for call to '", '\'');
    AUTO_FREE char *caller = find_between(error, end, "call to __host__ function from ", '\n');
    if (!name || !caller)
        return;
    for (const char *line = next_line(error); line < end; line = next_line(line)) {
        AUTO_FREE char *note = copy_line(line);
        if (strstr(note, "note: candidate") && !strstr(note, "call to __host__ function"))
            return;
    }
    free(first->message);
    first->message = must_format("reference to __host__ function '%s' in %s", name, caller);
}

/* The shims define CUDA's names as macros for HIP's, so clang's message has HIP's name. This puts
 * back the name that the user wrote. */
static void restore_name(struct log_error *first, const char *error, const char *end)
{
    const char *note = strstr(error, VIEW_PREFIX "shims/kiln/names/");
    AUTO_FREE char *alias =
        note && note < end ? find_between(note, next_line(note), "from macro '", '\'') : NULL;
    if (!alias)
        return;
    AUTO_FREE char *definition = must_format("#define %s ", alias);
    AUTO_FREE char *meaning = find_between(note, end, definition, ' ');
    if (!meaning || !*meaning)
        return;
    AUTO_FREE char *message = first->message;
    first->message = must(text_replace(message, meaning, alias));
}

struct log_error log_first_error(const char *log)
{
    const char *error = find_error(log);
    if (!*error)
        return (struct log_error){.message = copy_line(log)};
    const char *message = strstr(error, MARKER) + strlen(MARKER);
    /* A bare #error has no message, and an empty one would be taken for a fault of the machine. */
    if (strcspn(message, "\n") == 0)
        message = "#error";
    const char *unplaced = text_after(message, "<unknown>:0:0: ");
    const char *end = find_error(next_line(error));
    struct log_error first = {
        .message = copy_line(unplaced ? unplaced : message),
        .assembly = find_assembly(error, end),
    };
    find_place(&first, error, end);
    explain_call(&first, error, end);
    restore_name(&first, error, end);
    return first;
}

void log_error_clear(struct log_error *error)
{
    free(error->message);
    free(error->file);
    free(error->assembly);
    *error = (struct log_error){0};
}

bool log_has_syntax_error(const char *log)
{
    const char *error = find_error(log);
    AUTO_FREE char *message = copy_line(error);
    AUTO_FREE char *quote = copy_line(next_line(error));
    AUTO_FREE char *pointer = copy_line(next_line(next_line(error)));
    size_t column = strcspn(pointer, "^");
    if (!text_matches(message, "*" MARKER "expected '[];)}]'*") || !pointer[column])
        return false;
    /* A name after that place could be a macro that a header would define, such as PRIu64. */
    return column >= strlen(quote) || !strpbrk(quote + column, TEXT_NAME_CHARACTERS);
}

/* Moves an error's place into the macro that it arose in. The notes on macros follow their error at
 * once, from the outermost macro to the innermost. */
static void follow_macros(struct log_error *located, const char *error)
{
    for (const char *line = next_line(error); *line; line = next_line(line)) {
        AUTO_FREE char *text = copy_line(line);
        if (*text == ' ' || text_starts_with(text, "note: (skipping"))
            continue;
        if (!strstr(text, ": note: expanded from macro"))
            return;
        read_place(located, text, NOT_KILNS);
    }
}

bool log_next_located_error(const char **log, struct log_error *located)
{
    for (const char *error = find_error(*log); *error; error = find_error(*log)) {
        *log = next_line(error);
        log_error_clear(located);
        if (read_place(located, error, NOT_KILNS)) {
            follow_macros(located, error);
            located->message = copy_line(strstr(error, MARKER) + strlen(MARKER));
            return true;
        }
    }
    return false;
}

bool log_next_candidate(const char **log, struct log_error *located)
{
    const char *error = NULL;
    for (const char *start = *log; *start; start = *log) {
        AUTO_FREE char *line = copy_line(start);
        *log = next_line(start);
        if (*line == ' ')
            continue;
        if (strstr(line, MARKER))
            error = strstr(start, MARKER) + strlen(MARKER);
        const char *note = strstr(line, "note: candidate ");
        bool is_only_one = error && text_matches(line, "*: note: '*' declared here");
        log_error_clear(located);
        if ((note || is_only_one) && read_place(located, line, NOT_KILNS)) {
            AUTO_FREE char *cause = copy_line(note ? note + strlen("note: candidate ") : error);
            located->message = must_format("candidate %s", cause);
            return true;
        }
    }
    return false;
}
