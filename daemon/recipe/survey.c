#include "daemon/recipe/survey.h"

#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/recipe/libraries.h"
#include "daemon/recipe/wrapper.h"
#include "daemon/worker/order.h"
#include "templates/cuda_macros.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

enum {
    MIN_SHARED_ALIGNMENT = 16
};

/* Headers that answer to no macro but those that wrapper.c puts before them. */
static const char *const well_known_headers[] = {
    "hip/*.h",
    "cuda?(_*).h",
    "cublas@(_v2|Lt).h",
    "@(mma|cuComplex|math_constants|device_launch_parameters|curand?(_kernel)).h",
    "cub/cub.cuh",
    "cooperative_groups?(/*).h",
    "?(c)@(assert|ctype|errno|float|inttypes|limits|math|stdarg|stddef|stdint)?(.h)",
    "?(c)@(stdio|stdlib|string|time)?(.h)",
    "@(algorithm|array|atomic|chrono|complex|functional|initializer_list|iterator|map|memory)",
    "@(numeric|optional|random|set|stdexcept|tuple|type_traits|unordered_map|utility|vector)",
    "@(iostream|fstream|sstream|iomanip)",
};

static const char *const signs_of_host_code[] = {
    "<<<",     "int main(", "hipLaunchKernel", "cudaLaunchKernel", "Malloc(",  "Stream_t",
    "Error_t", "<torch/",   "<ATen/",          "<iostream>",       "<vector>", "<string>",
};

/* What only a vendor's own include folder holds. It must not stand before the shims. */
static const char *const signs_of_a_toolkit[] = {"hip/amd_detail", "cuda_occupancy.h",
                                                 "cuda/std/__cccl"};

