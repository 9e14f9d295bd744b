#include "templates/options/cuda_arch.h"

#include "client/base/base.h"
#include "templates/options/cuda_macros.h"
#include "templates/options/option_table.h"
#include "templates/options/option_words.h"
#include "templates/options/options.h"

#include <fnmatch.h>

/* One of nvcc's virtual architectures: compute_90a is {900, 'a'}. */
struct architecture {
    int number; /* 0 for none. */
    char suffix;
};

struct choice {
    int wanted;
    struct architecture nearest;
};

/*
 * The lowest architecture from the wanted one up is the nearest, and failing that the highest. A
 * source leaves out kernels for an older one, where for a newer one it fails with an error.
 */
static void consider(struct choice *choice, struct architecture candidate)
{
    int best = choice->nearest.number;
    bool is_nearer = best < choice->wanted
                         ? candidate.number > best
                         : candidate.number >= choice->wanted && candidate.number < best;
    /* Of sm_90 and sm_90a, the plain one promises less. */
    if (is_nearer || (candidate.number == best && !candidate.suffix))
        choice->nearest = candidate;
}

static bool consider_name(struct choice *choice, const char *name, struct kiln_error *error)
{
    if (fnmatch("@(native|all|all-major)", name, FNM_EXTMATCH) == 0) {
        consider(choice, (struct architecture){.number = choice->wanted});
        return true;
    }
    if (fnmatch("@(sm|compute|lto)_[1-9][0-9]?([0-9])?([af])", name, FNM_EXTMATCH) != 0)
        return error_set(error, KILN_BAD_SPEC,
                         "'%s' is not one of nvcc's architectures, such as sm_80 or compute_90a",
                         name);
    char *suffix = NULL;
    int capability = (int)strtol(strchr(name, '_') + 1, &suffix, 10);
    consider(choice, (struct architecture){10 * capability, *suffix});
    return true;
}

/* The value is such as "arch=compute_80,code=[sm_80,sm_86]". Only `arch` sets the macro. */
static bool consider_gencode(struct choice *choice, const char *value, struct kiln_error *error)
{
    const char *start = strstr(value, "arch=") + strlen("arch=");
    start += strspn(start, "\\\"");
    AUTO_FREE char *name = must_copy_bytes(start, strcspn(start, "\\\","));
    return consider_name(choice, name, error);
}

/* nvcc builds for every -gencode, and for the last -arch. */
static bool consider_options(struct choice *choice, const json_t *options, struct kiln_error *error)
{
    const char *last_arch = NULL;
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        enum option_kind kind = option_table_find(option)->kind;
        if (kind == OPTION_ARCH)
            last_arch = option_value(option);
        if (kind == OPTION_GENCODE && !consider_gencode(choice, option_value(option), error))
            return false;
    }
    return !last_arch || consider_name(choice, last_arch, error);
}

/* The value that the target or the spec has fixed __CUDA_ARCH__ at, or 0 if the options may choose.
 */
static int fixed_value(const struct unit *unit)
{
    if (unit->target.arch->vendor == VENDOR_NVIDIA)
        return 10 * (int)strtol(unit->target.id + strlen("sm_"), NULL, 10);
    const char *defined = map_get(&unit->defines, "__CUDA_ARCH__");
    return defined ? (int)strtol(defined, NULL, 10) : unit->cuda_arch;
}

static void add_suffix_macros(json_t *macros, struct architecture architecture)
{
    json_auto_t *number = json_sprintf("%d", architecture.number);
    if (architecture.suffix)
        json_object_set(macros, "__CUDA_ARCH_FAMILY_SPECIFIC__", number);
    if (architecture.suffix != 'a')
        return;
    json_object_set(macros, "__CUDA_ARCH_SPECIFIC__", number);
    AUTO_FREE char *features = must_format("__CUDA_ARCH_FEAT_SM%d_ALL", architecture.number / 10);
    json_object_set_new(macros, features, json_string("1"));
}

static void note_overruled(const struct unit *unit, int fixed, int asked, struct ladder *ladder)
{
    if (asked == 0 || asked == fixed)
        return;
    bool is_nvidia = unit->target.arch->vendor == VENDOR_NVIDIA;
    ladder_add_notice(ladder, "__CUDA_ARCH__ is %d, as the %s, and not the %d of the options",
                      fixed, is_nvidia ? "target has it" : "spec sets it", asked);
}

/*
 * Only a header can turn a CUDA source into HIP. It need not be one of <hip/...>, since a library
 * such as hipCUB includes those in its turn.
 */
static bool may_turn_out_hip(const struct unit *unit)
{
    bool includes = unit_names_paths(unit) || cuda_macros_is_named(unit, "include");
    STRINGS_FOR_EACH (option, &unit->options)
        includes = includes || text_starts_with(option, OPTIONS_PRE_INCLUDE);
    return unit->dialect == DIALECT_AUTO && includes;
}

bool cuda_arch_choose(struct unit *unit, const json_t *options, json_t *macros,
                      struct ladder *ladder, struct kiln_error *error)
{
    int fixed = fixed_value(unit);
    struct choice choice = {.wanted = fixed ? fixed : DEFAULT_CUDA_ARCH};
    if (!consider_options(&choice, options, error))
        return false;
    if (fixed) {
        note_overruled(unit, fixed, choice.nearest.number, ladder);
        if (unit->target.arch->vendor == VENDOR_NVIDIA)
            note_overruled(unit, fixed, unit->cuda_arch, ladder);
    } else if (unit_may_be_cuda(unit) && choice.nearest.number == DEFAULT_CUDA_ARCH) {
        unit->asks_for_default_cuda_arch = may_turn_out_hip(unit);
    } else if (unit_may_be_cuda(unit)) {
        unit->cuda_arch = choice.nearest.number;
        unit->cuda_arch_is_from_options = true;
        add_suffix_macros(macros, choice.nearest);
    }
    return true;
}
