#include "templates/options/option_lists.h"

#include "client/base/base.h"
#include "client/base/stamp.h"
#include "templates/unit/arguments.h"

#define SPACES " \t\r\n"

/* nvcc knows only double quotes. A shell and C also know single ones. */
#define NVCC_QUOTES "\""
#define BOTH_QUOTES "\"'"

static bool is_escape(const char *text)
{
    return text[0] == '\\' && text[1] != '\0';
}

/* Updates `open`, the quote that is open or else NUL. Returns whether the character changed it. */
static bool track_quote(char character, const char *quotes, char *open)
{
    if (*open ? character != *open : !strchr(quotes, character))
        return false;
    *open = (char)(*open ? '\0' : character);
    return true;
}

static void append_trimmed(json_t *items, const char *start, const char *end)
{
    while (start < end && strchr(SPACES, *start))
        start++;
    while (start < end && strchr(SPACES, end[-1]))
        end--;
    if (start < end)
        json_array_append_new(items, json_stringn(start, (size_t)(end - start)));
}

/* Splits at separators that are neither quoted nor escaped. Empty items are left out. */
static json_t *split(const char *text, const char *separators, const char *quotes)
{
    json_auto_t *items = json_array();
    const char *start = text;
    char open = '\0';
    for (; *text; text++) {
        if (is_escape(text)) {
            text++;
        } else if (!track_quote(*text, quotes, &open) && !open && strchr(separators, *text)) {
            append_trimmed(items, start, text);
            start = text + 1;
        }
    }
    append_trimmed(items, start, text);
    return open ? NULL : json_incref(items);
}

static void remove_escapes(char *text)
{
    char *end = text;
    for (; *text; text++) {
        text += is_escape(text);
        *end++ = *text;
    }
    *end = '\0';
}

/* An escaped quote stays, with its backslash. */
static void remove_quotes(char *text, const char *quotes)
{
    char *end = text;
    for (char open = '\0'; *text; text++) {
        if (is_escape(text))
            *end++ = *text++;
        else if (track_quote(*text, quotes, &open))
            continue;
        *end++ = *text;
    }
    *end = '\0';
}

/* Changes each string of a list, which may be NULL, and returns the list. */
static json_t *edit_each(json_t *items, void (*edit)(char *text))
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        AUTO_FREE char *text = must_copy(json_string_value(json_array_get(items, i)));
        edit(text);
        json_string_set(json_array_get(items, i), text);
    }
    return items;
}

json_t *option_split_commas(const char *value)
{
    return split(value, ",", NVCC_QUOTES);
}

/* ---- Macros ---- */

/* Only escapes that C has no use for are nvcc's, so that "a\n" keeps the meaning that clang gives
 * it. */
static void unescape_macro(char *text)
{
    char *end = text;
    for (char open = '\0'; *text; text++) {
        if (!is_escape(text))
            track_quote(*text, BOTH_QUOTES, &open);
        else if (strchr(open ? "," : ",\"\\", text[1]))
            text++;
        else
            *end++ = *text++;
        *end++ = *text;
    }
    *end = '\0';
}

static bool has_balanced_brackets(const char *text)
{
    long depth = 0;
    for (char open = '\0'; *text; text++) {
        if (is_escape(text))
            text++;
        else if (!track_quote(*text, BOTH_QUOTES, &open) && !open)
            depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
    }
    return depth == 0;
}

/* Nobody defines these without a value, so "T=float,int" is one macro to any compiler's user. */
static bool is_keyword(const char *text)
{
    static const char *const keywords[] = {"bool",  "char",   "short", "int",  "long", "unsigned",
                                           "float", "double", "void",  "true", "false"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (text_equals(text, keywords[i]))
            return true;
    }
    return false;
}

/* Checks for NAME or NAME(PARAMETERS), which may be followed by =VALUE. */
static bool is_macro(const char *text)
{
    AUTO_FREE char *name = must_copy_bytes(text, strspn(text, TEXT_NAME_CHARACTERS));
    const char *rest = text + strlen(name);
    if (*rest == '(') {
        rest += 1 + strspn(rest + 1, TEXT_NAME_CHARACTERS " .\\,");
        if (*rest++ != ')')
            return false;
    }
    return text_is_identifier(name) && !is_keyword(text) && (*rest == '\0' || *rest == '=') &&
           has_balanced_brackets(rest);
}

static bool are_macros(const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (!is_macro(json_string_value(json_array_get(items, i))))
            return false;
    }
    return json_array_size(items) > 0;
}

/* "A=x,y" and "A=x=1,y=2" are of use as one macro each. "A,B" and "A=1,B=2" are not. */
static bool suits_clang(const char *value, const char *first_item)
{
    const char *equals = strchr(first_item, '=');
    bool has_one_equals = strchr(value, '=') == strrchr(value, '=');
    return equals && (has_one_equals || strchr(equals + 1, '='));
}

json_t *option_split_macros(const char *value, bool for_nvcc)
{
    json_auto_t *items = option_split_commas(value);
    const char *first_item = json_string_value(json_array_get(items, 0));
    bool is_list = are_macros(items) && (for_nvcc || !suits_clang(value, first_item));
    return edit_each(is_list ? json_incref(items) : json_pack("[s]", value), unescape_macro);
}

bool option_hides_macro(const char *macro)
{
    const char *equals = strchr(macro, '=');
    json_auto_t *items = equals ? split(equals, ",", BOTH_QUOTES) : NULL;
    for (size_t i = 1; i < json_array_size(items); i++) {
        const char *item = json_string_value(json_array_get(items, i));
        AUTO_FREE char *name = must_copy_bytes(item, strspn(item, TEXT_NAME_CHARACTERS));
        if (text_is_identifier(name))
            return true;
    }
    return false;
}

/* ---- Paths and words ---- */

static void unquote_path(char *text)
{
    remove_quotes(text, NVCC_QUOTES);
    remove_escapes(text);
}

static bool exists(const char *path, const char *folder)
{
    AUTO_FREE char *resolved = argument_resolve_path(folder, path, NULL);
    return resolved && stamp_of_path(resolved).kind != STAMP_ABSENT;
}

json_t *option_split_paths(const char *value, const char *folder)
{
    bool is_plain = !strpbrk(value, ",\"") || exists(value, folder);
    json_auto_t *paths = is_plain ? NULL : edit_each(option_split_commas(value), unquote_path);
    return json_array_size(paths) > 0 ? json_incref(paths) : json_pack("[s]", value);
}

static void unquote_shell_word(char *text)
{
    remove_quotes(text, BOTH_QUOTES);
    remove_escapes(text);
}

/* nvcc puts the items into a command line, which a shell then splits again. */
json_t *option_split_host_words(const char *value)
{
    json_auto_t *items = edit_each(option_split_commas(value), remove_escapes);
    json_auto_t *words = json_array();
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_auto_t *more = split(json_string_value(json_array_get(items, i)), SPACES, BOTH_QUOTES);
        if (json_array_extend(words, edit_each(more, unquote_shell_word)) != 0)
            return NULL;
    }
    return items ? json_incref(words) : NULL;
}

/* nvcc takes the escapes away first, so a quote needs two backslashes to reach a macro. */
static void unquote_file_word(char *text)
{
    remove_escapes(text);
    remove_quotes(text, NVCC_QUOTES);
}

json_t *option_split_file(const char *text)
{
    return edit_each(split(text, SPACES, NVCC_QUOTES), unquote_file_word);
}
