#include "daemon/recipe/recipe.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/recipe/workshop.h"
#include "daemon/recipe/wrapper.h"
#include "daemon/worker/order.h"

#include <string.h>

enum {
    NEWEST_COMMON_CODE_OBJECT = 5 /* No supported toolchain's default is older. */
};

static void append_all(json_t *list, const char *const *options)
{
    for (; *options; options++)
        json_array_append_new(list, json_string(*options));
}

#define APPEND(list, ...) append_all(list, (const char *const[]){__VA_ARGS__, NULL})

static void add_header_folders(json_t *options, const struct layout *layout)
{
    /* hipRTC includes its built-in header first of all. This one is blank: the prelude decides. */
    APPEND(options, "-iquote", VIEW_PREFIX "shims/kiln/blank", "-isystem", VIEW_PREFIX "shims");
    /* /usr/include must stay behind the C++ library's folders. */
    const char *hip = json_get_string(layout->roots, "hip");
    if (hip && !text_equals(hip, "/usr/include"))
        APPEND(options, "-isystem", VIEW_PREFIX "hip");
    if (json_object_get(layout->roots, "clang"))
        APPEND(options, "-resource-dir=" VIEW_PREFIX "clang");
    APPEND(options, "-idirafter", VIEW_PREFIX "shims/kiln/freestanding");
}

/* Only of Kiln's own families is it known what they include, and that they are strict C++. */
static bool is_built_in_family(const struct unit *unit)
{
    return unit->prelude == PRELUDE_LEAN && !unit->folder;
}

/* A toolchain whose library has no version in its name is taken for a recent one. */
static bool is_older_than(const struct layout *layout, const char *version)
{
    const char *own = text_after(layout->name, "ROCm ");
    return own && strverscmp(own, version) < 0;
}

/* C++ leaves these undefined, so clang deletes the code around them. nvcc keeps that code. */
static void keep_what_nvcc_keeps(json_t *options, enum dialect dialect, const struct layout *layout)
{
    /*
     * A variable that only one lane sets is often shuffled to the others. Clearing it covers the
     * device libraries, whose parameters are marked as set whatever the first option says.
     */
    APPEND(options, "-Xclang", "-no-enable-noundef-analysis", "-ftrivial-auto-var-init=zero");
    if (!is_older_than(layout, "6.3")) /* An older clang may lack this, and clears arrays too. */
        APPEND(options, "-ftrivial-auto-var-init-max-size=16");
    /*
     * A float may be cast to an integer that cannot hold it. <kiln/compat/casts.h> then defines
     * functions with the names of LLVM's intrinsics, which the verifier would reject.
     */
    APPEND(options, "-fno-strict-float-cast-overflow", "-Xclang", "-disable-llvm-verifier");
    APPEND(options, "-fno-strict-return");              /* A function that ends with no return. */
    APPEND(options, "-fno-strict-aliasing");            /* Memory that is read as another type. */
    APPEND(options, "-fno-finite-loops");               /* A loop that only waits. */
    APPEND(options, "-fno-delete-null-pointer-checks"); /* A store to null, meant as a trap. */
    /*
     * A divisor may be tested for zero after the division. A worker is replaced after the two-word
     * spelling of -mllvm, since some of those options outlast their compile. This one does not.
     */
    APPEND(options, "-mllvm=-dom-conditions-max-uses=0");
    if (dialect == DIALECT_CUDA)
        APPEND(options, "-fwrapv"); /* A signed integer that overflows, as in a hash. */
}

