#include "templates/options/cuda_macros.h"

#include "client/base/base.h"
#include "templates/options/options.h"

#include <fnmatch.h>

/* One of nvcc's virtual architectures: compute_90a is {900, 'a'}. */
struct architecture {
    int number; /* 0 for none. */
    char suffix;
};

/*
 * Prefers the lowest architecture from `wanted` up, and failing that the highest. A source tends to
 * leave out kernels for an older architecture, whereas for a newer one it fails with an error.
 */
static bool is_nearer(struct architecture candidate, int best, int wanted)
{
    if (candidate.number == best)
        return !candidate.suffix; /* Of sm_90 and sm_90a, the plain one promises less. */
    if (best < wanted)
        return candidate.number > best;
    return candidate.number >= wanted && candidate.number < best;
}

/* Makes the named architecture the `nearest`, if it is nearer to `wanted`. */
static bool consider(const char *name, int wanted, struct architecture *nearest,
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
        if (!consider(name, wanted, nearest, error))
            return false;
    }
    const char *last_arch = option_last_value(options, OPTION_ARCH);
    return !last_arch || consider(last_arch, wanted, nearest, error);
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

/*
 * Only a header can turn a CUDA source into HIP. It need not be one of <hip/...>, since a library
 * such as hipCUB includes those in its turn.
 */
static bool may_turn_out_hip(const struct unit *unit)
{
    bool includes = unit_names_paths(unit) || unit_mentions(unit, "include");
    STRINGS_FOR_EACH (option, &unit->options)
        includes = includes || text_starts_with(option, OPTIONS_PRE_INCLUDE);
    return unit->dialect == DIALECT_AUTO && includes;
}

/* The target's own __CUDA_ARCH__ wins over the spec's, and the spec's wins over the options. */
static bool choose_cuda_arch(struct unit *unit, const struct parsed_options *options,
                             struct string_map *macros, struct ladder *ladder,
                             struct kiln_error *error)
{
    const char *capability = text_after(unit->target.id, "sm_");
    const char *defined = map_get(&unit->defines, "__CUDA_ARCH__");
    int fixed = defined ? (int)strtol(defined, NULL, 10) : unit->cuda_arch;
    if (capability)
        fixed = 10 * (int)strtol(capability, NULL, 10);
    struct architecture nearest = {0};
    if (!find_nearest(options, fixed ? fixed : DEFAULT_CUDA_ARCH, &nearest, error))
        return false;

    if (capability) {
        note_overruled(ladder, fixed, "target has it", nearest.number);
        note_overruled(ladder, fixed, "target has it", unit->cuda_arch);
    } else if (fixed) {
        note_overruled(ladder, fixed, "spec sets it", nearest.number);
    } else if (unit_may_be_cuda(unit) && nearest.number == DEFAULT_CUDA_ARCH) {
        unit->asks_for_default_cuda_arch = may_turn_out_hip(unit);
    } else if (unit_may_be_cuda(unit)) {
        unit->cuda_arch = nearest.number;
        unit->cuda_arch_is_from_options = true;
        add_suffix_macros(macros, nearest);
    }
    return true;
}

bool cuda_macros_add(struct unit *unit, const struct parsed_options *options,
                     struct string_map *macros, struct ladder *ladder, struct kiln_error *error)
{
    if (!choose_cuda_arch(unit, options, macros, ladder, error))
        return false;
    struct buffer lines = {0};
    MAP_FOR_EACH (macro, macros) {
        /* Leaving out a macro that the source cannot use keeps the key as it is without it. */
        bool may_be_used = unit_names_paths(unit) || unit_mentions(unit, macro->key);
        if (may_be_used && !map_find(&unit->defines, macro->key))
            buffer_printf(&lines, "#undef %s\n#define %s %s\n", macro->key, macro->key,
                          macro->value);
    }
    if (lines.text && unit_may_be_cuda(unit)) {
        AUTO_FREE char *text = must_format("#ifndef KILN_DIALECT_HIP\n%s#endif\n", lines.text);
        unit_add_file(unit, CUDA_MACROS_HEADER, text, strlen(text));
        strings_insert(&unit->options, 0, OPTIONS_PRE_INCLUDE CUDA_MACROS_HEADER);
    }
    free(lines.text);
    return true;
}
