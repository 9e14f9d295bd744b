#include "templates/options/option_words.h"

#include <ctype.h>
#include <fnmatch.h>

#define SPACES " \t\r\n"

/* nvcc knows only double quotes. A shell and C also know single ones. */
#define NVCC_QUOTES "\""
#define BOTH_QUOTES "\"'"

/* Nobody defines these without a value, so "T=float,int" is meant as one macro. */
#define KEYWORDS "@(bool|char|short|int|long|unsigned|float|double|void|true|false)"

/* The limit on options files also stops a file that names itself. */
enum { MAX_FILES = 32, MAX_FILE_BYTES = 1 << 20, MAX_OPTIONS = 10000 };

/* ---- Quotes and escapes ---- */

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

static void add_trimmed(struct strings *items, const char *start, const char *end)
{
    AUTO_FREE char *item = must(text_trim(start, (size_t)(end - start)));
    if (*item)
        strings_add(items, item);
}

/* Fills an empty list with the items between separators that are neither quoted nor escaped. Empty
 * items are left out. If a quote is not closed, this fails and leaves the list empty. */
static bool split(const char *text, const char *separators, const char *quotes,
                  struct strings *items)
{
    const char *start = text;
    char open = '\0';
    for (; *text; text++) {
        if (is_escape(text)) {
            text++;
        } else if (!track_quote(*text, quotes, &open) && !open && strchr(separators, *text)) {
            add_trimmed(items, start, text);
            start = text + 1;
        }
    }
    add_trimmed(items, start, text);
    if (open)
        strings_clear(items);
    return !open;
}

/* Removes the backslash of each escape, and any of the `quotes` that are not escaped. */
static void unescape(char *text, const char *quotes)
{
    char *end = text;
    for (char open = '\0'; *text; text++) {
        if (is_escape(text))
            *end++ = *++text;
        else if (!track_quote(*text, quotes, &open))
            *end++ = *text;
    }
    *end = '\0';
}

/* Removes double quotes, but keeps each escape with its backslash. */
static void remove_quotes(char *text)
{
    char *end = text;
    for (; *text; text++) {
        if (is_escape(text))
            *end++ = *text++;
        else if (*text == '"')
            continue;
        *end++ = *text;
    }
    *end = '\0';
}

/* ---- Lists of macros and of paths ---- */

/* Removes only the escapes that C has no use for, so that "a\n" means what it does to clang. */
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

static bool starts_with_name(const char *text)
{
    return strspn(text, TEXT_NAME_CHARACTERS) > 0 && !isdigit((unsigned char)*text);
}

/* Checks for NAME or NAME(PARAMETERS), which may be followed by =VALUE. */
static bool is_macro(const char *text)
{
    if (!starts_with_name(text) || fnmatch(KEYWORDS, text, FNM_EXTMATCH) == 0)
        return false;
    const char *rest = text + strspn(text, TEXT_NAME_CHARACTERS);
    if (*rest == '(') {
        rest += 1 + strspn(rest + 1, TEXT_NAME_CHARACTERS " .\\,");
        if (*rest++ != ')')
            return false;
    }
    return (*rest == '\0' || *rest == '=') && has_balanced_brackets(rest);
}

/* "A=x,y" and "A=x=1,y=2" each make sense as one macro. "A,B" and "A=1,B=2" do not. */
static bool makes_sense_as_one(const char *value, const char *first_item)
{
    const char *equals = strchr(first_item, '=');
    bool has_one_equals = strchr(value, '=') == strrchr(value, '=');
    return equals && (has_one_equals || strchr(equals + 1, '='));
}

struct strings option_split_macros(const char *value, bool for_nvcc)
{
    struct strings macros = {0};
    split(value, ",", NVCC_QUOTES, &macros);
    bool is_list = macros.count > 0 && (for_nvcc || !makes_sense_as_one(value, macros.items[0]));
    STRINGS_FOR_EACH (macro, &macros)
        is_list = is_list && is_macro(macro);
    if (!is_list) {
        strings_clear(&macros);
        strings_add(&macros, value);
    }
    STRINGS_FOR_EACH (macro, &macros)
        unescape_macro(macro);
    return macros;
}

bool option_hides_macro(const char *macro)
{
    AUTO_STRINGS items = {0};
    split(strchrnul(macro, '='), ",", BOTH_QUOTES, &items);
    for (size_t i = 1; i < items.count; i++) {
        if (starts_with_name(items.items[i]))
            return true;
    }
    return false;
}

