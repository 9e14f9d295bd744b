#include "templates/options/options.h"

#include "client/base/base.h"
#include "templates/options/cuda_macros.h"
#include "templates/unit/arguments.h"

#include <fnmatch.h>

/* The state of one call of options_apply(). */
struct builder {
    struct unit *unit;
    const char *folder; /* Where relative paths start, or NULL. */
    struct ladder *ladder;
    struct parsed_options options;
    char *main_text; /* The contents of a main file on disk, once they have been read. */

    /* These are added to the unit after the last option. */
    struct strings system_folders;
    struct string_map cuda_macros;
};

static bool add_define(struct unit *unit, const char *definition, struct kiln_error *error)
{
    AUTO_FREE char *name = must_copy_bytes(definition, strcspn(definition, "="));
    const char *value = strchr(definition, '=') ? option_value(definition) : "1";
    return argument_add_define(unit, name, value, error);
}

/* As in any compiler, the header is sought in the current folder first, and then as #include would.
 */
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

/* Returns the words of a column of the option table, which may be NULL. */
static struct strings list_words(const char *text)
{
    struct strings words = {0};
    AUTO_FREE char *copy = must_copy(text);
    for (char *rest = copy; rest;)
        strings_add(&words, strsep(&rest, " "));
    return words;
}

/* Returns the rule's column for the unit's compiler. */
static const char *translation_for(const struct unit *unit, const struct option_rule *rule)
{
    return unit->target.arch->vendor == VENDOR_AMD ? rule->amd : rule->nvidia;
}

static void add_translation(struct builder *builder, const struct option_rule *rule,
                            const char *option)
{
    struct strings *options = &builder->unit->options;
    const char *translation = translation_for(builder->unit, rule);
    AUTO_STRINGS words =
        list_words(text_equals(translation, OPTION_AS_GIVEN) ? option : translation);
    /* In nvcc, --ftz=false and --prec-div=true win over --use_fast_math even if they come first. */
    if (rule->kind == OPTION_FAST_MATH && strings_contain(options, OPTION_KEEP_DENORMALS))
        strings_remove(&words, OPTION_FLUSH_DENORMALS);
    if (rule->kind == OPTION_FAST_MATH && strings_contain(options, OPTION_EXACT_DIVISION))
        strings_remove(&words, OPTION_ROUGH_DIVISION);
    /* NVRTC has no option that undoes its --use_fast_math. */
    if (rule->kind == OPTION_NO_FAST_MATH)
        strings_remove(options, "--use_fast_math");
    strings_add_all(options, &words);

    AUTO_STRINGS macros = list_words(rule->cuda_macros);
    STRINGS_FOR_EACH (macro, &macros)
        map_set(&builder->cuda_macros, macro, "1");
}

/* `value` is one macro or one path, even where the option lists several. */
static bool apply(struct builder *builder, const struct option_rule *rule, const char *option,
                  const char *value, struct kiln_error *error)
{
    struct unit *unit = builder->unit;
    switch (rule->kind) {
    case OPTION_DEFINE:
        return add_define(unit, value, error);
    case OPTION_UNDEFINE:
        return argument_add_define(unit, value, NULL, error);
    case OPTION_FOLDER:
        return argument_add_include(unit, builder->folder, value, error);
    case OPTION_SYSTEM_FOLDER:
        strings_add(&builder->system_folders, value);
        return true;
    case OPTION_PRE_INCLUDE:
        return add_pre_include(unit, value, builder->folder, error);
    case OPTION_LLVM:
        /* Only switches and numbers pass, since some of LLVM's options name files or plug-ins. */
        if (fnmatch("?(-)-+([a-z0-9-])?(=@(true|false|+([0-9])))", value, FNM_EXTMATCH) != 0)
            return error_set(error, KILN_FORBIDDEN, "the option '-mllvm %s' is not allowed", value);
        if (translation_for(unit, rule))
            STRINGS_ADD(&unit->options, "-mllvm", value);
        return true;
    case OPTION_REFUSED:
        return error_set(error, KILN_FORBIDDEN,
                         "the option '%s' changes what the source means, and Kiln cannot follow it",
                         option);
    default:
        add_translation(builder, rule, option);
        return true;
    }
}

