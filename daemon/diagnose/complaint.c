#include "daemon/diagnose/complaint.h"

#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/worker/order.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define MARKER "error: "
#define NOT_KILNS "!(<*|" VIEW_PREFIX "shims/*)" /* A pattern for the names of files. */

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text == '\n');
}

static char *copy_line(const char *text)
{
    return must_copy_bytes(text, strcspn(text, "\n"));
}

/* A line of source that the log quotes, behind its margin, could hold anything. */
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

/* Takes the place that a line starts with, "FILE:LINE:COLUMN: ", if the file fits the pattern. */
static bool read_place(struct located_error *place, const char *line, const char *pattern)
{
    AUTO_FREE char *file = copy_line(line);
    char *colon = strchr(file, ':');
    while (colon && !is_line_and_column(colon))
        colon = strchr(colon + 1, ':');
    if (!colon)
        return false;
    *colon = '\0';
    if (fnmatch(pattern, file, FNM_EXTMATCH) != 0)
        return false;
    free(place->file);
    place->file = must_copy(file);
    place->line = strtol(colon + 1, &colon, 10);
    place->column = strtol(colon + 1, NULL, 10);
    return true;
}

/* An error in one of Kiln's or the toolchain's templates has a note for the user's call. */
static void find_place(struct complaint *complaint, const char *error, const char *end)
{
    struct located_error place = {0};
    for (const char *line = error; line < end && !place.file; line = next_line(line))
        read_place(&place, line, VIEW_PREFIX "@(src|mem|[IP]+([0-9]))/*");
    if (!place.file)
        read_place(&place, error, NOT_KILNS);
    complaint->file = place.file;
    complaint->line = place.line;
}

/* The assembler quotes a line below its place, behind a margin such as "1 | ". */
static char *find_assembly(const char *text, const char *end)
{
    const char *place = strstr(text, "<inline asm>:");
    if (!place || place >= end)
        return NULL;
    const char *quote = next_line(place);
    quote += strspn(quote, " 0123456789|\t");
    /* A block of PTX fails on its brace and its declarations first, which say little. */
    bool is_preamble = *quote == '{' || text_starts_with(quote, ".reg");
    char *later = is_preamble ? find_assembly(quote, quote + strnlen(quote, 1024)) : NULL;
    return later ? later : copy_line(quote);
}

/* What stands between `start` and `stop` on the first line before `end` that has them, or NULL. */
static char *find_between(const char *text, const char *end, const char *start, char stop)
{
    const char *found = memmem(text, (size_t)(end - text), start, strlen(start));
    if (!found)
        return NULL;
    found += strlen(start);
    return must_copy_bytes(found, strcspn(found, (char[]){stop, '\n', '\0'}));
}

/* Clang leaves it to the notes to say that a call found no match as it crosses to the host. */
static void explain_call(struct complaint *complaint, const char *error, const char *end)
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
    free(complaint->message);
    complaint->message = must_format("reference to __host__ function '%s' in %s", name, caller);
}

/* The compiler speaks of HIP's name where the source has CUDA's, which is a macro for it. */
static void restore_name(struct complaint *complaint, const char *error, const char *end)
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
    AUTO_FREE char *message = complaint->message;
    complaint->message = must(text_replace(message, meaning, alias));
}

struct complaint complaint_read(const char *log)
{
    const char *error = find_error(log);
    if (!*error)
        return (struct complaint){.message = copy_line(log)};
    const char *message = strstr(error, MARKER) + strlen(MARKER);
    if (strcspn(message, "\n") == 0)
        message = "#error"; /* With no words after it. Silence would mean a fault of the machine. */
    const char *unplaced = text_after(message, "<unknown>:0:0: ");
    const char *end = find_error(next_line(error));
    struct complaint complaint = {
        .message = copy_line(unplaced ? unplaced : message),
        .assembly = find_assembly(error, end),
    };
    find_place(&complaint, error, end);
    explain_call(&complaint, error, end);
    restore_name(&complaint, error, end);
    return complaint;
}

void complaint_clear(struct complaint *complaint)
{
    free(complaint->message);
    free(complaint->file);
    free(complaint->assembly);
}

/* The notes on macros follow their error at once, from the outermost macro to the innermost. */
static void follow_macros(struct located_error *located, const char *error)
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

bool complaint_next_error(const char **log, struct located_error *located)
{
    for (const char *error = find_error(*log); *error; error = find_error(*log)) {
        *log = next_line(error);
        *located = (struct located_error){0};
        if (read_place(located, error, NOT_KILNS)) {
            follow_macros(located, error);
            located->message = copy_line(strstr(error, MARKER) + strlen(MARKER));
            return true;
        }
    }
    return false;
}
