#include "daemon/backend/types/scan.h"

enum { MAX_NESTING = 16, MAX_HEADERS = 32 };

struct scanner {
    const char *at;
    bool reads_macros; /* The lines of the preprocessor count as code. */
    int depth;         /* This many braces are open. */
    int nesting;       /* This many of them belong to the namespaces below. */
    struct {
        int depth;
        struct short_text prefix; /* Such as "outer::inner::". */
    } namespaces[MAX_NESTING];
};

/* Returns the first `end` that no backslash escapes, or else the end of the line. */
static const char *skip_to(const char *text, char end)
{
    while (*text && *text != end && *text != '\n')
        text += text[0] == '\\' && text[1] ? 2 : 1;
    return text;
}

/* Returns the next word or punctuation mark, or "" at the end. A literal is its first quote. */
static struct short_text next_token(struct scanner *scanner)
{
    const char *at = scanner->at;
    for (;;) {
        at += strspn(at, " \t\r\n\\");
        const char *end = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (text_starts_with(at, "//") || (*at == '#' && !scanner->reads_macros))
            at = skip_to(at, '\n');
        else
            break;
    }
    size_t length = *at ? MAX(strspn(at, TEXT_NAME_CHARACTERS), 1) : 0;
    scanner->at = at + length;
    if (*at == '"' || *at == '\'') {
        scanner->at = skip_to(at + 1, *at);
        scanner->at += *scanner->at == *at;
    }
    struct short_text token = {""};
    memcpy(token.text, at, MIN(length, sizeof token.text - 1));
    return token;
}

static struct short_text peek_token(struct scanner scanner)
{
    return next_token(&scanner);
}

static const char *current_prefix(const struct scanner *scanner)
{
    return scanner->nesting > 0 ? scanner->namespaces[scanner->nesting - 1].prefix.text : "";
}

/* Moves past the parenthesis that closes one which has just been read. */
static void skip_parentheses(struct scanner *scanner)
{
    for (int depth = 1; depth > 0;) {
        char mark = next_token(scanner).text[0];
        depth = mark ? depth + (mark == '(') - (mark == ')') : 0;
    }
}

/* Reads what follows the word `namespace`. Lookup sees through one that has no name. */
static void read_namespace(struct scanner *scanner, struct strings *namespaces)
{
    struct short_text prefix = short_text_format("%s", current_prefix(scanner));
    struct short_text token = next_token(scanner);
    for (; text_is_identifier(token.text) || text_matches(token.text, "[:(]");
         token = next_token(scanner)) {
        if (token.text[0] == '(') /* It belongs to an attribute. */
            skip_parentheses(scanner);
        else if (token.text[0] != ':' && peek_token(*scanner).text[0] != '(')
            prefix = short_text_format("%s%s::", prefix.text, token.text);
    }
    if (token.text[0] != '{')
        return;
    scanner->depth++;
    if (scanner->nesting == MAX_NESTING || !text_ends_with(prefix.text, "::"))
        return;
    scanner->namespaces[scanner->nesting].depth = scanner->depth;
    scanner->namespaces[scanner->nesting++].prefix = prefix;
    if (namespaces)
        strings_add_unique(namespaces, prefix.text);
}

/* Returns the text up to the parenthesis that closes one which has just been read, less default
 * arguments, which a second declaration may not repeat. */
static char *read_parameters(struct scanner scanner)
{
    struct buffer text = {0};
    bool is_default = false;
    for (const char *start = scanner.at;; start = scanner.at) {
        char mark = next_token(&scanner).text[0];
        if (!mark || mark == ')')
            return buffer_finish(&text);
        if (mark == '(')
            skip_parentheses(&scanner);
        is_default = mark == '=' || (is_default && mark != ',');
        if (!is_default)
            buffer_add(&text, start, (size_t)(scanner.at - start));
    }
}

/* A kernel's name is the last word that a parenthesis follows, since attributes come before it, or
 * else the first argument of KILN_EAGER. The scanner is a copy, so the caller's stays in place. */
static void read_kernel(struct scanner scanner, bool is_extern_c, struct scanned_kernels *kernels)
{
    struct short_text name = {""};
    struct short_text previous = {""};
    struct scanner parameters = {0};
    for (struct short_text token; !strchr("{;", (token = next_token(&scanner)).text[0]);) {
        if (token.text[0] == '(' && !previous.text[0]) {
            name = peek_token(scanner);
        } else if (token.text[0] == '(' && !text_starts_with(previous.text, "__")) {
            name = previous;
            parameters = scanner;
        }
        if (token.text[0] == '(')
            skip_parentheses(&scanner);
        previous = token;
    }
    if (!text_is_identifier(name.text))
        return;
    struct scanned_kernel kernel = {must_copy(current_prefix(&scanner)), must_copy(name.text),
                                    parameters.at ? read_parameters(parameters) : NULL,
                                    is_extern_c};
    APPEND(kernels->items, kernels->count, kernel);
}

