#include "daemon/backend/hiprtc/prelude.h"

static bool has_ptx_prelude(const struct source_scan *scan)
{
    return scan->ptx_state == PTX_SUSPECTED || scan->ptx_state == PTX_TRANSLATED;
}

/* ---- The options ---- */

/* A toolchain whose library has no version in its name is taken for a recent one. */
static bool is_older_than(const struct layout *layout, const char *version)
{
    const char *own = text_after(layout->name, "ROCm ");
    return own && strverscmp(own, version) < 0;
}

/* Each of these options is for something that C++ leaves undefined. clang would delete the code
 * around it, where nvcc keeps that code. */
static void keep_what_nvcc_keeps(struct strings *options, enum dialect dialect,
                                 const struct layout *layout)
{
    /* A variable that only one lane has set is often shuffled to the others. The first option tells
     * clang that arguments may be unset. The device libraries still assume that theirs are set, so
     * the second sets such variables to zero. */
    STRINGS_ADD(options, "-Xclang", "-no-enable-noundef-analysis", "-ftrivial-auto-var-init=zero");
    /* An older clang may lack this option, and then clears arrays too. */
    if (!is_older_than(layout, "6.3"))
        STRINGS_ADD(options, "-ftrivial-auto-var-init-max-size=16");
    /* A float may be cast to an integer that cannot hold it. <kiln/compat/casts.h> then defines
     * functions with the names of LLVM's intrinsics, which the verifier would reject. */
    STRINGS_ADD(options, "-fno-strict-float-cast-overflow", "-Xclang", "-disable-llvm-verifier");
    STRINGS_ADD(options, "-fno-strict-return");   /* A function that ends with no return. */
    STRINGS_ADD(options, "-fno-strict-aliasing"); /* Memory that is read as another type. */
    STRINGS_ADD(options, "-fno-finite-loops");    /* A loop that only waits. */
    STRINGS_ADD(options, "-fno-delete-null-pointer-checks"); /* A store to null, meant as a trap. */
    /* A divisor may be tested for zero after the division, a test that clang would delete. The
     * option is one word, because the two-word -mllvm has the worker replaced, and this one does
     * not outlast its compile. */
    STRINGS_ADD(options, "-mllvm=-dom-conditions-max-uses=0");
    if (dialect == DIALECT_CUDA)
        STRINGS_ADD(options, "-fwrapv"); /* A signed integer that overflows, as in a hash. */
}

void prelude_add_device_options(struct strings *options, const struct source_scan *scan,
                                const struct layout *layout)
{
    keep_what_nvcc_keeps(options, scan->dialect, layout);
    /* Before ROCm 7, this vectoriser can narrow a 64-bit product to 32 bits although its upper half
     * is used. */
    if (is_older_than(layout, "7"))
        STRINGS_ADD(options, "-fno-slp-vectorize");
}

/* From ROCm 7 on, RDNA's code may use each half of a register by itself. LLVM 22 can then lose one
 * half of a loaded word when the source replaces the other. */
void prelude_keep_registers_whole(struct strings *options, const struct layout *layout)
{
    if (!is_older_than(layout, "7"))
        STRINGS_ADD(options, "-Xclang", "-target-feature", "-Xclang", "-real-true16");
}

void prelude_add_warning_options(struct strings *options, const struct source_scan *scan)
{
    /* nvcc does not warn of these, and CUDA's functions, unlike HIP's, are not [[nodiscard]]. */
    if (scan->dialect == DIALECT_CUDA)
        STRINGS_ADD(options, "-Wno-unknown-warning-option", "-Wno-register", "-Wno-c++11-narrowing",
                    "-Wno-missing-template-arg-list-after-template-kw", "-Wno-pass-failed",
                    "-Wno-unused-result", "-Wno-unused-value",
                    "-Wno-reserved-user-defined-literal");
}