json_t *recipe_options(const struct unit *unit, const struct survey *survey,
                       const struct layout *layout)
{
    json_t *options = json_pack("[s+]", "--offload-arch=", unit->target.id);
    /* Left to itself, the compiler would name a symbol after a hash of its temporary inputs. */
    APPEND(options, "-std=c++17", "-cuid=kiln",
           "-fmacro-prefix-map=" VIEW_PREFIX "src/=", "-fmacro-prefix-map=" VIEW_PREFIX "mem/=");
    add_header_folders(options, layout);
    if (survey->mode == MODE_LEAN)
        APPEND(options, "-nogpulib");
    if (survey->mode == MODE_HOST)
        APPEND(options, "-U__HIPCC_RTC__");
    int version = unit->code_object_version;
    if (version > 0 && version <= NEWEST_COMMON_CODE_OBJECT)
        json_array_append_new(options, json_sprintf("-mcode-object-version=%d", version));
    if (!is_built_in_family(unit))
        keep_what_nvcc_keeps(options, survey->dialect, layout);
    /* This vectoriser can narrow a 64-bit product to 32 bits although its upper half is used. */
    if (!is_built_in_family(unit) && is_older_than(layout, "7"))
        APPEND(options, "-fno-slp-vectorize");
    /* nvcc lets these pass, and CUDA's calls are not [[nodiscard]]. */
    if (survey->dialect == DIALECT_CUDA)
        APPEND(options, "-Wno-unknown-warning-option", "-Wno-register", "-Wno-c++11-narrowing",
               "-Wno-missing-template-arg-list-after-template-kw", "-Wno-pass-failed",
               "-Wno-unused-result", "-Wno-unused-value", "-Wno-reserved-user-defined-literal");
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        if (!wrapper_pre_include(json_array_get(unit->options, i)))
            json_array_append(options, json_array_get(unit->options, i));
    }
    return options;
}

static void add_search_path(json_t *options, const char *flag, const json_t *roots)
{
    for (size_t i = 0; i < json_array_size(roots); i++) {
        AUTO_FREE char *path =
            must_format(VIEW_PREFIX "%s", json_string_value(json_array_get(roots, i)));
        APPEND(options, flag, path);
    }
}

json_t *recipe_order(const struct target *target, const char *source, const json_t *options,
                     const struct survey *survey, const json_t *user_roots,
                     const struct layout *layout, const char *folder)
{
    json_t *all_options = json_copy((json_t *)options);
    APPEND(all_options, "-I", VIEW_PREFIX "mem");
    add_search_path(all_options, "-I", survey->early_roots);
    /* ROCm 6 puts its own include folder ahead of every -isystem, and Kiln's hip/ must win. */
    APPEND(all_options, "-I", VIEW_PREFIX "shims/kiln/ahead");
    add_search_path(all_options, "-idirafter", survey->late_roots);
    json_t *roots = json_copy((json_t *)user_roots);
    json_object_update(roots, layout->roots);
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:o, s:o}", "op", "compile", "arch", target->id,
                     "name", "kiln.hip", "source", source, "options", all_options, "roots", roots,
                     "sealed", workshop_roots(folder));
}

json_t *recipe_unit_order(const struct unit *unit, const struct survey *survey,
                          const json_t *user_roots, const struct layout *layout, const char *folder)
{
    AUTO_FREE char *wrapper = wrapper_write(unit, survey);
    json_auto_t *options = recipe_options(unit, survey, layout);
    /* Not among those, as one precompiled header serves with the libraries and without. */
    if (survey->spares_libraries)
        APPEND(options, "-nogpulib");
    /* The error that gives the dialect away must not be lost behind 20 others. */
    if (survey->dialect_is_guessed && survey->names_hip_headers)
        APPEND(options, "-ferror-limit=0");
    /* These are errors so that they are repaired, and the repair then gives the warning. */
    if (!survey->repairs.leaves_returns)
        APPEND(options, "-Werror=return-type");
    if (json_array_has_string(unit->options, "-Wno-return-type"))
        APPEND(options, "-Wno-user-defined-warnings");
    if (json_array_has_string(unit->options, "-Werror=return-type"))
        APPEND(options, "-Werror=user-defined-warnings");
    json_t *order =
        recipe_order(&unit->target, wrapper, options, survey, user_roots, layout, folder);
    repairs_apply(&survey->repairs, folder, order);
    json_object_set_new(order, "check", json_boolean(!is_built_in_family(unit)));
    json_object_set(order, "names", unit->names);
    json_object_set_new(order, "direct", json_boolean(is_built_in_family(unit)));
    return order;
}

void recipe_add_options(json_t *order, const char *const *options)
{
    append_all(json_object_get(order, "options"), options);
}
