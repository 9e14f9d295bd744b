#include "templates/options/option_table.h"

#include <fnmatch.h>

#define SAME OPTION_AS_GIVEN
#define NUMBER "+([0-9])"
#define WORDS "+([a-z0-9+-])"

/* clang-format off */
#define TRANSLATE(PATTERN, AMD, NVIDIA) {.pattern = (PATTERN), .amd = (AMD), .nvidia = (NVIDIA)}
#define DROP(PATTERN) {.pattern = (PATTERN)}
#define READ(NAMES, KIND) {.pattern = "@(" NAMES ")=*", .kind = OPTION_##KIND}
#define MACROS(PATTERN, NAMES) {.pattern = (PATTERN), .cuda_macros = (NAMES)}
#define REFUSE(PATTERN) {.pattern = (PATTERN), .kind = OPTION_REFUSED}
/* clang-format on */

/* In each table, the first row that matches is used. The options of this one mean the same to the
 * device's compiler and to nvcc's host compiler, which preprocesses device code too. */
static const struct option_rule common_rules[] = {
    READ("-D|--define-macro", DEFINE),
    READ("-U|--undefine-macro", UNDEFINE),
    READ("-I|--include-path", FOLDER),
    READ("-isystem|--system-include", SYSTEM_FOLDER),
    READ("-include|--pre-include", PRE_INCLUDE),

    /* Kiln's headers need C++14. */
    TRANSLATE("?(-)-std=@(c|gnu)++@(98|03|11|0x)", "-std=c++14", "-std=c++14"),
    TRANSLATE("?(-)-std=c++@(14|17|20)", SAME, SAME),
    TRANSLATE("?(-)-std=gnu++@(14|17)", SAME, "-std=c++17"),
    TRANSLATE("?(-)-std=@(c|gnu)++2[036abc]", SAME, "-std=c++20"),

    /* These shape only the host's object and the compiler's messages. */
    DROP("@(-fPIC|-fpic|-fPIE|-fpie|-pthread|-pipe|-fno-plt|-fno-semantic-interposition)"),
    DROP("-fvisibility@(=@(default|hidden|internal|protected)|-inlines-hidden)"),
    DROP("-f?(no-)@(function-sections|data-sections|omit-frame-pointer|stack-clash-protection)"),
    DROP("-f?(no-)stack-protector?(-strong|-all)"),
    DROP("-f?(no-)@(diagnostics-color?(=@(auto|always|never))|color-diagnostics)"),
    DROP("-g?([0-3]|gdb?([0-3])|line-tables-only|dwarf-[2-5])"),
};

/* The options that may follow -Xcompiler. */
static const struct option_rule host_rules[] = {
    /* These would give the host other types than the kernels, or name files that Kiln skips. */
    REFUSE("-f@(unsigned-char|no-signed-char|short-enums|short-wchar|pack-struct?(=*))"),
    REFUSE("@(-i@(macros|quote|dirafter|nclude?)*|--include*|-X@(preprocessor|clang)|@*|-undef)"),

    /* Under nvcc these leave the GPU's arithmetic as it is, and only define these macros. */
    MACROS("@(-ffast-math|-Ofast)", "__FAST_MATH__ __FINITE_MATH_ONLY__"),
    MACROS("-ffinite-math-only", "__FINITE_MATH_ONLY__"),

    /* Warnings, the host's code generation, and linking. */
    DROP("@(-w|-W*|-pedantic?(-errors)|-fpermissive|-fmax-errors=*|-fdiagnostics-*)"),
    DROP("@(-O?([0-9sgz])|-m64|-mtune=*|-mcmodel=*|-f?(no-)lto?(=*)|-f@(file|debug)-prefix-map=*)"),
    DROP("-f?(no-)@(strict-aliasing|strict-overflow|wrapv|unroll-loops|signed-zeros|math-errno)"),
    DROP("@(-fexceptions|-frtti|-fsigned-char|-fno-fast-math|-ffp-contract=*|-fno-gnu-unique)"),
    DROP("@(-shared|-rdynamic|-static-lib*|-[lL]*|-rpath*|[!-]*)"),

    /* With these macros, host code would include headers that a GPU's compiler cannot take. */
    {"-m*", .cuda_macros = "__SSE __AVX __FMA __F16C __BMI __POPCNT __ARM_",
     .kind = OPTION_HOST_FEATURE},
    {"-fopenmp*", .cuda_macros = "_OPENMP", .kind = OPTION_HOST_FEATURE},
};