void prelude_add_diagnostic_options(struct strings *options, const struct unit *unit,
                                    const struct source_scan *scan)
{
    /* clang stops after 20 errors, and the one that shows a wrong dialect may come later. */
    if (scan->dialect_is_guessed && scan->names_hip_headers)
        strings_add(options, "-ferror-limit=0");
    /* A missing return is made an error so that it is repaired. The repair gives the warning. */
    if (!scan->repairs.leaves_returns)
        strings_add(options, "-Werror=return-type");
    if (strings_contain(&unit->options, "-Wno-return-type"))
        strings_add(options, "-Wno-user-defined-warnings");
    if (strings_contain(&unit->options, "-Werror=return-type"))
        strings_add(options, "-Werror=user-defined-warnings");
}

/* These options, of the driver and of the front end, would let clang change the results of a
 * translation, and no pragma undoes them. nvcc's own fast math has none of them. */
#define LOOSE_OPTIONS                                                                      \
    "-@(ffast-math|ffinite-math-only|funsafe-math-optimizations|fno-honor-*|menable-no-*|" \
    "fno-signed-zeros|freciprocal-math|mreassociate|fapprox-func)"

void prelude_keep_ptx_exact(struct strings *options, const struct source_scan *scan)
{
    if (!has_ptx_prelude(scan) || scan->ptx_mode == PTX_REFUSE)
        return;
    AUTO_STRINGS given = *options;
    *options = (struct strings){0};
    STRINGS_FOR_EACH (option, &given) {
        if (text_equals(option, "-ffp-contract=fast"))
            strings_add(options, "-ffp-contract=fast-honor-pragmas");
        else if (text_matches(option, "*/oclc_@(unsafe_math|finite_only)_on.bc"))
            strings_addf(options, "%.*soff.bc", (int)(strlen(option) - strlen("on.bc")), option);
        else if (!text_matches(option, LOOSE_OPTIONS))
            strings_add(options, option);
    }
}

/* ---- The text ---- */

static void define_if(struct buffer *wrapper, bool condition, const char *macro)
{
    if (condition)
        buffer_printf(wrapper, "#define %s\n", macro);
}

/* arch/shims/kiln/prelude.h says what these macros mean. */
void prelude_write(struct buffer *wrapper, const struct unit *unit, const struct source_scan *scan)
{
    bool is_cuda = scan->dialect == DIALECT_CUDA;
    buffer_printf(wrapper, "#define KILN_DIALECT_%s\n", is_cuda ? "CUDA" : "HIP");
    if (unit->cuda_arch)
        buffer_printf(wrapper, "#define KILN_CUDA_ARCH %d\n", unit->cuda_arch);
    if (unit->asks_for_default_cuda_arch && !is_cuda)
        buffer_printf(wrapper, "#define KILN_CUDA_ARCH %d\n", DEFAULT_CUDA_ARCH);
    define_if(wrapper, scan->mode == MODE_HOST, "KILN_HOST_CODE");
    define_if(wrapper, scan->opens_fragments, "KILN_OPEN_FRAGMENTS");
    define_if(wrapper, scan->standard_library, "KILN_STANDARD_LIBRARY");
    if (scan->mode != MODE_LEAN)
        buffer_printf(wrapper, "#include <kiln/prelude.h>\n");
}

/* arch/shims/kiln/before_source.h says what these macros mean. */
void prelude_write_before_source(struct buffer *wrapper, const struct source_scan *scan)
{
    define_if(wrapper, scan->dialect_is_guessed, "KILN_DIALECT_GUESSED");
    define_if(wrapper, scan->dialect_is_guessed && scan->names_hip_headers,
              "KILN_NAMES_HIP_HEADERS");
    define_if(wrapper, scan->checks_cut_ballots, "KILN_CHECK_CUT_BALLOTS");
    define_if(wrapper, scan->repairs.rounds > 0, "KILN_REPAIRED");
    if (scan->shared_alignment)
        buffer_printf(wrapper, "#define KILN_MAX_SHARED_ALIGNMENT %ld\n", scan->shared_alignment);
    buffer_printf(wrapper, "#include <kiln/before_source.h>\n");
    if (has_ptx_prelude(scan))
        ptx_write_prelude(wrapper, scan->ptx_mode, &scan->ptx);
}
