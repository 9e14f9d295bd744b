#include "templates/options/option_words.h"

#include "client/base/base.h"
#include "templates/options/option_lists.h"
#include "templates/options/option_table.h"
#include "templates/unit/arguments.h"

#include <ctype.h>
#include <fnmatch.h>

enum {
    MAX_FILES = 32, /* In all, which also ends a file that names itself. */
    MAX_FILE_BYTES = 1 << 20,
    MAX_OPTIONS = 10000
};

typedef const struct option_rule *find_rule(const char *option);

const char *option_value(const char *option)
{
    const char *equals = strchr(option, '=');
    return equals ? equals + 1 : "";
}

/*
 * An option that is whole as it stands takes no further word. nvcc's -Werror is the exception: it
 * is followed by kinds of warnings, where clang's stands alone.
 */
static bool may_take(const char *option, const char *next, find_rule *find)
{
    if (!next || strchr(option, '='))
        return false;
    return !find(option) || (text_equals(option, "-Werror") && islower((unsigned char)next[0]));
}

/*
 * The option at *index as the table spells it, whether its value is joined to it or comes next.
 * Leaves *index at its last word. The caller frees it.
 */
static char *take_option(const json_t *words, size_t *index, find_rule *find)
{
    const char *option = json_string_value(json_array_get(words, *index));
    const char *next = json_string_value(json_array_get(words, *index + 1));
    if (fnmatch("-[DUI][!=]*", option, 0) == 0)
        return must_format("%.2s=%s", option, option + 2);
    if (fnmatch("-isystem[!=]*", option, 0) == 0 && option[strlen("-isystem")] != '-')
        return must_format("-isystem=%s", text_after(option, "-isystem"));
    if (text_starts_with(option, "--ftemplate-depth"))
        option++; /* nvcc takes it with two dashes too, and clang does not. */
    if (may_take(option, next, find)) {
        AUTO_FREE char *joined = must_format("%s=%s", option, next);
        if (find(joined)) {
            ++*index;
            return must_copy(joined);
        }
    }
    return must_copy(option);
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

static bool add_option(json_t *list, const char *option, struct kiln_error *error)
{
    json_array_append_new(list, json_string(option));
    return json_array_size(list) <= MAX_OPTIONS ||
           error_set(error, KILN_TOO_LARGE, "a spec has %d options at most", MAX_OPTIONS);
}

/* The whole options in the value of an -Xcompiler, or NULL if a quote is left open. */
static json_t *list_host_options(const char *value)
{
    json_auto_t *given = option_split_host_words(value);
    json_auto_t *words = json_array();
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *word = json_array_get(given, i);
        const char *list = text_after(json_string_value(word), "-Wp,");
        json_auto_t *for_preprocessor = list ? option_split_commas(list) : NULL;
        if (json_array_extend(words, for_preprocessor) != 0)
            json_array_append(words, word);
    }
    json_t *options = given ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(words); i++) {
        AUTO_FREE char *option = take_option(words, &i, option_table_find_host);
        json_array_append_new(options, json_string(option));
    }
    return options;
}

static bool read_host_options(const char *value, struct whole_options *options,
                              struct kiln_error *error)
{
    json_auto_t *found = list_host_options(value);
    if (!found)
        return error_set(error, KILN_BAD_SPEC, "a quote is not closed in '-Xcompiler %s'", value);
    for (size_t i = 0; i < json_array_size(found); i++) {
        if (!add_option(options->host, json_string_value(json_array_get(found, i)), error))
            return false;
    }
    return true;
}

static json_t *read_words(const char *path, struct kiln_error *error)
{
    if (!file_is_regular(path)) {
        error_set(error, KILN_BAD_SPEC, "there is no options file at %s", path);
        return NULL;
    }
    size_t size = 0;
    AUTO_FREE char *bytes = file_read(path, MAX_FILE_BYTES, &size, error);
    if (!bytes)
        return NULL;
    json_auto_t *as_text = strlen(bytes) == size ? json_string(bytes) : NULL;
    json_t *words = as_text ? option_split_file(text_skip_bom(bytes)) : NULL;
    if (!words)
        error_set(error, KILN_BAD_SPEC, "the options file %s %s", path,
                  as_text ? "has a quote that is not closed" : "is not UTF-8 text");
    return words;
}