static bool path_exists(const char *path, const char *folder)
{
    AUTO_FREE char *resolved = unit_resolve_path(folder, path, NULL);
    return resolved && stamp_of_path(resolved).kind != STAMP_ABSENT;
}

struct strings option_split_paths(const char *value, const char *folder)
{
    struct strings paths = {0};
    if (strpbrk(value, ",\"") && !path_exists(value, folder))
        split(value, ",", NVCC_QUOTES, &paths);
    STRINGS_FOR_EACH (path, &paths)
        unescape(path, NVCC_QUOTES);
    if (paths.count == 0)
        strings_add(&paths, value);
    return paths;
}

/* ---- From words to options ---- */

const char *option_value(const char *option)
{
    const char *equals = strchr(option, '=');
    return equals ? equals + 1 : "";
}

const char *option_last_value(const struct parsed_options *options, enum option_kind kind)
{
    const char *value = NULL;
    STRINGS_FOR_EACH (option, &options->device) {
        if (option_table_find(option)->kind == kind)
            value = option_value(option);
    }
    return value;
}

/* Returns the option at *index as the table spells it, whether its value is joined to it or is the
 * next word. Leaves *index at the option's last word. The caller frees the option. */
static char *take_option(const struct strings *words, size_t *index,
                         const struct option_rule *(*find)(const char *option))
{
    const char *option = words->items[*index];
    const char *next = strings_get(words, *index + 1);
    if (fnmatch("-[DUI][!=]*", option, 0) == 0)
        return must_format("%.2s=%s", option, option + 2);
    if (fnmatch("-isystem[!=-]*", option, 0) == 0)
        return must_format("-isystem=%s", text_after(option, "-isystem"));
    if (text_starts_with(option, "--ftemplate-depth"))
        option++; /* nvcc takes this option with two dashes too, and clang does not. */
    if (!next || strchr(option, '='))
        return must_copy(option);

    /* clang's -Werror stands alone, but nvcc's is followed by kinds of warnings. */
    bool is_nvcc_werror = text_equals(option, "-Werror") && islower((unsigned char)next[0]);
    AUTO_FREE char *joined = must_format("%s=%s", option, next);
    bool takes_next = (!find(option) || is_nvcc_werror) && find(joined);
    *index += takes_next;
    return must_copy(takes_next ? joined : option);
}

/* Adds the words for the host compiler. Those in a -Wp, are for its preprocessor, and count too. */
static void add_host_words(struct strings *words, const struct strings *more)
{
    STRINGS_FOR_EACH (word, more) {
        unescape(word, BOTH_QUOTES);
        AUTO_STRINGS items = {0};
        const char *list = text_after(word, "-Wp,");
        if (list && split(list, ",", NVCC_QUOTES, &items))
            strings_add_all(words, &items);
        else
            strings_add(words, word);
    }
}

/* Adds the options in the value of an -Xcompiler. nvcc splits the value at commas and puts the
 * items into a command line, which a shell then splits again at spaces. */
static bool add_host_options(struct strings *options, const char *value, struct kiln_error *error)
{
    AUTO_STRINGS items = {0};
    AUTO_STRINGS words = {0};
    bool quotes_match = split(value, ",", NVCC_QUOTES, &items);
    STRINGS_FOR_EACH (item, &items) {
        AUTO_STRINGS more = {0};
        unescape(item, "");
        quotes_match = quotes_match && split(item, SPACES, BOTH_QUOTES, &more);
        add_host_words(&words, &more);
    }
    if (!quotes_match)
        return error_set(error, KILN_BAD_SPEC, "a quote is not closed in '-Xcompiler %s'", value);
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *option = take_option(&words, &i, option_table_find_host);
        strings_add(options, option);
    }
    return true;
}

static bool read_file_words(const char *path, struct strings *words, struct kiln_error *error)
{
    if (!file_is_regular(path))
        return error_set(error, KILN_BAD_SPEC, "there is no options file at %s", path);
    size_t size = 0;
    AUTO_FREE char *text = file_read(path, MAX_FILE_BYTES, &size, error);
    if (!text)
        return false;
    json_auto_t *as_utf8 = json_string(text);
    if (!as_utf8 || strlen(text) != size)
        return error_set(error, KILN_BAD_SPEC, "the options file %s is not UTF-8 text", path);
    if (!split(text_skip_bom(text), SPACES, NVCC_QUOTES, words))
        return error_set(error, KILN_BAD_SPEC, "the options file %s has a quote that is not closed",
                         path);
    /* nvcc takes the escapes away first, so a quote needs two backslashes to reach a macro. */
    STRINGS_FOR_EACH (word, words) {
        unescape(word, "");
        remove_quotes(word);
    }
    return true;
}

