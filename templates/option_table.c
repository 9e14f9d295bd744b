#include "templates/option_table.h"

#include "client/base/memory.h"

#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#define SAME OPTION_AS_GIVEN
#define NUMBER "+([0-9])"
#define WORDS "+([a-z0-9+-])"

#define FLUSH "-fgpu-flush-denormals-to-zero"
#define ROUGH_DIVISION "-fno-hip-fp32-correctly-rounded-divide-sqrt"

#define TRANSLATE(PATTERN, AMD, NVIDIA)                        \
    {                                                          \
        .pattern = (PATTERN), .amd = (AMD), .nvidia = (NVIDIA) \
    }
#define DROP(PATTERN)        \
    {                        \
        .pattern = (PATTERN) \
    }
#define READ(NAMES, KIND)                                  \
    {                                                      \
        .pattern = "@(" NAMES ")=*", .kind = OPTION_##KIND \
    }

/* The first row that matches is used. */
static const struct option_rule rules[] = {
    READ("-D|--define-macro", DEFINE),
    READ("-U|--undefine-macro", UNDEFINE),
    READ("-I|--include-path", FOLDER),
    READ("-isystem|--system-include", SYSTEM_FOLDER),
    READ("-include|--pre-include", PRE_INCLUDE),
    READ("-Xcompiler|--compiler-options", HOST_COMPILER),
    READ("-mllvm", LLVM),

    /* The language. Kiln's headers need C++14. */
    TRANSLATE("?(-)-std=@(c|gnu)++@(98|03|11|0x)", "-std=c++14", "-std=c++14"),
    TRANSLATE("?(-)-std=c++@(14|17|20)", SAME, SAME),
    TRANSLATE("?(-)-std=gnu++@(14|17)", SAME, "-std=c++17"),
    TRANSLATE("?(-)-std=@(c|gnu)++2[036abc]", SAME, "-std=c++20"),
    TRANSLATE("@(-default-device|--device-as-default-execution-space)", "-DKILN_DEFAULT_DEVICE",
              SAME),
    TRANSLATE("?(-)-device-@(int128|float128)", NULL, SAME),
    TRANSLATE("-f@(template-depth|constexpr-depth|constexpr-steps|bracket-depth)=" NUMBER, SAME,
              NULL),

    /*
     * Arithmetic. nvcc's fast math keeps infinities, NaNs and the order of sums, which
     * -ffast-math does not: a softmax that starts from -INFINITY would go wrong.
     */
    TRANSLATE("?(-)-use_fast_math", FLUSH " " ROUGH_DIVISION " -fgpu-approx-transcendentals", SAME),
    TRANSLATE("?(-)-ftz=true", FLUSH, SAME),
    TRANSLATE("?(-)-ftz=false", "-fno-gpu-flush-denormals-to-zero", SAME),
    TRANSLATE("?(-)-fmad=false", "-ffp-contract=off", SAME),
    TRANSLATE("?(-)-fmad=true", "-ffp-contract=fast-honor-pragmas", SAME),
    /* One switch serves both on AMD, so alone neither may loosen it. */
    TRANSLATE("?(-)-prec-@(div|sqrt)=false", NULL, SAME),
    TRANSLATE("?(-)-prec-@(div|sqrt)=true", "-fhip-fp32-correctly-rounded-divide-sqrt", SAME),
    TRANSLATE("-ffast-math", SAME, "--use_fast_math"),
    TRANSLATE(FLUSH, SAME, "--ftz=true"),
    TRANSLATE("-ffp-contract=off", SAME, "--fmad=false"),
    TRANSLATE("-ffp-contract=@(on|fast|fast-honor-pragmas)", SAME, "--fmad=true"),
    TRANSLATE("-fno-@(fast-math|gpu-flush-denormals-to-zero)", SAME, NULL),
    TRANSLATE("-f?(no-)@(finite-math-only|unsafe-math-optimizations|math-errno)", SAME, NULL),
    TRANSLATE("-f?(no-)@(honor-nans|honor-infinities|signed-zeros|reciprocal-math)", SAME, NULL),
    TRANSLATE("-f?(no-)@(gpu-approx-transcendentals|hip-fp32-correctly-rounded-divide-sqrt)", SAME,
              NULL),

    /* Code generation. */
    TRANSLATE("-O[0123sz]", SAME, NULL),
    TRANSLATE("-f?(no-)@(unroll-loops|strict-aliasing|wrapv|slp-vectorize)", SAME, NULL),
    TRANSLATE("-f?(no-)offload-uniform-block", SAME, NULL),
    TRANSLATE("-m?(no-)@(unsafe-fp-atomics|cumode|wavefrontsize64)", SAME, NULL),
    TRANSLATE("--gpu-max-threads-per-block=" NUMBER, SAME, NULL),
    TRANSLATE("?(-)-maxrregcount=" NUMBER, NULL, SAME),
    TRANSLATE("?(-)-@(restrict|extra-device-vectorization)", NULL, SAME),
    TRANSLATE("@(-lineinfo|--generate-line-info)", NULL, SAME),

    /* Warnings. nvcc's kinds are not clang's. */
    DROP("?(-)-Werror=+(@(all-warnings|cross-execution-space-call|default-stream-launch|"
         "deprecated-declarations|ext-lambda-captures-this|missing-launch-bounds|reorder)?(,))"),
    DROP("?(-)-W@(no-deprecated-gpu-targets|default-stream-launch|missing-launch-bounds)"),
    DROP("--W@(reorder|no-deprecated-declarations|ext-lambda-captures-this)"),
    DROP("?(-)-ftemplate-backtrace-limit=" NUMBER),
    DROP("?(-)-diag-@(error|suppress|warn)=+([a-z0-9_,])"),
    DROP("@(--?(no-)display-error-number|-?(no-)err-no)"),
    /* clang's -w would also silence the question that <kiln/threshold.h> listens for. */
    TRANSLATE("@(-w|--disable-warnings)", "-Wno-everything", "-w"),
    TRANSLATE("-W" WORDS, SAME, NULL),
    TRANSLATE("-W?(no-)error=[a-z]" WORDS, SAME, NULL),

    /* What is always so here. */
    DROP("?(-)-@(expt-relaxed-constexpr|?(expt-)extended-lambda|m64|minimal|no-source-include)"),
    DROP("@(-m|--machine)=64"),
    DROP("?(-)-builtin-@(move-forward|initializer-list)=true"),
    DROP("?(-)-x=@(cu|cuda|hip)"),
    DROP("@(-c|--compile|?(-)-cubin|?(-)-fatbin|?(-)-shared|-fPIC|-fpic|-fno-gpu-rdc|-pthread)"),
    /* The spec names the target, and an object is always whole. */
    DROP("@(-arch|--gpu-architecture|-code|--gpu-code)=@(@(sm|compute)_+([a-z0-9_,])|native|all?(-"
         "major))"),
    DROP("@(-gencode|--generate-code)=arch=*"),
    DROP("@(-dc|--device-c|-dw|--device-w|-ewp|--extensible-whole-program|-dlto|--dlink-time-opt)"),
    DROP("@(-rdc|--relocatable-device-code)=@(true|false)"),
    /* Debugging, the host's half, and nvcc's own workings. */
    DROP("@(-g|--debug|-G|--device-debug|?(-)-dopt=on|-res-usage|--resource-usage)"),
    DROP("@(-O[4-9]|--optimize=[0-9]|-pg|--profile|-noeh|--no-exceptions)"),
    DROP("@(-v|--verbose|?(-)-keep|-src-in-ptx|--source-in-ptx|--optimization-info=inline)"),
    DROP("?(-)-@(pch|no-cache|no-compress|use-local-env|cudadevrt=@(none|static))"),
    DROP("@(-Ofc|--Ofast-compile)=@(0|min|mid|max)"),
    DROP("@(-X@(ptxas|cicc|cudafe|fatbin|linker|nvlink)|--@(ptxas|linker|nvlink)-options)=*"),
    DROP("@(-ccbin|--compiler-bindir|?(-)-cudart|?(-)-default-stream|?(-)-compress-mode)=*"),
    DROP("@(-t|--threads|?(-)-split-compile?(-extended))=" NUMBER),
    DROP("?(-)-@(allow-unsupported-compiler|forward-unknown-to-host-@(compiler|linker))"),
    DROP("?(-)-static-global-template-stub=@(true|false)"),
    DROP("@(-L+([!=])|-l@(cu|nv)+([a-zA-Z_])|-l@(m|dl|rt|gomp|pthread|stdc++))"),
    DROP("--library?(-path)=*"),
};

bool option_kind_is_path(enum option_kind kind)
{
    return kind == OPTION_FOLDER || kind == OPTION_SYSTEM_FOLDER || kind == OPTION_PRE_INCLUDE;
}

static size_t longest_of(enum option_kind kind)
{
    if (option_kind_is_path(kind) || kind == OPTION_HOST_COMPILER)
        return OPTION_MAX_PATH_BYTES;
    return kind == OPTION_DEFINE ? SIZE_MAX : OPTION_MAX_BYTES;
}

const struct option_rule *option_table_find(const char *option)
{
    size_t length = strlen(option);
    for (const struct option_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (length <= longest_of(rule->kind) && fnmatch(rule->pattern, option, FNM_EXTMATCH) == 0)
            return rule;
    }
    return NULL;
}
