#include "templates/options.h"

#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "templates/arguments.h"
#include "templates/option_table.h"

#include <fnmatch.h>
#include <string.h>

static bool add_define(struct unit *unit, const char *definition, struct kiln_error *error)
{
    size_t length = strcspn(definition, "=");
    AUTO_FREE char *name = must_copy_bytes(definition, length);
    json_auto_t *value = json_string(definition[length] ? definition + length + 1 : "1");
    return argument_add_define(unit, name, value, error);
}

/* Only switches and numbers: some of LLVM's options name files or plug-ins. */
static bool add_llvm_option(struct unit *unit, const char *value, struct kiln_error *error)
{
    if (fnmatch("?(-)-+([a-z0-9-])?(=@(true|false|+([0-9])))", value, FNM_EXTMATCH) != 0)
        return error_set(error, KILN_FORBIDDEN, "the option '-mllvm %s' is not allowed", value);
    if (unit->target.arch->vendor == VENDOR_AMD) {
        json_array_append_new(unit->options, json_string("-mllvm"));
        json_array_append_new(unit->options, json_string(value));
    }
    return true;
}

/* As in any compiler, it is sought in the current folder first, and then as #include would. */
static bool add_pre_include(struct unit *unit, const char *header, const char *folder,
                            struct kiln_error *error)
{
    if (!*header || strpbrk(header, "\"\r\n") || text_ends_with(header, "\\"))
        return error_set(error, KILN_BAD_SPEC, "the file name '%s' cannot be #included", header);
    AUTO_FREE char *path = argument_resolve_path(folder, header, NULL);
    if (!path || (header[0] != '/' && !file_is_regular(path))) {
        json_array_append_new(unit->options, json_sprintf(OPTIONS_PRE_INCLUDE "%s", header));
        return true;
    }
    AUTO_FREE char *parent = must(path_parent(path));
    json_array_append_new(unit->options,
                          json_sprintf(OPTIONS_PRE_INCLUDE "/P%zu/%s",
                                       json_array_size(unit->pre_dirs), path_name(path)));
    json_array_append_new(unit->pre_dirs, json_string(parent));
    return true;
}

/* nvcc preprocesses device code with the host's compiler, so dropping these would change it. */
static bool check_host_options(const char *list, struct kiln_error *error)
{
    return fnmatch("?(*[, ])-[DUI]*", list, FNM_EXTMATCH) != 0 ||
           error_set(error, KILN_BAD_SPEC,
                     "give the -D, -U or -I in '-Xcompiler %s' as an option of its own", list);
}

static void add_translation(struct unit *unit, const struct option_rule *rule, const char *option)
{
    const char *words = unit->target.arch->vendor == VENDOR_AMD ? rule->amd : rule->nvidia;
    if (text_equals(words, OPTION_AS_GIVEN))
        words = option;
    while (words && *words) {
        size_t length = strcspn(words, " ");
        json_array_append_new(unit->options, json_stringn(words, length));
        words += length + (words[length] == ' ');
    }
}

static bool apply(struct unit *unit, const char *option, const char *folder, json_t *system_folders,
                  struct kiln_error *error)
{
    const struct option_rule *rule = option_table_find(option);
    const char *value = option + strcspn(option, "=") + 1;
    switch (rule->kind) {
    case OPTION_DEFINE:
        return add_define(unit, value, error);
    case OPTION_UNDEFINE:
        return argument_add_undefine(unit, value, error);
    case OPTION_FOLDER:
        return argument_add_include(unit, folder, value, error);
    case OPTION_SYSTEM_FOLDER:
        json_array_append_new(system_folders, json_string(value));
        return true;
    case OPTION_PRE_INCLUDE:
        return add_pre_include(unit, value, folder, error);
    case OPTION_HOST_COMPILER:
        return check_host_options(value, error);
    case OPTION_LLVM:
        return add_llvm_option(unit, value, error);
    default:
        add_translation(unit, rule, option);
        return true;
    }
}

/*
 * The option at *index as the table spells it, whether its value is joined to it or comes next.
 * Leaves *index at its last word. The caller frees it.
 */
static char *take_option(const json_t *options, size_t *index)
{
    const char *option = json_string_value(json_array_get(options, *index));
    const char *next = json_string_value(json_array_get(options, *index + 1));
    if (fnmatch("-[DUI][!=]*", option, 0) == 0)
        return must_format("%.2s=%s", option, option + 2);
    if (text_starts_with(option, "-isystem/"))
        return must_format("-isystem=%s", text_after(option, "-isystem"));
    if (next && !strchr(option, '=')) {
        AUTO_FREE char *joined = must_format("%s=%s", option, next);
        if (option_table_find(joined)) {
            ++*index;
            return must_copy(joined);
        }
    }
    return must_copy(option);
}

int options_find_path(const json_t *options, size_t *index)
{
    AUTO_FREE char *option = take_option(options, index);
    const struct option_rule *rule = option_table_find(option);
    if (!rule || !option_kind_is_path(rule->kind))
        return -1;
    size_t path_length = strlen(option) - strcspn(option, "=") - 1;
    return (int)(json_string_length(json_array_get(options, *index)) - path_length);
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

bool options_apply(struct unit *unit, const json_t *options, const char *folder,
                   struct kiln_error *error)
{
    json_auto_t *system_folders = json_array();
    for (size_t i = 0; i < json_array_size(options); i++) {
        AUTO_FREE char *option = take_option(options, &i);
        if (!option_table_find(option))
            return refuse(option, error);
        if (!apply(unit, option, folder, system_folders, error))
            return false;
    }
    /* As in any compiler, they come after every -I, wherever they stand among the options. */
    for (size_t i = 0; i < json_array_size(system_folders); i++) {
        const char *path = json_string_value(json_array_get(system_folders, i));
        if (!argument_add_include(unit, folder, path, error))
            return false;
    }
    return true;
}
