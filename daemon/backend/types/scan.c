#include "daemon/backend/types/scan.h"

enum { MAX_NESTING = 16 };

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

/* Reads what follows the word `namespace`. Lookup sees through one that has no name. */
static void read_namespace(struct scanner *scanner, struct strings *namespaces)
{
    struct short_text prefix = short_text_format("%s", current_prefix(scanner));
    struct short_text token = next_token(scanner);
    for (; text_is_identifier(token.text) || token.text[0] == ':'; token = next_token(scanner)) {
        if (token.text[0] != ':')
            prefix = short_text_format("%s%s::", prefix.text, token.text);
    }
    if (token.text[0] != '{')
        return;
    scanner->depth++;
    if (scanner->nesting == MAX_NESTING || !text_ends_with(prefix.text, "::"))
        return;
    scanner->namespaces[scanner->nesting].depth = scanner->depth;
    scanner->namespaces[scanner->nesting++].prefix = prefix;
    prefix.text[strlen(prefix.text) - strlen("::")] = '\0';
    if (namespaces)
        strings_add_unique(namespaces, prefix.text);
}

/* A kernel's name is the last word that a parenthesis follows, since attributes come before it, or
 * else the first argument of KILN_EAGER. The scanner is a copy, so the caller's stays in place. */
static void read_kernel(struct scanner scanner, struct strings *kernels)
{
    struct short_text name = {""};
    struct short_text previous = {""};
    for (int parentheses = 0;;) {
        struct short_text token = next_token(&scanner);
        if (strchr("{;", token.text[0]))
            break;
        if (token.text[0] == '(' && !previous.text[0])
            name = peek_token(scanner);
        else if (token.text[0] == '(' && parentheses == 0 && !text_starts_with(previous.text, "__"))
            name = previous;
        parentheses += (token.text[0] == '(') - (token.text[0] == ')');
        previous = token;
    }
    AUTO_FREE char *qualified = must_format("%s%s", current_prefix(&scanner), name.text);
    if (text_is_identifier(name.text))
        strings_add_unique(kernels, qualified);
}

static bool starts_kernel(const char *word)
{
    return text_equals(word, "__global__") || text_starts_with(word, "KILN_KERNEL") ||
           text_equals(word, "KILN_EAGER");
}

/* One of the two lists is NULL. */
static void scan(const char *text, struct strings *kernels, struct strings *namespaces)
{
    /* A macro may open a namespace, but the kernels in its definition have no names yet. */
    struct scanner scanner = {text, .reads_macros = namespaces != NULL};
    bool is_template = false;
    for (struct short_text token; (token = next_token(&scanner)).text[0];) {
        if (text_equals(token.text, "namespace"))
            read_namespace(&scanner, namespaces);
        else if (kernels && starts_kernel(token.text) && !is_template)
            read_kernel(scanner, kernels);
        else if (text_equals(token.text, "template") || strchr("{};", token.text[0]))
            is_template = text_equals(token.text, "template");

        if (token.text[0] == '}' && scanner.nesting > 0 &&
            scanner.namespaces[scanner.nesting - 1].depth == scanner.depth)
            scanner.nesting--;
        scanner.depth += (token.text[0] == '{') - (token.text[0] == '}');
    }
}

void scan_kernels(const char *text, struct strings *kernels)
{
    scan(text, kernels, NULL);
}

void scan_namespaces(const char *text, struct strings *namespaces)
{
    scan(text, NULL, namespaces);
}
