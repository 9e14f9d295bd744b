#include "daemon/compile/recipe.h"

#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/compile/workshop.h"
#include "daemon/worker/order.h"
#include "templates/options.h"

#include <fnmatch.h>
#include <string.h>

enum {
    NEWEST_COMMON_CODE_OBJECT = 5 /* No supported toolchain's default is older. */
};

/* Any other name is the user's, and may well be one that a header uses for something else. */
static bool is_for_headers(const char *macro)
{
    /* Who the compiler claims to be is for the source to see, and would mislead the headers. */
    if (fnmatch("__@(CUDA_ARCH_*|CUDACC*|NVCC__|HIPCC__|HIP_PLATFORM_*)", macro, FNM_EXTMATCH) == 0)
        return false;
    return fnmatch("@(_*|NDEBUG|HIP_*|OCML_*|CUDA_NO_*)", macro, FNM_EXTMATCH) == 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* In order of name, since the order in a spec is no part of the key. */
static void write_macros(FILE *stream, json_t *defines, bool for_headers)
{
    AUTO_FREE const char **names = must_resize(NULL, json_object_size(defines), sizeof *names);
    size_t count = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (defines, name, value) {
        if (is_for_headers(name) == for_headers)
            names[count++] = name;
    }
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++) {
        const char *text = json_get_string(defines, names[i]);
        fprintf(stream, "#undef %.*s\n", (int)strcspn(names[i], "("), names[i]);
        if (text)
            fprintf(stream, "#define %s %s\n", names[i], text);
    }
}

/* arch/shims/kiln/prelude.h says what these mean. */
static void write_switches(FILE *stream, const struct unit *unit, const struct survey *survey)
{
    fprintf(stream, "#define KILN_DIALECT_%s\n", survey->dialect == DIALECT_CUDA ? "CUDA" : "HIP");
    if (unit->cuda_arch)
        fprintf(stream, "#define KILN_CUDA_ARCH %d\n", unit->cuda_arch);
    if (survey->mode == MODE_HOST)
        fputs("#define KILN_HOST_CODE\n", stream);
    if (survey->standard_library)
        fputs("#define KILN_STANDARD_LIBRARY\n", stream);
}

char *recipe_head(const struct unit *unit, const struct survey *survey, bool with_leading)
{
    char *head = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&head, &size));
    fputs("#line 1 \"" RECIPE_WRAPPER_NAME "\"\n", stream);
    write_macros(stream, unit->defines, true);
    write_switches(stream, unit, survey);
    if (survey->mode != MODE_LEAN)
        fputs("#include <kiln/prelude.h>\n", stream);
    for (size_t i = 0; with_leading && i < json_array_size(survey->leading); i++)
        fprintf(stream, "#include <%s>\n", json_string_value(json_array_get(survey->leading, i)));
    fclose(stream);
    return must(head);
}

static void write_threshold(FILE *stream, const struct survey *survey)
{
    if (survey->dialect_is_guessed)
        fputs("#define KILN_DIALECT_GUESSED\n", stream);
    if (survey->dialect_is_guessed && survey->names_hip_headers)
        fputs("#define KILN_NAMES_HIP_HEADERS\n", stream);
    if (survey->sets_ptx_aside)
        fputs("#define KILN_UNUSED_PTX\n", stream);
    fputs("#include <kiln/threshold.h>\n", stream);
}

static const char *pre_include(const json_t *option)
{
    return text_after(json_string_value(option), OPTIONS_PRE_INCLUDE);
}

/* A header given by its full path is read through its folder's root, as the user's file it is. */
static void write_pre_include(FILE *stream, const struct unit *unit, const char *header)
{
    AUTO_FREE char *folder = must(path_parent(header));
    for (size_t i = 0; header[0] == '/' && i < json_array_size(unit->include_dirs); i++) {
        if (text_equals(folder, json_string_value(json_array_get(unit->include_dirs, i)))) {
            fprintf(stream, "#include \"" VIEW_PREFIX "I%zu/%s\"\n", i, path_name(header));
            return;
        }
    }
    fprintf(stream, "#include \"%s\"\n", header);
}

static char *write_wrapper(const struct unit *unit, const struct survey *survey)
{
    AUTO_FREE char *head = recipe_head(unit, survey, true);
    char *wrapper = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&wrapper, &size));
    fputs(head, stream);
    write_threshold(stream, survey);
    fputs("#line 1 \"<defines>\"\n", stream);
    write_macros(stream, unit->defines, false);
    fputs("#line 1 \"" RECIPE_WRAPPER_NAME "\"\n", stream);
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        if (pre_include(json_array_get(unit->options, i)))
            write_pre_include(stream, unit, pre_include(json_array_get(unit->options, i)));
    }
    fprintf(stream, "#include \"" VIEW_PREFIX "%s/%s\"\n", unit->folder ? "src" : "mem",
            unit->name);
    fputs("#line 1 \"<names>\"\n", stream); /* hipRTC appends the name expressions. */
    fclose(stream);
    return must(wrapper);
}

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

json_t *recipe_options(const struct unit *unit, const struct survey *survey,
                       const struct layout *layout)
{
    json_t *options = json_pack("[s+]", "--offload-arch=", unit->target.id);
    APPEND(options, "-std=c++17", "-fuse-cuid=none",
           "-fmacro-prefix-map=" VIEW_PREFIX "src/=", "-fmacro-prefix-map=" VIEW_PREFIX "mem/=");
    add_header_folders(options, layout);
    if (survey->mode == MODE_LEAN)
        APPEND(options, "-nogpulib");
    if (survey->mode == MODE_HOST)
        APPEND(options, "-U__HIPCC_RTC__");
    int version = unit->code_object_version;
    if (version > 0 && version <= NEWEST_COMMON_CODE_OBJECT)
        json_array_append_new(options, json_sprintf("-mcode-object-version=%d", version));
    /* nvcc lets these pass, and CUDA's calls are not [[nodiscard]]. */
    if (survey->dialect == DIALECT_CUDA)
        APPEND(options, "-Wno-unknown-warning-option", "-Wno-register", "-Wno-c++11-narrowing",
               "-Wno-missing-template-arg-list-after-template-kw", "-Wno-pass-failed",
               "-Wno-unused-result", "-Wno-unused-value");
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        if (!pre_include(json_array_get(unit->options, i)))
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
    AUTO_FREE char *wrapper = write_wrapper(unit, survey);
    json_auto_t *options = recipe_options(unit, survey, layout);
    json_t *order =
        recipe_order(&unit->target, wrapper, options, survey, user_roots, layout, folder);
    json_object_set(order, "names", unit->names);
    return order;
}

void recipe_add_options(json_t *order, const char *const *options)
{
    append_all(json_object_get(order, "options"), options);
}