static bool is_well_known(const char *header)
{
    for (size_t i = 0; i < COUNT_OF(well_known_headers); i++) {
        if (fnmatch(well_known_headers[i], header, FNM_EXTMATCH | FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

static bool has_host_code(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(signs_of_host_code); i++) {
        if (strstr(text, signs_of_host_code[i]))
            return true;
    }
    return false;
}

/* Skips white space, comments and `#pragma once`. It stops at a comment that may go on. */
static const char *skip_filler(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n");
        size_t line = strcspn(text, "\r\n");
        const char *end = text_starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
        if (end)
            text = end + 2;
        else if (text_starts_with(text, "//") && !memchr(text, '\\', line))
            text += line;
        else if (text_starts_with(text, "#pragma once"))
            text += strlen("#pragma once");
        else
            return text;
    }
}

/* The name in an `#include <NAME>` at *text, which then moves past it; else NULL. */
static char *take_include(const char **text)
{
    const char *rest = text_after(skip_filler(*text), "#include");
    rest = rest ? text_after(rest + strspn(rest, " \t"), "<") : NULL;
    size_t length = rest ? strcspn(rest, ">\r\n") : 0;
    if (!rest || rest[length] != '>')
        return NULL;
    *text = rest + length + 1;
    return must_copy_bytes(rest, length);
}

static bool root_holds(const char *root, const char *name, struct findings *findings)
{
    AUTO_FREE char *place = must_format("%s/%s", root, name);
    return findings_probe(findings, place);
}

static bool is_users_own(const struct survey *survey, const struct unit *unit, const char *header,
                         struct findings *findings)
{
    for (size_t i = 0; i < json_array_size(survey->early_roots); i++) {
        if (root_holds(json_string_value(json_array_get(survey->early_roots, i)), header, findings))
            return true;
    }
    return unit_find_file(unit, header) != NULL;
}

/* Returns the text after them. */
static const char *find_leading(struct survey *survey, const struct unit *unit, const char *text,
                                struct findings *findings)
{
    for (text = text_skip_bom(text);;) {
        const char *rest = text;
        AUTO_FREE char *header = take_include(&text);
        if (!header || !is_well_known(header) || is_users_own(survey, unit, header, findings))
            return rest;
        json_array_append_new(survey->leading, json_string(header));
    }
}

static void sort_roots(struct survey *survey, const struct unit *unit, struct findings *findings)
{
    for (size_t i = 0; i < json_array_size(unit->include_dirs); i++) {
        AUTO_FREE char *root = must_format("I%zu", i);
        bool is_toolkit = false;
        for (size_t sign = 0; sign < COUNT_OF(signs_of_a_toolkit); sign++)
            is_toolkit = is_toolkit || root_holds(root, signs_of_a_toolkit[sign], findings);
        json_array_append_new(is_toolkit ? survey->late_roots : survey->early_roots,
                              json_string(root));
    }
}

static void choose_dialect(struct survey *survey, const struct unit *unit)
{
    survey->dialect = unit->dialect;
    if (unit->dialect != DIALECT_AUTO)
        return;
    bool is_cuda = unit_may_be_cuda(unit);
    for (size_t i = 0; i < json_array_size(survey->leading); i++) {
        if (text_starts_with(json_string_value(json_array_get(survey->leading, i)), "hip/"))
            is_cuda = false;
    }
    survey->dialect = is_cuda ? DIALECT_CUDA : DIALECT_HIP;
    survey->dialect_is_guessed = is_cuda;
}

static bool has_pre_include(const struct unit *unit)
{
    for (size_t i = 0; i < json_array_size(unit->options); i++) {
        const char *header = wrapper_pre_include(json_array_get(unit->options, i));
        if (header && !text_equals(header, CUDA_MACROS_HEADER))
            return true;
    }
    return false;
}

void survey_source(struct survey *survey, const struct unit *unit, const char *text,
                   struct findings *findings)
{
    *survey = (struct survey){
        .mode = unit->prelude == PRELUDE_LEAN ? MODE_LEAN : MODE_DEVICE,
        .has_hip_headers = json_object_get(toolchain_layout(findings->toolchain)->roots, "hip"),
        .repairs = {unit, findings},
        .leading = json_array(),
        .early_roots = json_array(),
        .late_roots = json_array(),
    };
    sort_roots(survey, unit, findings);
    if (survey->mode != MODE_LEAN) {
        const char *body = find_leading(survey, unit, text, findings);
        survey->spares_libraries = !libraries_may_be_needed(unit, body);
    }
    choose_dialect(survey, unit);
    /* Such a header comes before them, and is often there to set their macros. */
    if (has_pre_include(unit))
        json_array_clear(survey->leading);
    survey->names_hip_headers = strstr(text, "<hip/") || strstr(text, "\"hip/");
    if (survey->mode == MODE_DEVICE && survey->has_hip_headers && has_host_code(text))
        survey->mode = MODE_HOST;
}

void survey_clear(struct survey *survey)
{
    repairs_clear(&survey->repairs);
    json_decref(survey->leading);
    json_decref(survey->early_roots);
    json_decref(survey->late_roots);
    *survey = (struct survey){0};
}

/* The words are those of <kiln/compat/ported.h> and <kiln/threshold.h>. */
static bool revise_dialect(struct survey *survey, const char *log)
{
    if (!survey->dialect_is_guessed)
        return false;
    bool takes_hip = strstr(log, "kiln: this source takes HIP's headers");
    /* A library may have taken them only as __HIPCC__ was left defined for the main file's sake. */
    if (takes_hip && survey->names_hip_headers && !strstr(log, "HIP's headers in its main file")) {
        survey->names_hip_headers = false;
        return true;
    }
    if (takes_hip)
        survey->dialect = DIALECT_HIP;
    else if (!strstr(log, "kiln: this source asks for its platform"))
        return false;
    survey->dialect_is_guessed = false;
    return true;
}

/* <kiln/threshold.h> says why _Alignas in __shared__ can fail, and what replaces it. */
static bool revise_shared_alignment(struct survey *survey, const char *log)
{
    static const char sign[] = "error: requested alignment is less than minimum alignment of ";
    bool is_misplaced = strstr(log, "error: expected ") || strstr(log, "error: an attribute list");
    if (survey->dialect != DIALECT_CUDA || survey->shared_alignment || !strstr(log, "__shared__") ||
        !(is_misplaced || strstr(log, sign)))
        return false;
    survey->shared_alignment = MIN_SHARED_ALIGNMENT;
    for (const char *error = strstr(log, sign); error; error = strstr(error + 1, sign))
        survey->shared_alignment =
            MAX(survey->shared_alignment, strtol(error + strlen(sign), NULL, 10));
    return true;
}

bool survey_revise(struct survey *survey, enum kiln_class failure, const char *log)
{
    if (revise_dialect(survey, log))
        return true;
    if (survey->spares_libraries && libraries_were_missed(log)) {
        survey->spares_libraries = false;
        return true;
    }
    /* What the assembler refused, a kernel did reach. */
    if (failure == KILN_PTX_ON_AMD && !survey->sets_ptx_aside && !strstr(log, "<inline asm>")) {
        survey->sets_ptx_aside = true;
        return true;
    }
    if (!survey->checks_cut_ballots && strstr(log, WORKER_HALF_OF_BALLOT)) {
        survey->checks_cut_ballots = true;
        return true;
    }
    if (revise_shared_alignment(survey, log) || repairs_make(&survey->repairs, log))
        return true;
    if (survey->mode != MODE_DEVICE || failure != KILN_COMPILE_ERROR)
        return false;
    if (survey->has_hip_headers) {
        survey->mode = MODE_HOST;
        return true;
    }
    bool is_new = !survey->standard_library;
    survey->standard_library = true;
    return is_new;
}