static bool starts_kernel(const char *word)
{
    return text_equals(word, "__global__") || text_starts_with(word, "KILN_KERNEL") ||
           text_equals(word, "KILN_EAGER");
}

/* One of the two lists is NULL. */
static void scan(const char *text, struct scanned_kernels *kernels, struct strings *namespaces)
{
    /* A macro may open a namespace, but the kernels in its definition have no names yet. */
    struct scanner scanner = {text, .reads_macros = namespaces != NULL};
    bool is_template = false;
    bool is_extern_c = false;
    int extern_c_depth = INT_MAX; /* The depth inside `extern "C" {`. */
    for (struct short_text token; (token = next_token(&scanner)).text[0];) {
        if (text_equals(token.text, "namespace"))
            read_namespace(&scanner, namespaces);
        else if (text_equals(token.text, "template"))
            is_template = true;
        else if (text_equals(token.text, "extern"))
            is_extern_c = text_starts_with(scanner.at + strspn(scanner.at, " \t\r\n"), "\"C\"");
        else if (kernels && starts_kernel(token.text) && !is_template)
            read_kernel(scanner,
                        is_extern_c || scanner.depth >= extern_c_depth ||
                            text_starts_with(token.text, "KILN_"),
                        kernels);
        else if (token.text[0] == '"' && is_extern_c && peek_token(scanner).text[0] == '{')
            extern_c_depth = MIN(extern_c_depth, scanner.depth + 1);
        else if (strchr("{};", token.text[0]))
            is_template = is_extern_c = false;

        if (token.text[0] == '}' && scanner.depth == extern_c_depth)
            extern_c_depth = INT_MAX;
        if (token.text[0] == '}' && scanner.nesting > 0 &&
            scanner.namespaces[scanner.nesting - 1].depth == scanner.depth)
            scanner.nesting--;
        scanner.depth += (token.text[0] == '{') - (token.text[0] == '}');
    }
}

void scan_namespaces(const char *text, struct strings *namespaces)
{
    scan(text, NULL, namespaces);
}

/* ---- Following includes ---- */

/* Adds a header's path to a list, or its bare name if it is in memory. `folder` may be NULL. */
static void find_header(const struct unit *unit, const char *folder, const char *name,
                        struct strings *paths)
{
    if (unit_find_file(unit, name)) {
        strings_add_unique(paths, name);
        return;
    }
    for (size_t i = folder ? 0 : 1; i <= unit->include_dirs.count; i++) {
        AUTO_FREE char *path =
            must_format("%s/%s", i == 0 ? folder : unit->include_dirs.items[i - 1], name);
        if (stamp_of_path(path).kind == STAMP_FILE) {
            strings_add_unique(paths, path);
            return;
        }
    }
}

static void find_headers(const struct unit *unit, const char *folder, const char *text,
                         struct strings *paths)
{
    for (const char *at = text; paths->count < MAX_HEADERS && (at = strstr(at, "#include"));) {
        at += strlen("#include");
        at += strspn(at, " \t");
        AUTO_FREE char *name = *at == '"' ? must_copy_bytes(at + 1, strcspn(at + 1, "\"\n")) : NULL;
        if (name)
            find_header(unit, folder, name, paths);
    }
}

void scan_kernels(const struct unit *unit, const char *text, struct scanned_kernels *kernels)
{
    AUTO_STRINGS paths = {0};
    scan(text, kernels, NULL);
    find_headers(unit, unit->folder, text, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const struct unit_file *file = unit_find_file(unit, path);
        AUTO_FREE char *folder = file ? NULL : must(path_parent(path));
        AUTO_FREE char *header =
            file ? must_copy(file->data) : file_read(path, UNIT_MAX_FILE_BYTES, NULL, NULL);
        if (!header)
            continue;
        if (strstr(header, "__global__") || strstr(header, "KILN_"))
            scan(header, kernels, NULL);
        find_headers(unit, folder, header, &paths);
    }
}

void scanned_kernels_clear(struct scanned_kernels *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        free(kernels->items[i].scope);
        free(kernels->items[i].name);
        free(kernels->items[i].parameters);
    }
    free(kernels->items);
    *kernels = (struct scanned_kernels){0};
}
