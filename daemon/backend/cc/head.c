/* Finds heads in the preprocessor's output. Besides code, that has #define, #undef and #include
 * lines, and markers of the form `# LINE "FILE" FLAGS`. */
#include "daemon/backend/cc/head.h"

#include <ctype.h>

#define INCLUDE_COMMENT " /* clang -E -dI */"

enum { MAX_HEADS = 256, MAX_DIRECTIVES = 256 };

struct marker {
    long line;
    const char *quoted_path; /* It points into the output, at the opening quote. */
    bool enters, returns, is_system;
};

struct scan {
    struct heads *heads;
    char *next;          /* The next line of the output. */
    struct head current; /* The head that would end at that line. */
};

static char *end_of_line(const char *line)
{
    return strchrnul(line, '\n');
}

/* Returns the next line, which ends with a line break, or NULL at the end of the output. */
static char *take_line(struct scan *scan)
{
    char *line = scan->next;
    char *end = end_of_line(line);
    scan->next = *end ? end + 1 : end;
    return *end ? line : NULL;
}

static bool read_marker(const char *line, struct marker *marker)
{
    if (line[0] != '#' || line[1] != ' ' || !isdigit((unsigned char)line[2]))
        return false;
    char *rest = NULL;
    marker->line = strtol(line + 2, &rest, 10);
    marker->quoted_path = rest + 1;
    const char *end = end_of_line(line);
    const char *flags = memrchr(line, '"', (size_t)(end - line));
    if (!flags)
        return false;
    marker->enters = memchr(flags, '1', (size_t)(end - flags));
    marker->returns = memchr(flags, '2', (size_t)(end - flags));
    marker->is_system = memchr(flags, '3', (size_t)(end - flags));
    return true;
}

/* clang writes a byte that is not printable ASCII as a backslash and three octal digits. */
static char *read_path(const struct marker *marker)
{
    struct buffer path = {0};
    for (const char *at = marker->quoted_path + 1; *at && *at != '"'; at++) {
        bool is_octal = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
        long byte = is_octal ? strtol((char[]){at[1], at[2], at[3], '\0'}, NULL, 8) : 0;
        at += is_octal ? 3 : at[0] == '\\' && at[1];
        buffer_add(&path, is_octal ? &(char){(char)byte} : at, 1);
    }
    return buffer_finish(&path);
}

/* Moves past the marker that returns from the current file, and returns that marker's line. */
static const char *skip_file(struct scan *scan)
{
    struct marker marker;
    int depth = 0;
    for (const char *line; (line = take_line(scan));) {
        if (read_marker(line, &marker) && (depth += marker.enters - marker.returns) < 0)
            return line;
    }
    return NULL;
}

/* ---- The current head ---- */

static void extend_digest(struct head *head, const char *start, const char *end)
{
    struct digest both[] = {head->digest, digest_of_bytes(start, (size_t)(end - start))};
    head->digest = digest_of_bytes(both, sizeof both);
}

static void add_directive(struct head *head, const char *directive)
{
    struct buffer stack = {0};
    const struct open_file *last = &head->open_files[head->open_count - 1];
    for (const struct open_file *file = head->open_files; file < last; file++)
        buffer_printf(&stack, "In file included from %s:%ld:\n", file->path, file->next_line);
    AUTO_FREE char *stack_text = buffer_finish(&stack);
    strings_add(&head->directives, directive);
    strings_addf(&head->places, "%s:%ld", last->path, last->next_line);
    strings_add(&head->include_stacks, stack_text);
}

static struct head copy_head(const struct head *head)
{
    struct head copy = {head->digest, head->size, .open_count = head->open_count};
    strings_add_all(&copy.directives, &head->directives);
    strings_add_all(&copy.places, &head->places);
    strings_add_all(&copy.include_stacks, &head->include_stacks);
    for (size_t i = 0; i < head->open_count; i++)
        copy.open_files[i] =
            (struct open_file){must_copy(head->open_files[i].path), head->open_files[i].next_line};
    return copy;
}

static void clear_head(struct head *head)
{
    strings_clear(&head->directives);
    strings_clear(&head->places);
    strings_clear(&head->include_stacks);
    for (size_t i = 0; i < head->open_count; i++)
        free(head->open_files[i].path);
}

static void end_head_here(struct scan *scan)
{
    scan->current.size = (size_t)(scan->next - scan->heads->text.data);
    APPEND(scan->heads->items, scan->heads->count, copy_head(&scan->current));
}

/* ---- The directives ---- */

/* A head may end inside a file only if the compiler reads that once, since it then reads a copy
 * that lacks its first lines. One file may have several paths, so only their last parts count. */
static bool is_read_once(const struct scan *scan, const struct marker *marker)
{
    const char *path = marker->quoted_path + 1;
    AUTO_FREE char *escaped = must_copy_bytes(path, strcspn(path, "\""));
    AUTO_FREE char *entering = must_format("%s\" 1", path_name(escaped));
    size_t count = 0;
    for (const char *at = scan->heads->text.data; (at = strstr(at + 1, entering));)
        count += at[-1] == '/' || at[-1] == '"';
    return count == (marker->enters ? 1 : 0) && !strchr(escaped, ';');
}

static char *folder_of(const char *path)
{
    return must_copy_bytes(path, (size_t)(path_name(path) - path));
}

/* Returns a directive that finds the same header under the same path from the source's folder, or
 * NULL if there is none. The caller frees it. */