static const struct option_rule device_rules[] = {
    READ("-optf|--options-file", FILE),
    READ("-Xcompiler|--compiler-options", HOST_COMPILER),
    {"-mllvm=*", .amd = SAME, .kind = OPTION_LLVM},
    {"@(-fopenmp|-m@(arch|tune)=" WORDS ")", .kind = OPTION_FORWARDED},

    /* The language. */
    {"?(-)-x=@(cu|cuda|hip)", .kind = OPTION_LANGUAGE},
    READ("-arch|--gpu-architecture", ARCH),
    {"@(-gencode|--generate-code)=*arch=*", .kind = OPTION_GENCODE},
    TRANSLATE("@(-default-device|--device-as-default-execution-space)", "-DKILN_DEFAULT_DEVICE",
              SAME),
    TRANSLATE("?(-)-device-@(int128|float128)", NULL, SAME),
    TRANSLATE("-f@(template-depth|constexpr-depth|constexpr-steps|bracket-depth)=" NUMBER, SAME,
              NULL),

    /* Arithmetic. nvcc's fast math keeps infinities, NaNs and the order of sums, which -ffast-math
     * does not: a softmax that starts from -INFINITY would go wrong. */
    {"?(-)-use_fast_math",
     OPTION_FLUSH_DENORMALS " " OPTION_ROUGH_DIVISION " -fgpu-approx-transcendentals", SAME,
     .kind = OPTION_FAST_MATH},
    TRANSLATE("?(-)-ftz=true", OPTION_FLUSH_DENORMALS, SAME),
    TRANSLATE("?(-)-ftz=false", OPTION_KEEP_DENORMALS, SAME),
    TRANSLATE("?(-)-fmad=false", "-ffp-contract=off", SAME),
    TRANSLATE("?(-)-fmad=true", "-ffp-contract=fast-honor-pragmas", SAME),
    /* AMD has one switch for division and square roots, so neither option alone loosens it. */
    TRANSLATE("?(-)-prec-@(div|sqrt)=false", NULL, SAME),
    TRANSLATE("?(-)-prec-@(div|sqrt)=true", OPTION_EXACT_DIVISION, SAME),
    TRANSLATE("-ffast-math", SAME, "--use_fast_math"),
    {"-fno-fast-math", SAME, .kind = OPTION_NO_FAST_MATH},
    TRANSLATE(OPTION_FLUSH_DENORMALS, SAME, "--ftz=true"),
    TRANSLATE(OPTION_KEEP_DENORMALS, SAME, "--ftz=false"),
    TRANSLATE(OPTION_EXACT_DIVISION, SAME, "--prec-div=true --prec-sqrt=true"),
    TRANSLATE("-ffp-contract=off", SAME, "--fmad=false"),
    TRANSLATE("-ffp-contract=@(on|fast|fast-honor-pragmas)", SAME, "--fmad=true"),
    TRANSLATE("-f?(no-)@(finite-math-only|unsafe-math-optimizations|math-errno)", SAME, NULL),
    TRANSLATE("-f?(no-)@(honor-nans|honor-infinities|signed-zeros|reciprocal-math)", SAME, NULL),
    TRANSLATE("@(-f?(no-)gpu-approx-transcendentals|" OPTION_ROUGH_DIVISION ")", SAME, NULL),
    /* nvcc's stages take some of these too. */
    TRANSLATE("@(-Xptxas|--ptxas-options)=*-fmad[= ,]false*", "-ffp-contract=off", "--fmad=false"),
    REFUSE("-Xcicc=*-@(ftz|prec_div|prec_sqrt|fmad|fast-math|unsigned_chars)*"),

    /* Code generation. */
    TRANSLATE("-O[0123sz]", SAME, NULL),
    TRANSLATE("-f?(no-)@(unroll-loops|strict-aliasing|wrapv|slp-vectorize)", SAME, NULL),
    TRANSLATE("-f?(no-)offload-uniform-block", SAME, NULL),
    TRANSLATE("-m?(no-)@(unsafe-fp-atomics|cumode|wavefrontsize64)", SAME, NULL),
    TRANSLATE("--gpu-max-threads-per-block=" NUMBER, SAME, NULL),
    TRANSLATE("?(-)-maxrregcount=" NUMBER, NULL, SAME),
    TRANSLATE("?(-)-@(restrict|extra-device-vectorization)", NULL, SAME),
    TRANSLATE("@(-lineinfo|--generate-line-info)", NULL, SAME),

    /* Warnings. nvcc's names for them mean nothing to clang. */
    DROP("?(-)-Werror=+(@(all-warnings|cross-execution-space-call|default-stream-launch|"
         "deprecated-declarations|ext-lambda-captures-this|missing-launch-bounds|reorder)?(,))"),
    DROP("?(-)-W@(no-deprecated-gpu-targets|default-stream-launch|missing-launch-bounds)"),
    DROP("--W@(reorder|no-deprecated-declarations|ext-lambda-captures-this)"),
    DROP("?(-)-ftemplate-backtrace-limit=" NUMBER),
    DROP("?(-)-diag-@(error|suppress|warn)=+([a-z0-9_,])"),
    DROP("@(--?(no-)display-error-number|-?(no-)err-no)"),
    /* clang's -w would also hide the platform tests that <kiln/before_source.h> detects. */
    TRANSLATE("@(-w|--disable-warnings)", "-Wno-everything", "-w"),
    TRANSLATE("-W" WORDS, SAME, NULL),
    TRANSLATE("-W?(no-)error=[a-z]" WORDS, SAME, NULL),

    /* Kiln always behaves as these options ask. */
    DROP("?(-)-@(expt-relaxed-constexpr|?(expt-)extended-lambda|m64|minimal|no-source-include)"),
    DROP("@(-m|--machine)=64"),
    DROP("?(-)-builtin-@(move-forward|initializer-list)=true"),
    DROP("@(-c|--compile|?(-)-cubin|?(-)-fatbin|?(-)-shared|-fno-gpu-rdc)"),
    /* The spec names the target, and an object is always whole and optimised. */
    DROP("@(-code|--gpu-code)=?([\"[])@(sm|compute|lto)_*"),
    MACROS("@(-dc|--device-c|@(-rdc|--relocatable-device-code)=true)", "__CUDACC_RDC__"),
    MACROS("@(-ewp|--extensible-whole-program)", "__CUDACC_EWP__"),
    MACROS("@(-G|--device-debug)", "__CUDACC_DEBUG__"),
    DROP("@(-dw|--device-w|@(-rdc|--relocatable-device-code)=false|-dlto|--dlink-time-opt)"),
    /* Debugging, host code, and nvcc's own workings. nvcc's -O is for the host alone. */
    MACROS("?(-)-default-stream=per-thread", "CUDA_API_PER_THREAD_DEFAULT_STREAM"),
    DROP("@(--debug|?(-)-dopt=on|-res-usage|--resource-usage|?(-)-keep-device-functions)"),
    DROP("@(-O[4-9]|@(-O|--optimize)=[0-9]|-pg|--profile|-noeh|--no-exceptions)"),
    DROP("@(-v|--verbose|?(-)-keep|-src-in-ptx|--source-in-ptx|--optimization-info=inline)"),
    DROP("?(-)-@(pch|no-cache|no-compress|use-local-env|cudadevrt=@(none|static))"),
    DROP("@(-Ofc|--Ofast-compile)=@(0|min|mid|max)"),
    DROP("@(-X@(ptxas|cicc|cudafe|fatbin|linker|nvlink)|--@(ptxas|linker|nvlink)-options)=*"),
    DROP("@(-ccbin|--compiler-bindir|?(-)-cudart|?(-)-default-stream|?(-)-compress-mode)=*"),
    DROP("@(-t?(=)|@(--threads|?(-)-split-compile?(-extended)|-parallel-jobs)=)" NUMBER),
    DROP("@(?(-)-jobserver|--?(no-)offload-compress|-noprof|--dont-use-profile)"),
    DROP("@(-objtemp|--objdir-as-tempdir|-nodlink|--no-device-link|?(-)-frandom-seed=*)"),
    DROP("@(-jtd|--jump-table-density)=" NUMBER),
    DROP("@(-brief-diag|--brief-diagnostics|?(-)-device-stack-protector)=@(true|false)"),
    DROP("?(-)-@(allow-unsupported-compiler|forward-unknown-@(opts|to-host-@(compiler|linker)))"),
    DROP("?(-)-@(static-global-template-stub|device-entity-has-hidden-visibility)=@(true|false)"),
    DROP("@(-L+([!=])|-l@(cu|nv)+([a-zA-Z_])|-l@(m|dl|rt|gomp|pthread|stdc++))"),
    DROP("--library?(-path)=*"),
};

