#include "daemon/recipe/wrapper.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/worker/order.h"
#include "templates/options.h"

#include <fnmatch.h>
#include <string.h>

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
    if (unit->asks_for_default_cuda_arch && survey->dialect == DIALECT_HIP)
        fprintf(stream, "#define KILN_CUDA_ARCH %d\n", DEFAULT_CUDA_ARCH);
    if (survey->mode == MODE_HOST)
        fputs("#define KILN_HOST_CODE\n", stream);
    if (survey->standard_library)
        fputs("#define KILN_STANDARD_LIBRARY\n", stream);
}

char *wrapper_head(const struct unit *unit, const struct survey *survey, bool with_leading)
{
    char *head = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&head, &size));
    fputs("#line 1 \"" WRAPPER_NAME "\"\n", stream);
    /* After a precompiled head, these would undo what its headers made of them. */
    fputs("#ifndef KILN_HEAD_MACROS\n#define KILN_HEAD_MACROS\n", stream);
    write_macros(stream, unit->defines, true);
    fputs("#endif\n", stream);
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
    if (survey->spares_libraries)
        fputs("#define KILN_NO_LIBRARIES\n", stream);
    if (survey->shared_alignment)
        fprintf(stream, "#define KILN_MAX_SHARED_ALIGNMENT %ld\n", survey->shared_alignment);
    if (survey->checks_cut_ballots)
        fputs("#define KILN_CHECK_CUT_BALLOTS\n", stream);
    if (survey->repairs.rounds > 0)
        fputs("#define KILN_REPAIRED\n", stream);
    fputs("#include <kiln/threshold.h>\n", stream);
}

const char *wrapper_pre_include(const json_t *option)
{
    return text_after(json_string_value(option), OPTIONS_PRE_INCLUDE);
}

static void write_pre_includes(FILE *stream, const struct unit *unit)
{
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        const char *header = wrapper_pre_include(json_array_get(unit->options, i));
        if (header && header[0] == '/')
            fprintf(stream, "#include \"" VIEW_PREFIX "%s\"\n", header + 1);
        else if (header)
            fprintf(stream, "#include \"%s\"\n", header);
    }
}

static void write_source(FILE *stream, const struct unit *unit)
{
    fputs("#line 1 \"<defines>\"\n", stream);
    write_macros(stream, unit->defines, false);
    fputs("#line 1 \"" WRAPPER_NAME "\"\n", stream);
    write_pre_includes(stream, unit);
    fprintf(stream, "#include \"" VIEW_PREFIX "%s/%s\"\n", unit->folder ? "src" : "mem",
            unit->name);
    fputs("#line 1 \"<names>\"\n", stream); /* The name expressions are appended later. */
}

char *wrapper_write_headless(const struct unit *unit)
{
    char *wrapper = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&wrapper, &size));
    fputs("#line 1 \"<defines>\"\n", stream);
    write_macros(stream, unit->defines, true);
    write_source(stream, unit);
    fclose(stream);
    return must(wrapper);
}

char *wrapper_write(const struct unit *unit, const struct survey *survey)
{
    AUTO_FREE char *head = wrapper_head(unit, survey, true);
    char *wrapper = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&wrapper, &size));
    fputs(head, stream);
    write_threshold(stream, survey);
    write_source(stream, unit);
    fclose(stream);
    return must(wrapper);
}