static char *relocate(const struct head *head, const char *directive, const char *found)
{
    const char *quoted = text_after(directive, "#include \"");
    AUTO_FREE char *sources = folder_of(head->open_files[0].path);
    AUTO_FREE char *own = folder_of(head->open_files[head->open_count - 1].path);
    if (!quoted || text_equals(sources, own))
        return must_copy(directive);
    AUTO_FREE char *beside = must_format("%s%.*s", own, (int)strlen(quoted) - 1, quoted);
    if (!text_equals(found, beside))
        return must_copy(directive);
    return found[0] == '/' ? must_format("#include \"%s\"", found) : NULL;
}

static const char *scan_file(struct scan *scan);

/* Finds the heads that end inside a header, and returns what skip_file() would. */
static const char *scan_header(struct scan *scan, const char *path)
{
    struct head outside = copy_head(&scan->current);
    scan->current.open_files[scan->current.open_count++] = (struct open_file){must_copy(path), 1};
    const char *end = scan_file(scan);
    end = end ? end : skip_file(scan);
    clear_head(&scan->current);
    scan->current = outside;
    return end;
}

/* Adds the header that the marker at `start` enters. Returns whether the head can go on. */
static bool add_header(struct scan *scan, const char *directive, const char *start,
                       struct marker *marker)
{
    struct head *head = &scan->current;
    AUTO_FREE char *path = read_path(marker);
    bool looks_inside =
        !marker->is_system && head->open_count < HEAD_MAX_OPEN_FILES && is_read_once(scan, marker);
    const char *end = looks_inside ? scan_header(scan, path) : skip_file(scan);
    AUTO_FREE char *relocated = directive ? relocate(head, directive, path) : NULL;
    if (!end || !relocated || !read_marker(end, marker))
        return false;
    extend_digest(head, start, end);
    add_directive(head, relocated);
    head->open_files[head->open_count - 1].next_line = marker->line;
    end_head_here(scan);
    return true;
}

/* Goes through the current file until its first line of code, and returns NULL. If the file has
 * none, this returns what skip_file() would. */
static const char *scan_file(struct scan *scan)
{
    struct head *head = &scan->current;
    AUTO_FREE char *include = NULL;
    long line_number = 1;
    long include_line_number = 0;
    for (const char *line; scan->heads->count < MAX_HEADS &&
                           head->directives.count < MAX_DIRECTIVES && (line = take_line(scan));) {
        long *next_line = &head->open_files[head->open_count - 1].next_line;
        AUTO_FREE char *text = must_copy_bytes(line, (size_t)(end_of_line(line) - line));
        struct marker marker;
        if (read_marker(line, &marker)) {
            *next_line = include_line_number;
            if (marker.returns)
                return line;
            if (marker.enters && !add_header(scan, include, line, &marker))
                return NULL;
            line_number = marker.line;
            continue;
        }
        if (text_matches(text, "#include [<\"]*[>\"]" INCLUDE_COMMENT)) {
            free(include);
            include = must_copy_bytes(text, strlen(text) - strlen(INCLUDE_COMMENT));
            include_line_number = line_number;
        } else if (text_starts_with(text, "#define ") || text_starts_with(text, "#undef ")) {
            *next_line = line_number;
            extend_digest(head, line, end_of_line(line));
            add_directive(head, text);
        } else if (!text_consists_of(text, " \t")) {
            return NULL;
        }
        line_number++;
    }
    return NULL;
}

/* ---- What comes before the source ---- */

static void take_macros(struct scan *scan)
{
    char *start = strstr(scan->next, "\n# 1 \"<command line>\" 1\n");
    char *line = start ? end_of_line(start + 1) + 1 : NULL;
    for (char *end; line && !text_starts_with(line, "# 1 \"<built-in>\""); line = end + 1) {
        end = end_of_line(line);
        if (!*end)
            return;
        AUTO_FREE char *directive = must_copy_bytes(line, (size_t)(end - line));
        const char *rest =
            text_matches(directive, "#@(define|undef) *") ? strchr(directive, ' ') : NULL;
        AUTO_FREE char *name = rest ? must_copy_bytes(rest + 1, strcspn(rest + 1, " (")) : NULL;
        if (name)
            map_set(&scan->heads->macros, name, directive);
        memset(line, ' ', (size_t)(end - line));
    }
}

struct heads heads_find(struct blob text)
{
    struct heads heads = {.text = text};
    struct scan scan = {&heads, .next = text.data};
    struct marker source;
    const char *first = take_line(&scan);
    const char *second = take_line(&scan);
    if (!second || !read_marker(first, &source) ||
        !text_starts_with(second, "# 1 \"<built-in>\" 1"))
        return heads;
    take_macros(&scan);
    const char *end = skip_file(&scan);
    /* The command's macros count only through what they change. */
    const char *macros = strstr(second, "\n# 1 \"<command line>\" 1\n");
    const char *headers = macros ? strstr(macros, "\n# 1 \"<built-in>\" 2\n") : NULL;
    if (!end || !headers || headers > end)
        return heads;
    extend_digest(&scan.current, second, macros);
    extend_digest(&scan.current, headers, end);
    scan.current.open_files[scan.current.open_count++] = (struct open_file){read_path(&source), 1};
    if (!strchr(scan.current.open_files[0].path, ';') && is_read_once(&scan, &source)) {
        end_head_here(&scan);
        scan_file(&scan);
    }
    clear_head(&scan.current);
    return heads;
}

void heads_clear(struct heads *heads)
{
    for (size_t i = 0; i < heads->count; i++)
        clear_head(&heads->items[i]);
    free(heads->items);
    free(heads->text.data);
    map_clear(&heads->macros);
    *heads = (struct heads){0};
}
