#include "daemon/backend/hiprtc/diagnose.h"

#include "arch/ptx/advice.h"
#include "arch/ptx/asm_statement.h"
#include "arch/ptx/translate.h"
#include "daemon/backend/backend.h"

#include <regex.h>

#define AMD_INSTRUCTION "(" AMD_INSTRUCTION_KINDS ")_"
#define IS_PTX "this is PTX, NVIDIA's assembly, which $TARGET cannot run: "
#define ONLY_NVIDIAS                                                                      \
    "__nvvm_[a-z0-9_]+|__[A-Za-z_]*[Cc]luster[A-Za-z_]*|this_cluster|cluster_group|"      \
    "__barrier_sync(_count)?|__is(Grid)?Constant|__prof_trigger|cudaGraphSetConditional|" \
    "cudaGetCurrentGraphExec|cudaGetParameterBuffer|cudaLaunchDevice|"                    \
    "cudaStream(Graph)?(TailLaunch|FireAndForget)"
#define WITH_STATEMENT(STATEMENT) "__attribute__((global)) void trial() { " STATEMENT " }"

/* hipRTC gives one code for all failures, so only the words tell them apart. A pattern is matched
 * against the error, followed by a new line and its assembly if it has any; the first match counts.
 * $1 and $2 stand for the pattern's groups, and $PTX for advice on the first. */
static const struct symptom {
    const char *pattern;
    enum kiln_class kind;
    const char *message; /* NULL keeps the compiler's own message. */
    const char *trial;   /* A source that compiles for just the GPUs that have the feature. */
} symptoms[] = {
    {"No space left on device|Disk quota exceeded|Input/output error|Too many open files",
     KILN_IO_ERROR, NULL, NULL},
    {"Cannot allocate memory", KILN_OUT_OF_MEMORY, NULL, NULL},
    {"^$", KILN_IO_ERROR, "the compiler failed without a word; is /tmp full?", NULL},

    {"^'((thrust|cub|cuda|cute|cutlass)/.*|(nccl|cudnn|cufft|npp|nvml).*)' file not found",
     KILN_MISSING_HEADER,
     "'$1' file not found: it is part of a library of NVIDIA's that Kiln does not supply", NULL},
    {"^'((hip(blas|blaslt|cub|rand|fft|sparse|solver)|roc[a-z]+|rccl)/.*)' file not found",
     KILN_MISSING_HEADER,
     "'$1' file not found: name that ROCm library's folder with -I, or pass --dialect cuda if the "
     "source has a branch for CUDA",
     NULL},
    {"^'.*' file not found|^cannot open file|Could not find (incbin|include) file",
     KILN_MISSING_HEADER, NULL, NULL},

    {PTX_REFUSAL "(.*)", KILN_PTX_ON_AMD, IS_PTX "$1", NULL},
    {"^illegal VGPR to SGPR copy", KILN_PTX_ON_AMD,
     "an asm statement puts a lane's own value in a scalar register, which is what \"r\" means on "
     "AMD's GPUs; write \"v\"",
     NULL},
    {"^(.*put (reg.* for )?constraint '[=+&]*[" NVIDIAS_CONSTRAINTS
     "]'.*|invalid % escape in inline.*|.* in inline asm string: .*)",
     KILN_PTX_ON_AMD, IS_PTX "$1", NULL},
    {"^(.*)\n(" AMD_INSTRUCTION ".*)", KILN_UNSUPPORTED_ASM, "$TARGET cannot assemble '$2': $1",
     WITH_STATEMENT("__asm__(R\"kiln($2)kiln\");")},
    {"\n([{@].*|[.](reg|pragma).*|[a-z0-9]+([.][a-z].*|.*;))", KILN_PTX_ON_AMD, IS_PTX "$PTX",
     NULL},
    {"^(.*)\n(.*)", KILN_UNSUPPORTED_ASM, "$TARGET cannot assemble '$2': $1", NULL},
    {"allocate .*put reg.* for constraint 'a'", KILN_UNSUPPORTED_ASM,
     "$TARGET has no accumulation registers for the constraint 'a'",
     WITH_STATEMENT("int x; __asm__ volatile(\"\" : \"=a\"(x));")},

    {"'(__builtin_[a-z0-9_]+)' needs target feature (.*)", KILN_MISSING_FEATURE,
     "$TARGET lacks $1, which needs the feature $2", "#if !__has_builtin($1)\n#error\n#endif"},
    {"needs target feature", KILN_MISSING_FEATURE, NULL, NULL},
    {"undeclared identifier '(__builtin_amdgcn_[a-z0-9_]+)'", KILN_MISSING_FEATURE,
     "this ROCm does not know $1", NULL},
    {"image/texture API not supported", KILN_MISSING_FEATURE, "$TARGET has no texture units",
     "#if __HIP_NO_IMAGE_SUPPORT\n#error\n#endif"},
    {"device-side kernel call|reference to __global__ function .* in __(device|global)__",
     KILN_MISSING_FEATURE, "only on NVIDIA's GPUs can a kernel launch another", NULL},
    {"^reference to __host__ function '((cuda|hip)[A-Z][A-Za-z0-9]*)(<.*>)?' in ",
     KILN_MISSING_FEATURE,
     "a kernel calls $1, and on AMD's GPUs only the host can call the runtime", NULL},
    {"(identifier|named) '(" ONLY_NVIDIAS ")'", KILN_MISSING_FEATURE, "only NVIDIA's GPUs have $2",
     NULL},
    {"^'cluster_dims' is not supported", KILN_MISSING_FEATURE, "$TARGET has no clusters of blocks",
     NULL},
    {"identifier '(cuda(Bind|Unbind)Texture[A-Za-z2]*)'", KILN_COMPILE_ERROR,
     "$1 went with CUDA 12, as did texture references; use a cudaTextureObject_t", NULL},

    {"^local memory [(]([0-9]+)[)] exceeds limit [(]([0-9]+)[)]", KILN_RESOURCE_LIMIT,
     "a kernel needs $1 bytes of LDS (shared memory), and $TARGET has $2",
     WITH_STATEMENT("__attribute__((shared)) volatile char all[$1]; all[0] = 0;")},
    {"^stack frame size [(]([0-9]+)[)] exceeds limit [(]([0-9]+)[)]", KILN_RESOURCE_LIMIT,
     "a thread needs $1 bytes of scratch (local memory), and $TARGET allows $2", NULL},
    {"^ran out of registers|requires more registers than available", KILN_RESOURCE_LIMIT, NULL,
     NULL},

    {"^(no [a-z]+ named .* in (namespace )?'(cub|cuda|thrust|cooperative_groups|nvcuda)[:'].*)",
     KILN_COMPILE_ERROR, "$1 (Kiln supplies only a part of that library)", NULL},
    {"^undefined [a-z]* ?symbol: (.*)", KILN_COMPILE_ERROR,
     "'$1' is declared but not defined; an object is made from one file, so #include the file that "
     "defines it",
     NULL},
    {"^(reference to (non-static member function must be called|overloaded function could not).*)",
     KILN_COMPILE_ERROR,
     "$1 (if this calls a member template of a dependent type, write 'template' before its name)",
     NULL},
    {"UnsetResult", KILN_COMPILE_ERROR,
     "this function can end without returning its result; add a return statement", NULL},
    {"^(UTF-[0-9]+) .*byte order mark detected in ('.*'), but", KILN_COMPILE_ERROR,
     "$2 is saved as $1; save it as UTF-8", NULL},
    {"(two warp widths: .*)", KILN_COMPILE_ERROR, "$1", NULL},
    {"^", KILN_COMPILE_ERROR, NULL, NULL},
};

