#include "daemon/backend/hiprtc/recipe.h"

#include "daemon/backend/wrapper.h"

enum {
    /* Every supported toolchain makes this version of code object by default, or a newer one. */
    NEWEST_COMMON_CODE_OBJECT = 5
};

static void add_header_folders(struct strings *options, const struct layout *layout)
{
    /* hipRTC includes its built-in header before anything else. A blank file takes its place, so
     * that <kiln/prelude.h> can decide whether to include the real one. */
    STRINGS_ADD(options, "-iquote", VIEW_PREFIX "shims/kiln/blank", "-isystem",
                VIEW_PREFIX "shims");
    /* Naming /usr/include would move it ahead of the C++ library's folders, which breaks them. */
    const char *hip = map_get(&layout->roots, "hip");
    if (hip && !text_equals(hip, "/usr/include"))
        STRINGS_ADD(options, "-isystem", VIEW_PREFIX "hip");
    if (map_get(&layout->roots, "clang"))
        STRINGS_ADD(options, "-resource-dir=" VIEW_PREFIX "clang");
    STRINGS_ADD(options, "-idirafter", VIEW_PREFIX "shims/kiln/freestanding");
}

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

struct strings recipe_options(const struct unit *unit, const struct source_scan *scan,
                              const struct layout *layout)
{
    struct strings options = {0};
    strings_addf(&options, "--offload-arch=%s", unit->target.id);
    /* Left to itself, the compiler would name a symbol after a hash of its temporary inputs. */
    STRINGS_ADD(&options, "-std=c++17", "-cuid=kiln", "-fmacro-prefix-map=" VIEW_PREFIX "src/=",
                "-fmacro-prefix-map=" VIEW_PREFIX "mem/=");
    add_header_folders(&options, layout);
    if (scan->mode == MODE_LEAN)
        STRINGS_ADD(&options, "-nogpulib");
    if (scan->mode == MODE_HOST)
        STRINGS_ADD(&options, "-U__HIPCC_RTC__");
    int version = unit->code_object_version;
    if (version > 0 && version <= NEWEST_COMMON_CODE_OBJECT)
        strings_addf(&options, "-mcode-object-version=%d", version);
    if (!unit_is_built_in(unit))
        keep_what_nvcc_keeps(&options, scan->dialect, layout);
    /* Before ROCm 7, this vectoriser can narrow a 64-bit product to 32 bits although its upper half
     * is used. */
    if (!unit_is_built_in(unit) && is_older_than(layout, "7"))
        STRINGS_ADD(&options, "-fno-slp-vectorize");
    /* nvcc does not warn of these, and CUDA's runtime functions are not [[nodiscard]] as HIP's
     * are. */
    if (scan->dialect == DIALECT_CUDA)
        STRINGS_ADD(&options, "-Wno-unknown-warning-option", "-Wno-register",
                    "-Wno-c++11-narrowing", "-Wno-missing-template-arg-list-after-template-kw",
                    "-Wno-pass-failed", "-Wno-unused-result", "-Wno-unused-value",
                    "-Wno-reserved-user-defined-literal");
    STRINGS_FOR_EACH (option, &unit->options) {
        if (!wrapper_pre_include(option))
            strings_add(&options, option);
    }
    return options;
}

static void define_if(struct buffer *wrapper, bool condition, const char *macro)
{
    if (condition)
        buffer_printf(wrapper, "#define %s\n", macro);
}

/* arch/shims/kiln/prelude.h says what the macros that start with KILN_ mean. */
char *recipe_head(const struct unit *unit, const struct source_scan *scan,
                  bool with_leading_headers)
{
    struct buffer head = {0};
    buffer_printf(&head, "#line 1 \"" WRAPPER_NAME "\"\n");
    /* The guard keeps a wrapper from defining these macros again after a precompiled head, whose
     * headers may have changed them. */
    buffer_printf(&head, "#ifndef KILN_HEAD_MACROS\n#define KILN_HEAD_MACROS\n");
    wrapper_add_header_macros(&head, unit);
    buffer_printf(&head, "#endif\n");

    bool is_cuda = scan->dialect == DIALECT_CUDA;
    buffer_printf(&head, "#define KILN_DIALECT_%s\n", is_cuda ? "CUDA" : "HIP");
    if (unit->cuda_arch)
        buffer_printf(&head, "#define KILN_CUDA_ARCH %d\n", unit->cuda_arch);
    if (unit->asks_for_default_cuda_arch && !is_cuda)
        buffer_printf(&head, "#define KILN_CUDA_ARCH %d\n", DEFAULT_CUDA_ARCH);
    define_if(&head, scan->mode == MODE_HOST, "KILN_HOST_CODE");
    define_if(&head, scan->standard_library, "KILN_STANDARD_LIBRARY");
    if (scan->mode != MODE_LEAN)
        buffer_printf(&head, "#include <kiln/prelude.h>\n");
    for (size_t i = 0; with_leading_headers && i < scan->leading_headers.count; i++)
        buffer_printf(&head, "#include <%s>\n", scan->leading_headers.items[i]);
    return buffer_finish(&head);
}

/* arch/shims/kiln/threshold.h says what these macros mean. */
static void add_threshold(struct buffer *wrapper, const struct source_scan *scan)
{
    define_if(wrapper, scan->dialect_is_guessed, "KILN_DIALECT_GUESSED");
    define_if(wrapper, scan->dialect_is_guessed && scan->names_hip_headers,
              "KILN_NAMES_HIP_HEADERS");
    define_if(wrapper, scan->sets_ptx_aside, "KILN_UNUSED_PTX");
    define_if(wrapper, scan->checks_cut_ballots, "KILN_CHECK_CUT_BALLOTS");
    define_if(wrapper, scan->repairs.rounds > 0, "KILN_REPAIRED");
    if (scan->shared_alignment)
        buffer_printf(wrapper, "#define KILN_MAX_SHARED_ALIGNMENT %ld\n", scan->shared_alignment);
    buffer_printf(wrapper, "#include <kiln/threshold.h>\n");
}

static void add_diagnostic_options(struct strings *options, const struct unit *unit,
                                   const struct source_scan *scan)
{
    /* clang stops after 20 errors, and the one that shows the dialect to be wrong may come
     * later. */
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

void recipe_request(const struct unit *unit, const struct source_scan *scan,
                    const struct layout *layout, struct worker_request *request)
{
    struct buffer wrapper = {0};
    AUTO_FREE char *head = recipe_head(unit, scan, true);
    buffer_add(&wrapper, head, strlen(head));
    if (!unit_is_built_in(unit))
        add_threshold(&wrapper, scan);
    wrapper_add_source(&wrapper, unit);

    request->arch = must_copy(unit->target.id);
    request->name = must_copy("kiln.hip");
    request->source = buffer_finish(&wrapper);
    request->options = recipe_options(unit, scan, layout);
    add_diagnostic_options(&request->options, unit, scan);
    strings_add_all(&request->names, &unit->names);
    request->check = !unit_is_built_in(unit);
}
