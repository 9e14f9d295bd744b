#include "templates/options/options.h"

#include "templates/options/option_words.h"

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

/* ---- Applying each option ---- */

static bool add_define(struct unit *unit, const char *definition, struct kiln_error *error)
{
    AUTO_FREE char *name = must_copy_bytes(definition, strcspn(definition, "="));
    const char *value = strchr(definition, '=') ? option_value(definition) : "1";
    return unit_add_define(unit, name, value, error);
}

/* As in any compiler, the header is sought in the spec's folder, and then as #include would. */
static bool add_pre_include(struct unit *unit, const char *header, const char *folder,
                            struct kiln_error *error)
{
    if (!*header || strpbrk(header, "\"\r\n") || text_ends_with(header, "\\"))
        return error_set(error, KILN_BAD_SPEC, "the file name '%s' cannot be #included", header);
    AUTO_FREE char *path = unit_resolve_path(folder, header, NULL);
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
        strings_split(text_equals(translation, OPTION_AS_GIVEN) ? option : translation, " ");
    /* In nvcc, --ftz=false and --prec-div=true win over --use_fast_math even if they come first. */
    if (rule->kind == OPTION_FAST_MATH && strings_contain(options, OPTION_KEEP_DENORMALS))
        strings_remove(&words, OPTION_FLUSH_DENORMALS);
    if (rule->kind == OPTION_FAST_MATH && strings_contain(options, OPTION_EXACT_DIVISION))
        strings_remove(&words, OPTION_ROUGH_DIVISION);
    /* NVRTC has no option that undoes its --use_fast_math. */
    if (rule->kind == OPTION_NO_FAST_MATH)
        strings_remove(options, "--use_fast_math");
    strings_add_all(options, &words);

