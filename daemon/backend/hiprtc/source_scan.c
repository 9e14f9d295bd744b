#include "daemon/backend/hiprtc/source_scan.h"

#include "daemon/backend/hiprtc/diagnose.h"
#include "templates/options/options.h"

#include <fnmatch.h>

enum { MIN_SHARED_ALIGNMENT = 16 };

/* These headers can be precompiled, because no macro changes them except those that wrapper.c puts
 * before every header. */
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
    "@(iostream|fstream|sstream|iomanip|string_view)",
};

static const char *const signs_of_host_code[] = {
    "<<<",     "int main(", "hipLaunchKernel", "cudaLaunchKernel", "Malloc(",  "Stream_t",
    "Error_t", "<torch/",   "<ATen/",          "<iostream>",       "<vector>", "<string>",
};

/* Only an SDK's own include folder holds one of these. Such a folder is searched last, so that it
 * does not hide the shims. */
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

/* Skips white space, comments and `#pragma once`. It stops at a // comment with a backslash, which
 * may continue on the next line. */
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

/* If *text is at an `#include <NAME>`, moves past it and returns the name; else returns NULL. */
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

static bool is_users_own(const struct source_scan *scan, struct compilation *compilation,
                         const char *header)
{
    STRINGS_FOR_EACH (root, &scan->search_path.early) {
        if (dependencies_probe(&compilation->dependencies, root, header))
            return true;
    }
    return unit_find_file(compilation->unit, header) != NULL;
}

static void find_leading_headers(struct source_scan *scan, struct compilation *compilation)
{
    for (const char *text = text_skip_bom(compilation->text);;) {
        AUTO_FREE char *header = take_include(&text);
        if (!header || !is_well_known(header) || is_users_own(scan, compilation, header))
            return;
        strings_add(&scan->leading_headers, header);
    }
}

static void sort_roots(struct search_path *path, struct compilation *compilation)
{
    for (size_t i = 0; i < compilation->unit->include_dirs.count; i++) {
        AUTO_FREE char *root = must_format("I%zu", i);
        bool is_toolkit = false;
        for (size_t sign = 0; sign < COUNT_OF(signs_of_a_toolkit) && !is_toolkit; sign++)
            is_toolkit =
                dependencies_probe(&compilation->dependencies, root, signs_of_a_toolkit[sign]);
        strings_add(is_toolkit ? &path->late : &path->early, root);
    }
}

static void choose_dialect(struct source_scan *scan, const struct unit *unit)
{
    scan->dialect = unit->dialect;
    if (unit->dialect != DIALECT_AUTO)
        return;
    bool is_cuda = unit_may_be_cuda(unit);
    STRINGS_FOR_EACH (header, &scan->leading_headers) {
        if (text_starts_with(header, "hip/"))
            is_cuda = false;
    }
    scan->dialect = is_cuda ? DIALECT_CUDA : DIALECT_HIP;
    scan->dialect_is_guessed = is_cuda;
}

static bool has_pre_include(const struct unit *unit)
{
    STRINGS_FOR_EACH (option, &unit->options) {
        const char *header = text_after(option, OPTIONS_PRE_INCLUDE);
        if (header && !text_equals(header, CUDA_MACROS_HEADER))
            return true;
    }
    return false;
}

/* Fast math already gives up NVIDIA's bits. A translation calls HIP, which a lean source lacks. */
static enum ptx_mode choose_ptx_mode(const struct unit *unit)
{
    bool has_fast_math = false;
    STRINGS_FOR_EACH (option, &unit->options) {
        if (text_matches(option, "-f?(no-)@(fast-math|gpu-approx-transcendentals)"))
            has_fast_math = !text_starts_with(option, "-fno-");
    }
    if (unit->prelude == PRELUDE_LEAN)
        return PTX_REFUSE;
    return unit->ptx == PTX_EXACT && has_fast_math ? PTX_APPROXIMATE : unit->ptx;
}

/* The host's pass ignores the assembly in device functions by itself, and must keep the host's. */
static bool may_translate(const struct unit *unit)
{
    return unit->target.arch->vendor == VENDOR_AMD && !unit_is_built_in(unit);
}

void source_scan(struct source_scan *scan, struct compilation *compilation)
{
    const struct unit *unit = compilation->unit;
    const char *text = compilation->text;
    *scan = (struct source_scan){
        .mode = unit->prelude == PRELUDE_LEAN ? MODE_LEAN : MODE_DEVICE,
        .has_hip_headers = map_get(&compilation->toolchain->layout.roots, "hip"),
        .ptx_state = may_translate(unit) && ptx_is_likely(text) ? PTX_SUSPECTED : PTX_NOT_SUSPECTED,
        .ptx_mode = choose_ptx_mode(unit),
        .repairs = {compilation},
    };
    sort_roots(&scan->search_path, compilation);
    if (scan->mode != MODE_LEAN)
        find_leading_headers(scan, compilation);
    choose_dialect(scan, unit);
    /* A pre-included header comes before the leading ones, and often sets macros for them, so they
     * cannot be precompiled. */
    if (has_pre_include(unit))
        strings_clear(&scan->leading_headers);
    scan->names_hip_headers = strstr(text, "<hip/") || strstr(text, "\"hip/");
    if (scan->mode == MODE_DEVICE && scan->has_hip_headers && has_host_code(text))
        scan->mode = MODE_HOST;
}

