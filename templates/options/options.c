#include "templates/options/options.h"

#include "client/base/base.h"
#include "templates/options/cuda_arch.h"
#include "templates/options/cuda_macros.h"
#include "templates/options/option_lists.h"
#include "templates/options/option_table.h"
#include "templates/options/option_words.h"
#include "templates/unit/arguments.h"

#include <fnmatch.h>

/* A unit while its options are applied. The JSON members are added to it after the last option. */
struct progress {
    struct unit *unit;
    const char *folder;
    json_t *system_folders;
    json_t *cuda_macros;
    struct ladder *ladder;
    char *main_text; /* Of a main file on disk, once it has been read. */
};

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
        strings_add(&unit->options, "-mllvm");
        strings_add(&unit->options, value);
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
        strings_addf(&unit->options, OPTIONS_PRE_INCLUDE "%s", header);
        return true;
    }
    AUTO_FREE char *parent = must(path_parent(path));
    strings_addf(&unit->options, OPTIONS_PRE_INCLUDE "/P%zu/%s", unit->pre_dirs.count,
                 path_name(path));
    strings_add(&unit->pre_dirs, parent);
    return true;
}

/* Returns the words of a text such as a row's `amd`, which may be NULL. */
static struct strings list_words(const char *text)
{
    struct strings words = {0};
    AUTO_FREE char *copy = must_copy(text);
    for (char *rest = copy; rest;)
        strings_add(&words, strsep(&rest, " "));
    return words;
}

/* In nvcc, --ftz=false and its kin win over --use_fast_math wherever they stand. */
static void yield_to_earlier_options(struct strings *words, const struct strings *earlier)
{
    if (strings_contain(earlier, OPTION_KEEP_DENORMALS))
        strings_remove(words, OPTION_FLUSH_DENORMALS);
    if (strings_contain(earlier, OPTION_EXACT_DIVISION))
        strings_remove(words, OPTION_ROUGH_DIVISION);
}

static void add_translation(struct unit *unit, const struct option_rule *rule, const char *option)
{
    bool is_amd = unit->target.arch->vendor == VENDOR_AMD;
    const char *text = is_amd ? rule->amd : rule->nvidia;
    AUTO_STRINGS words = list_words(text_equals(text, OPTION_AS_GIVEN) ? option : text);
    if (rule->kind == OPTION_FAST_MATH)
        yield_to_earlier_options(&words, &unit->options);
    if (rule->kind == OPTION_NO_FAST_MATH && !is_amd)
        strings_remove(&unit->options, "--use_fast_math"); /* No option of NVRTC's undoes it. */
    strings_add_all(&unit->options, &words);
}

static void add_cuda_macros(struct progress *progress, const char *names)
{
    AUTO_STRINGS list = list_words(names);
    STRINGS_FOR_EACH (name, &list)
        json_object_set_new(progress->cuda_macros, name, json_string("1"));
}

/* `value` is one macro or one path, where the option may list several. */
static bool apply(struct progress *progress, const struct option_rule *rule, const char *option,
                  const char *value, struct kiln_error *error)
{
    struct unit *unit = progress->unit;
    switch (rule->kind) {
    case OPTION_DEFINE:
        return add_define(unit, value, error);
    case OPTION_UNDEFINE:
        return argument_add_undefine(unit, value, error);
    case OPTION_FOLDER:
        return argument_add_include(unit, progress->folder, value, error);
    case OPTION_SYSTEM_FOLDER:
        json_array_append_new(progress->system_folders, json_string(value));
        return true;
    case OPTION_PRE_INCLUDE:
        return add_pre_include(unit, value, progress->folder, error);
    case OPTION_LLVM:
        return add_llvm_option(unit, value, error);
    case OPTION_REFUSED:
        return error_set(error, KILN_FORBIDDEN,
                         "the option '%s' changes what the source means, and Kiln cannot follow it",
                         option);
    default:
        add_translation(unit, rule, option);
        add_cuda_macros(progress, rule->cuda_macros);
        return true;
    }
}

/* A value that is no list of macros stays whole, as in clang, though nvcc would split it. */
static json_t *list_macros(const struct progress *progress, const char *value)
{
    bool for_nvcc = unit_may_be_cuda(progress->unit);
    json_t *macros = option_split_macros(value, for_nvcc);
    if (for_nvcc && json_array_size(macros) == 1 && option_hides_macro(value))
        ladder_add_notice(progress->ladder,
                          "'-D%s' defines one macro, where nvcc would split it at each comma; "
                          "write \\, to keep a comma, or give each macro its own -D",
                          value);
    return macros;
}