/* As in nvcc, paths in an options file start from the spec's folder, not from the file's. */
static bool parse_files(const char *value, const struct spec_scope *scope,
                        struct parsed_options *options, struct kiln_error *error)
{
    if (!spec_scope_allows_paths(scope, error))
        return false;
    AUTO_STRINGS names = option_split_paths(value, scope->folder);
    STRINGS_FOR_EACH (name, &names) {
        if (++options->files_read > MAX_FILES)
            return error_set(error, KILN_TOO_LARGE,
                             "a spec reads %d options files at most; does %s name itself?",
                             MAX_FILES, name);
        AUTO_STRINGS words = {0};
        AUTO_FREE char *path = unit_resolve_path(scope->folder, name, error);
        if (!path || !read_file_words(path, &words, error))
            return false;
        if (!option_words_parse(&words, scope, options, error))
            return options->files_read <= MAX_FILES && error_prefix(error, "%s", name);
    }
    return true;
}

static bool refuse(const char *option, struct kiln_error *error)
{
    if (strlen(option) > OPTION_MAX_BYTES)
        return error_set(error, KILN_TOO_LARGE, "the option '%.40s...' is too long", option);
    AUTO_FREE char *completed = must_format("%s=", option);
    if (option_table_find(completed))
        return error_set(error, KILN_BAD_SPEC, "the option '%s' needs a value", option);
    return error_set(error, KILN_FORBIDDEN, "the option '%s' is not allowed", option);
}

static bool add_option(const char *option, const struct spec_scope *scope,
                       struct parsed_options *options, struct kiln_error *error)
{
    const struct option_rule *rule = option_table_find(option);
    if (!rule)
        return refuse(option, error);
    if (rule->kind == OPTION_FILE)
        return parse_files(option_value(option), scope, options, error);
    if (rule->kind == OPTION_HOST_COMPILER)
        return add_host_options(&options->host, option_value(option), error);
    strings_add(rule->kind == OPTION_FORWARDED ? &options->host : &options->device, option);
    return true;
}

bool option_words_parse(const struct strings *words, const struct spec_scope *scope,
                        struct parsed_options *options, struct kiln_error *error)
{
    for (size_t i = 0; i < words->count; i++) {
        AUTO_FREE char *option = take_option(words, &i, option_table_find);
        if (!add_option(option, scope, options, error))
            return false;
        if (MAX(options->device.count, options->host.count) > MAX_OPTIONS)
            return error_set(error, KILN_TOO_LARGE, "a spec has %d options at most", MAX_OPTIONS);
    }
    return true;
}

/* ---- Changing the paths among the words ---- */

/* Returns the paths that a parsed option names, in order. */
static struct strings list_paths(const char *option, const char *folder)
{
    const struct option_rule *rule = option_table_find(option);
    if (rule && option_kind_is_path(rule->kind))
        return option_split_paths(option_value(option), folder);
    AUTO_STRINGS host_options = {0};
    if (rule && rule->kind == OPTION_HOST_COMPILER)
        add_host_options(&host_options, option_value(option), NULL);
    struct strings paths = {0};
    STRINGS_FOR_EACH (host_option, &host_options) {
        rule = option_table_find_host(host_option);
        if (rule && option_kind_is_path(rule->kind))
            strings_add(&paths, option_value(host_option));
    }
    return paths;
}

/* Replaces the first `from` at or after `start`, and returns where the replacement ends. */
static size_t replace_next(char **word, size_t start, const char *from, const char *to)
{
    const char *found = strstr(*word + start, from);
    if (!found)
        return start; /* The word spells the path with escapes, and keeps it as it is. */
    AUTO_FREE char *old = *word;
    int before = (int)(found - old);
    *word = must_format("%.*s%s%s", before, old, to, found + strlen(from));
    return (size_t)before + strlen(to);
}

void option_words_change_paths(struct strings *words, const char *folder,
                               char *(*change)(const char *path, const void *context),
                               const void *context)
{
    for (size_t i = 0; i < words->count; i++) {
        AUTO_FREE char *option = take_option(words, &i, option_table_find);
        AUTO_STRINGS paths = list_paths(option, folder);
        size_t done = 0;
        STRINGS_FOR_EACH (path, &paths) {
            AUTO_FREE char *changed = change(path, context);
            done = replace_next(&words->items[i], done, path, changed);
        }
    }
}