/* Splits the value of an option that may list several macros or paths. */
static struct strings list_values(const struct builder *builder, enum option_kind kind,
                                  const char *value)
{
    if (option_kind_is_path(kind))
        return option_split_paths(value, builder->folder);
    if (kind != OPTION_DEFINE && kind != OPTION_UNDEFINE) {
        struct strings values = {0};
        strings_add(&values, value);
        return values;
    }
    bool for_nvcc = unit_may_be_cuda(builder->unit);
    struct strings macros = option_split_macros(value, for_nvcc);
    if (for_nvcc && macros.count == 1 && option_hides_macro(value))
        ladder_add_notice(builder->ladder,
                          "'-D%s' defines one macro, where nvcc would split it at each comma; "
                          "write \\, to keep a comma, or give each macro its own -D",
                          value);
    return macros;
}

static bool apply_device_options(struct builder *builder, struct kiln_error *error)
{
    STRINGS_FOR_EACH (option, &builder->options.device) {
        const struct option_rule *rule = option_table_find(option);
        AUTO_STRINGS values = list_values(builder, rule->kind, option_value(option));
        STRINGS_FOR_EACH (value, &values) {
            if (!apply(builder, rule, option, value, error))
                return false;
        }
    }
    /* As in any compiler, -isystem comes after every -I, wherever it stands among the options. */
    STRINGS_FOR_EACH (path, &builder->system_folders) {
        if (!argument_add_include(builder->unit, builder->folder, path, error))
            return false;
    }
    return true;
}

static bool source_mentions(struct builder *builder, const char *text)
{
    const struct unit *unit = builder->unit;
    if (unit->folder && !builder->main_text) {
        AUTO_FREE char *path = must(path_resolve(unit->folder, unit->name));
        char *contents = file_read(path, UNIT_MAX_FILE_BYTES, NULL, NULL);
        /* If the file cannot be read, the request reports that when it makes its key. */
        builder->main_text = contents ? contents : must_copy("");
    }
    return unit_mentions(unit, text) || (unit->folder && strstr(builder->main_text, text));
}

/* Refuses the option if the source itself tests one of its macros. Headers on disk are not read. */
static bool leave_out_host_option(struct builder *builder, const char *option,
                                  const char *macro_prefixes, struct kiln_error *error)
{
    AUTO_STRINGS prefixes = list_words(macro_prefixes);
    STRINGS_FOR_EACH (prefix, &prefixes) {
        if (source_mentions(builder, prefix))
            return error_set(error, KILN_FORBIDDEN,
                             "the source tests %s*, which Kiln does not define for the host "
                             "compiler's '%s'; remove that option, and give any macro with -D",
                             prefix, option);
    }
    ladder_add_notice(
        builder->ladder,
        "the host compiler's option '%.200s' is left out, with any macro that it defines", option);
    return true;
}

/*
 * nvcc preprocesses device code with the host's compiler, and passes that compiler's options ahead
 * of its own. So any other definition of a macro wins over theirs.
 */
static bool apply_host_options(struct builder *builder, struct kiln_error *error)
{
    AUTO_MAP defines_of_spec = {0};
    map_set_all(&defines_of_spec, &builder->unit->defines);
    STRINGS_FOR_EACH (option, &builder->options.host) {
        const struct option_rule *rule = option_table_find_host(option);
        if (!rule || rule->kind == OPTION_HOST_FEATURE) {
            if (!leave_out_host_option(builder, option, rule ? rule->cuda_macros : NULL, error))
                return false;
        } else if (!apply(builder, rule, option, option_value(option), error)) {
            return error_prefix(error, "for the host compiler");
        }
    }
    map_set_all(&builder->unit->defines, &defines_of_spec);
    return true;
}

/* Follows -x, unless the spec names a dialect. An -x that agrees with the file's name changes no
 * key. */
static void choose_dialect(struct unit *unit, const char *language)
{
    bool is_cuda = !text_equals(language, "hip");
    if (language && unit->dialect == DIALECT_AUTO && is_cuda != unit_may_be_cuda(unit)) {
        unit->dialect = is_cuda ? DIALECT_CUDA : DIALECT_HIP;
        unit->dialect_is_from_options = true;
    }
}

bool options_apply(struct unit *unit, const struct strings *words, const struct spec_scope *scope,
                   struct ladder *ladder, struct kiln_error *error)
{
    struct builder builder = {.unit = unit, .folder = scope->folder, .ladder = ladder};
    bool applied = option_words_parse(words, scope, &builder.options, error);
    if (applied) {
        choose_dialect(unit, option_last_value(&builder.options, OPTION_LANGUAGE));
        applied = apply_host_options(&builder, error) && apply_device_options(&builder, error) &&
                  cuda_macros_add(unit, &builder.options, &builder.cuda_macros, ladder, error);
    }
    strings_clear(&builder.options.device);
    strings_clear(&builder.options.host);
    strings_clear(&builder.system_folders);
    map_clear(&builder.cuda_macros);
    free(builder.main_text);
    return applied;
}