static json_t *list_values(const struct progress *progress, enum option_kind kind,
                           const char *value)
{
    if (kind == OPTION_DEFINE || kind == OPTION_UNDEFINE)
        return list_macros(progress, value);
    return option_kind_is_path(kind) ? option_split_paths(value, progress->folder)
                                     : json_pack("[s]", value);
}

static bool apply_own_options(struct progress *progress, const json_t *options,
                              struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        const struct option_rule *rule = option_table_find(option);
        json_auto_t *values = list_values(progress, rule->kind, option_value(option));
        for (size_t k = 0; k < json_array_size(values); k++) {
            if (!apply(progress, rule, option, json_string_value(json_array_get(values, k)), error))
                return false;
        }
    }
    return true;
}

static bool source_names(struct progress *progress, const char *text)
{
    const struct unit *unit = progress->unit;
    if (unit->folder && !progress->main_text) {
        AUTO_FREE char *path = must(path_resolve(unit->folder, unit->name));
        char *contents = file_read(path, UNIT_MAX_FILE_BYTES, NULL, NULL);
        /* The request reports a file that cannot be read when it makes its key. */
        progress->main_text = contents ? contents : must_copy("");
    }
    return cuda_macros_is_named(unit, text) || (unit->folder && strstr(progress->main_text, text));
}

/* Refuses the option if the source itself tests one of its macros. Its headers are not read. */
static bool leave_out_host_option(struct progress *progress, const char *option,
                                  const char *macro_starts, struct kiln_error *error)
{
    AUTO_STRINGS starts = list_words(macro_starts);
    STRINGS_FOR_EACH (start, &starts) {
        if (source_names(progress, start))
            return error_set(error, KILN_FORBIDDEN,
                             "the source tests %s*, which Kiln does not define for the host "
                             "compiler's '%s'; remove that option, and give any macro with -D",
                             start, option);
    }
    ladder_add_notice(
        progress->ladder,
        "the host compiler's option '%.200s' is left out, with any macro that it defines", option);
    return true;
}

/*
 * nvcc preprocesses device code with the host's compiler. It passes these ahead of its own options,
 * so any other definition of a macro wins.
 */
static bool apply_host_options(struct progress *progress, const json_t *options,
                               struct kiln_error *error)
{
    AUTO_MAP defines_of_spec = {0};
    map_set_all(&defines_of_spec, &progress->unit->defines);
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        const struct option_rule *rule = option_table_find_host(option);
        if (!rule || rule->kind == OPTION_HOST_FEATURE) {
            if (!leave_out_host_option(progress, option, rule ? rule->cuda_macros : NULL, error))
                return false;
        } else if (!apply(progress, rule, option, option_value(option), error)) {
            return error_prefix(error, "for the host compiler");
        }
    }
    map_set_all(&progress->unit->defines, &defines_of_spec);
    return true;
}

/* The last -x counts, unless the spec names a dialect. One that agrees with the name adds nothing.
 */
static void choose_dialect(struct unit *unit, const json_t *options)
{
    const char *language = NULL;
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (option_table_find(option)->kind == OPTION_LANGUAGE)
            language = option_value(option);
    }
    bool is_cuda = !text_equals(language, "hip");
    if (language && unit->dialect == DIALECT_AUTO && is_cuda != unit_may_be_cuda(unit)) {
        unit->dialect = is_cuda ? DIALECT_CUDA : DIALECT_HIP;
        unit->dialect_is_from_options = true;
    }
}

/* As in any compiler, they come after every -I, wherever they stand among the options. */
static bool add_system_folders(const struct progress *progress, struct kiln_error *error)
{
    for (size_t i = 0; i < json_array_size(progress->system_folders); i++) {
        const char *path = json_string_value(json_array_get(progress->system_folders, i));
        if (!argument_add_include(progress->unit, progress->folder, path, error))
            return false;
    }
    return true;
}

bool options_apply(struct unit *unit, const json_t *words, const struct spec_scope *scope,
                   struct ladder *ladder, struct kiln_error *error)
{
    json_auto_t *own = json_array();
    json_auto_t *host = json_array();
    struct whole_options options = {.own = own, .host = host};
    if (!option_words_read(words, scope, &options, error))
        return false;
    choose_dialect(unit, own);

    json_auto_t *system_folders = json_array();
    json_auto_t *cuda_macros = json_object();
    struct progress progress = {unit, scope->folder, system_folders, cuda_macros, .ladder = ladder};
    bool applied = apply_host_options(&progress, host, error) &&
                   apply_own_options(&progress, own, error) && add_system_folders(&progress, error);
    free(progress.main_text);
    if (!applied || !cuda_arch_choose(unit, own, cuda_macros, ladder, error))
        return false;
    if (unit_may_be_cuda(unit))
        cuda_macros_add(unit, cuda_macros);
    return true;
}