/* On a toolchain without HIP's headers, this symptom is tried before the others. */
static const struct symptom needs_hip_headers = {
    "^('hip/.*' file not found|.*(identifier|type name|named) "
    "'?(__hip|hip|cuda|cublas|cu[A-Z]|CU).*)",
    KILN_MISSING_HEADER,
    "$1: this needs HIP's headers (hip/hip_runtime.h), and this ROCm has none; install them, or "
    "set KILN_ROCM to a full installation",
    NULL,
};

/* A symptom that matched, with the text that it matched, which the match owns. */
struct match {
    const struct symptom *symptom;
    char *text;
    regmatch_t groups[3];
};

static bool try_symptom(struct match *match, const struct symptom *symptom)
{
    regex_t expression;
    int status = regcomp(&expression, symptom->pattern, REG_EXTENDED);
    assert(status == 0);
    status = regexec(&expression, match->text, COUNT_OF(match->groups), match->groups, 0);
    regfree(&expression);
    match->symptom = symptom;
    return status == 0;
}

static struct match find_symptom(const struct log_error *first, bool has_hip_headers)
{
    const char *assembly = first->assembly;
    struct match match = {
        .text = must_format("%.2000s%s%.500s", first->message, assembly ? "\n" : "",
                            assembly ? assembly : ""),
    };
    bool found = !has_hip_headers && try_symptom(&match, &needs_hip_headers);
    /* An #error can say anything, even "No space left on device". So an error at a line of source
     * counts as a fault of the machine only if it has the form "'FILE': WHY". */
    bool may_be_machine_fault = !first->file || strstr(first->message, "': ");
    for (size_t i = 0; !found; i++) {
        if (may_be_machine_fault || failure_class(symptoms[i].kind)->falls_back)
            found = try_symptom(&match, &symptoms[i]);
    }
    return match;
}

static char *group(const struct match *match, size_t number)
{
    regmatch_t span = match->groups[number];
    return span.rm_so < 0
               ? must_copy("")
               : must_copy_bytes(match->text + span.rm_so, (size_t)(span.rm_eo - span.rm_so));
}

static char *fill(const char *form, const struct match *match, const char *target)
{
    AUTO_FREE char *first = group(match, 1);
    AUTO_FREE char *second = group(match, 2);
    AUTO_FREE char *advice = strstr(form, "$PTX") ? ptx_advice(first, NULL) : must_copy("");
    const char *const blanks[][2] = {
        {"$TARGET", target}, {"$2", second}, {"$1", first}, {"$PTX", advice}};
    char *text = must_copy(form);
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        AUTO_FREE char *before = text;
        text = must(text_replace(before, blanks[i][0], blanks[i][1]));
    }
    return text;
}

bool log_has_fatal_ptx(const char *log)
{
    const char *fatal_error = log_find_fatal_error(log);
    return fatal_error &&
           (strstr(fatal_error, "<MCInst ") || strstr(fatal_error, "in inline asm string"));
}

void diagnose(struct report *report, const struct target *target, bool has_hip_headers,
              char **trial)
{
    AUTO_LOG_ERROR first = log_first_error(report->log);
    struct match match = find_symptom(&first, has_hip_headers);
    const char *form = match.symptom->message;
    AUTO_FREE char *message = form ? fill(form, &match, target->id) : must_copy(first.message);
    struct kiln_error error;
    error_set(&error, match.symptom->kind, "%s", message);
    reason_set(&report->reason, &error);
    report->reason.file = must_copy(first.file);
    report->reason.line = first.line;
    if (trial && match.symptom->trial)
        *trial = fill(match.symptom->trial, &match, target->id);
    free(match.text);
}