bool option_kind_is_path(enum option_kind kind)
{
    return kind == OPTION_FOLDER || kind == OPTION_SYSTEM_FOLDER || kind == OPTION_PRE_INCLUDE ||
           kind == OPTION_FILE;
}

static size_t max_bytes_of(enum option_kind kind)
{
    if (option_kind_is_path(kind) || kind == OPTION_HOST_COMPILER)
        return OPTION_MAX_PATH_BYTES;
    return kind == OPTION_DEFINE ? SIZE_MAX : OPTION_MAX_BYTES;
}

static const struct option_rule *find(const struct option_rule *table, size_t count,
                                      const char *option)
{
    size_t length = strlen(option);
    for (const struct option_rule *rule = table; rule < table + count; rule++) {
        if (length <= max_bytes_of(rule->kind) && fnmatch(rule->pattern, option, FNM_EXTMATCH) == 0)
            return rule;
    }
    return NULL;
}

const struct option_rule *option_table_find(const char *option)
{
    const struct option_rule *rule = find(common_rules, COUNT_OF(common_rules), option);
    return rule ? rule : find(device_rules, COUNT_OF(device_rules), option);
}

const struct option_rule *option_table_find_host(const char *option)
{
    const struct option_rule *rule = find(common_rules, COUNT_OF(common_rules), option);
    return rule ? rule : find(host_rules, COUNT_OF(host_rules), option);
}