/* As in nvcc, the paths in a file start from the current folder, and not from the file's own. */
static bool read_file(const char *name, const struct spec_scope *scope,
                      struct whole_options *options, struct kiln_error *error)
{
    if (++options->files_read > MAX_FILES)
        return error_set(error, KILN_TOO_LARGE,
                         "a spec reads %d options files at most; does %s name itself?", MAX_FILES,
                         name);
    AUTO_FREE char *path = argument_resolve_path(scope->folder, name, error);
    json_auto_t *words = path ? read_words(path, error) : NULL;
    if (!words)
        return false;
    if (option_words_read(words, scope, options, error))
        return true;
    return options->files_read <= MAX_FILES && error_prefix(error, "%s", name);
}

static bool read_files(const char *value, const struct spec_scope *scope,
                       struct whole_options *options, struct kiln_error *error)
{
    if (!spec_scope_allows_paths(scope, error))
        return false;
    json_auto_t *names = option_split_paths(value, scope->folder);
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!read_file(json_string_value(json_array_get(names, i)), scope, options, error))
            return false;
    }
    return true;
}

static bool read_option(const char *option, const struct spec_scope *scope,
                        struct whole_options *options, struct kiln_error *error)
{
    const struct option_rule *rule = option_table_find(option);
    if (!rule)
        return refuse(option, error);
    switch (rule->kind) {
    case OPTION_FILE:
        return read_files(option_value(option), scope, options, error);
    case OPTION_HOST_COMPILER:
        return read_host_options(option_value(option), options, error);
    case OPTION_FORWARDED:
        return add_option(options->host, option, error);
    default:
        return add_option(options->own, option, error);
    }
}

bool option_words_read(const json_t *words, const struct spec_scope *scope,
                       struct whole_options *options, struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        AUTO_FREE char *option = take_option(words, &i, option_table_find);
        if (!read_option(option, scope, options, error))
            return false;
    }
    return true;
}

/* The paths that a whole option names, in order. */
static json_t *list_paths(const char *option, const char *folder)
{
    const struct option_rule *rule = option_table_find(option);
    if (rule && option_kind_is_path(rule->kind))
        return option_split_paths(option_value(option), folder);
    bool is_for_host = rule && rule->kind == OPTION_HOST_COMPILER;
    json_auto_t *host_options = is_for_host ? list_host_options(option_value(option)) : NULL;
    json_t *paths = json_array();
    for (size_t i = 0; i < json_array_size(host_options); i++) {
        const char *host_option = json_string_value(json_array_get(host_options, i));
        rule = option_table_find_host(host_option);
        if (rule && option_kind_is_path(rule->kind))
            json_array_append_new(paths, json_string(option_value(host_option)));
    }
    return paths;
}

/* Replaces the first `from` at or after `start`, and returns where the replacement ends. */
static size_t replace_next(json_t *word, size_t start, const char *from, const char *to)
{
    const char *text = json_string_value(word);
    const char *found = strstr(text + start, from);
    if (!found)
        return start; /* The word has the path with escapes, and keeps it as it is. */
    int before = (int)(found - text);
    AUTO_FREE char *changed = must_format("%.*s%s%s", before, text, to, found + strlen(from));
    json_string_set(word, changed);
    return (size_t)before + strlen(to);
}

void option_words_change_paths(const json_t *words, const char *folder,
                               char *(*change)(const char *path, const void *context),
                               const void *context)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        AUTO_FREE char *option = take_option(words, &i, option_table_find);
        json_auto_t *paths = list_paths(option, folder);
        size_t done = 0;
        for (size_t k = 0; k < json_array_size(paths); k++) {
            const char *path = json_string_value(json_array_get(paths, k));
            AUTO_FREE char *changed = change(path, context);
            done = replace_next(json_array_get(words, i), done, path, changed);
        }
    }
}