void source_scan_clear(struct source_scan *scan)
{
    map_clear(&scan->repairs.files);
    ptx_translation_clear(&scan->ptx);
    strings_clear(&scan->leading_headers);
    strings_clear(&scan->search_path.early);
    strings_clear(&scan->search_path.late);
}

void source_scan_translate(struct source_scan *scan, const char *preprocessed)
{
    bool has_ptx = ptx_translate(preprocessed, scan->ptx_mode, &scan->ptx);
    scan->ptx_state = has_ptx ? PTX_TRANSLATED : PTX_ABSENT;
}

static void forget_translation(struct source_scan *scan)
{
    ptx_translation_clear(&scan->ptx);
    if (scan->ptx_state == PTX_ABSENT)
        scan->ptx_state = PTX_NOT_SUSPECTED;
    if (scan->ptx_state == PTX_TRANSLATED)
        scan->ptx_state = PTX_SUSPECTED;
}

/* Corrects a dialect that was guessed from a file's name. The errors that show the guess to be
 * wrong come from <kiln/compat/ported.h> and <kiln/before_source.h>. */
static bool revise_dialect(struct source_scan *scan, const char *log)
{
    if (!scan->dialect_is_guessed)
        return false;
    bool takes_hip = strstr(log, "kiln: this source takes HIP's headers");
    /* A library may have included HIP's headers only because it saw __HIPCC__, which was left
     * defined for the main file's sake. So CUDA gets one more try without that macro. */
    if (takes_hip && scan->names_hip_headers && !strstr(log, "HIP's headers in its main file")) {
        scan->names_hip_headers = false;
        return true;
    }
    if (takes_hip)
        scan->dialect = DIALECT_HIP;
    else if (!strstr(log, "kiln: this source asks for its platform"))
        return false;
    scan->dialect_is_guessed = false;
    return true;
}

/* <kiln/before_source.h> says why _Alignas in __shared__ can fail, and what replaces it. */
static bool revise_shared_alignment(struct source_scan *scan, const char *log)
{
    static const char sign[] = "error: requested alignment is less than minimum alignment of ";
    bool is_misplaced = strstr(log, "error: expected ") || strstr(log, "error: an attribute list");
    if (scan->dialect != DIALECT_CUDA || scan->shared_alignment || !strstr(log, "__shared__") ||
        !(is_misplaced || strstr(log, sign)))
        return false;
    scan->shared_alignment = MIN_SHARED_ALIGNMENT;
    for (const char *error = strstr(log, sign); error; error = strstr(error + 1, sign))
        scan->shared_alignment =
            MAX(scan->shared_alignment, strtol(error + strlen(sign), NULL, 10));
    return true;
}

static bool revise_ptx(struct source_scan *scan, enum kiln_class failure, const char *log)
{
    if (scan->ptx_state != PTX_NOT_SUSPECTED || !may_translate(scan->repairs.compilation->unit) ||
        !(failure == KILN_PTX_ON_AMD || log_has_fatal_ptx(log)))
        return false;
    scan->ptx_state = PTX_SUSPECTED;
    return true;
}

/* Sets a flag of the scan the first time that a log has its sign. */
static bool revise_flag(bool *flag, const char *log, const char *sign)
{
    if (*flag || !strstr(log, sign))
        return false;
    *flag = true;
    return true;
}

bool source_scan_revise(struct source_scan *scan, enum kiln_class failure, const char *log)
{
    bool is_revised =
        revise_dialect(scan, log) || revise_ptx(scan, failure, log) ||
        revise_flag(&scan->checks_cut_ballots, log, WORKER_HALF_OF_BALLOT) ||
        revise_flag(&scan->opens_fragments, log, "kiln_mma::source_looks_into_a_fragment") ||
        revise_shared_alignment(scan, log) || repairs_make(&scan->repairs, log) ||
        revise_flag(&scan->opens_fragments, log, "fragment<"); /* Its size may be at fault. */
    if (is_revised)
        forget_translation(scan);
    return is_revised;
}

bool source_scan_add_headers(struct source_scan *scan, enum kiln_class failure, const char *log)
{
    if (scan->mode != MODE_DEVICE || scan->standard_library || failure != KILN_COMPILE_ERROR ||
        log_has_syntax_error(log))
        return false;
    if (scan->has_hip_headers)
        scan->mode = MODE_HOST;
    else
        scan->standard_library = true;
    forget_translation(scan);
    return true;
}