    AUTO_STRINGS macros = strings_split(rule->cuda_macros, " ");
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
        return unit_add_define(unit, value, NULL, error);
    case OPTION_FOLDER:
        return unit_add_include(unit, builder->folder, value, error);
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
        if (!unit_add_include(builder->unit, builder->folder, path, error))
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
    AUTO_STRINGS prefixes = strings_split(macro_prefixes, " ");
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

/* nvcc preprocesses device code with the host's compiler, and passes that compiler's options ahead
 * of its own. So any other definition of a macro wins over theirs. */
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

/* ---- The macros that nvcc's options define besides -D ---- */

/* One of nvcc's virtual architectures: compute_90a is {900, 'a'}. */
struct architecture {
    int number; /* 0 for none. */
    char suffix;
};

/* Prefers the lowest architecture from `wanted` up, and failing that the highest. A source tends to
 * leave out kernels for an older architecture, whereas for a newer one it fails with an error. */
static bool is_nearer(struct architecture candidate, int best, int wanted)
{
    if (candidate.number == best)
        return !candidate.suffix; /* Of sm_90 and sm_90a, the plain one promises less. */
    if (best < wanted)
        return candidate.number > best;
    return candidate.number >= wanted && candidate.number < best;
}

/* Makes the named architecture the `nearest`, if it is nearer to `wanted`. */
static bool consider_architecture(const char *name, int wanted, struct architecture *nearest,
                                  struct kiln_error *error)
{
    struct architecture candidate = {.number = wanted};
    if (fnmatch("@(sm|compute|lto)_[1-9][0-9]?([0-9])?([af])", name, FNM_EXTMATCH) == 0) {
        char *suffix = NULL;
        candidate.number = 10 * (int)strtol(strchr(name, '_') + 1, &suffix, 10);
        candidate.suffix = *suffix;
    } else if (fnmatch("@(native|all|all-major)", name, FNM_EXTMATCH) != 0) {
        return error_set(error, KILN_BAD_SPEC,
                         "'%s' is not one of nvcc's architectures, such as sm_80 or compute_90a",
                         name);
    }
    if (is_nearer(candidate, nearest->number, wanted))
        *nearest = candidate;
    return true;
}

/* nvcc builds for every -gencode and for the last -arch, but Kiln builds for only one of them. */
static bool find_nearest(const struct parsed_options *options, int wanted,
                         struct architecture *nearest, struct kiln_error *error)
{
    STRINGS_FOR_EACH (option, &options->device) {
        if (option_table_find(option)->kind != OPTION_GENCODE)
            continue;
        /* In "arch=compute_80,code=[sm_80,sm_86]", only `arch` sets the macro. */
        const char *start = strstr(option_value(option), "arch=") + strlen("arch=");
        start += strspn(start, "\\\"");
        AUTO_FREE char *name = must_copy_bytes(start, strcspn(start, "\\\","));
        if (!consider_architecture(name, wanted, nearest, error))
            return false;
    }
    const char *last_arch = option_last_value(options, OPTION_ARCH);
    return !last_arch || consider_architecture(last_arch, wanted, nearest, error);
}

static void add_suffix_macros(struct string_map *macros, struct architecture architecture)
{
    AUTO_FREE char *number = must_format("%d", architecture.number);
    AUTO_FREE char *features = must_format("__CUDA_ARCH_FEAT_SM%d_ALL", architecture.number / 10);
    if (architecture.suffix)
        map_set(macros, "__CUDA_ARCH_FAMILY_SPECIFIC__", number);
    if (architecture.suffix == 'a') {
        map_set(macros, "__CUDA_ARCH_SPECIFIC__", number);
        map_set(macros, features, "1");
    }
}

static void note_overruled(struct ladder *ladder, int fixed, const char *cause, int asked)
{
    if (asked != 0 && asked != fixed)
        ladder_add_notice(ladder, "__CUDA_ARCH__ is %d, as the %s, and not the %d of the options",
                          fixed, cause, asked);
}

/* Only a header can turn a CUDA source into HIP. It need not be one of <hip/...>, since a library
 * such as hipCUB includes those in its turn. */
static bool may_turn_out_hip(const struct unit *unit)
{
    bool includes = unit_names_paths(unit) || unit_mentions(unit, "include");
    STRINGS_FOR_EACH (option, &unit->options)
        includes = includes || text_starts_with(option, OPTIONS_PRE_INCLUDE);
    return unit->dialect == DIALECT_AUTO && includes;
}

/* The target's own __CUDA_ARCH__ wins over the spec's, and the spec's wins over the options. */
static bool choose_cuda_arch(struct builder *builder, struct kiln_error *error)
{
    struct unit *unit = builder->unit;
    const char *capability = text_after(unit->target.id, "sm_");
    const char *defined = map_get(&unit->defines, "__CUDA_ARCH__");
    int fixed = defined ? (int)strtol(defined, NULL, 10) : unit->cuda_arch;
    if (capability)
        fixed = 10 * (int)strtol(capability, NULL, 10);
    struct architecture nearest = {0};
    if (!find_nearest(&builder->options, fixed ? fixed : DEFAULT_CUDA_ARCH, &nearest, error))
        return false;

    if (capability) {
        note_overruled(builder->ladder, fixed, "target has it", nearest.number);
        note_overruled(builder->ladder, fixed, "target has it", unit->cuda_arch);
    } else if (fixed) {
        note_overruled(builder->ladder, fixed, "spec sets it", nearest.number);
    } else if (unit_may_be_cuda(unit) && nearest.number == DEFAULT_CUDA_ARCH) {
        unit->asks_for_default_cuda_arch = may_turn_out_hip(unit);
    } else if (unit_may_be_cuda(unit)) {
        unit->cuda_arch = nearest.number;
        unit->cuda_arch_is_from_options = true;
        add_suffix_macros(&builder->cuda_macros, nearest);
    }
    return true;
}

/* A .cu file may still turn out to be HIP, so the header defines the macros only for CUDA. */
static void add_macros_header(struct unit *unit, const struct string_map *macros)
{
    struct buffer lines = {0};
    MAP_FOR_EACH (macro, macros) {
        /* Leaving out a macro that the source cannot use keeps the key as it is without it. */
        bool may_be_used = unit_names_paths(unit) || unit_mentions(unit, macro->key) ||
                           unit_mentions(unit, "NV_HAS_FEATURE_SM_"); /* <nv/target> tests them. */
        if (may_be_used && !map_find(&unit->defines, macro->key))
            buffer_printf(&lines, "#undef %s\n#define %s %s\n", macro->key, macro->key,
                          macro->value);
    }
    if (!lines.text)
        return;
    AUTO_FREE char *text = must_format("#ifndef KILN_DIALECT_HIP\n%s#endif\n", lines.text);
    unit_add_file(unit, CUDA_MACROS_HEADER, text, strlen(text));
    strings_insert(&unit->options, 0, OPTIONS_PRE_INCLUDE CUDA_MACROS_HEADER);
    free(lines.text);
}

/* ---- The whole command line ---- */

/* Follows -x, unless the spec names a dialect or the file's name already says the same. */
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
                  choose_cuda_arch(&builder, error);
    }
    if (applied && unit_may_be_cuda(unit))
        add_macros_header(unit, &builder.cuda_macros);

    strings_clear(&builder.options.device);
    strings_clear(&builder.options.host);
    strings_clear(&builder.system_folders);
    map_clear(&builder.cuda_macros);
    free(builder.main_text);
    return applied;
}
