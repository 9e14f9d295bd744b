/* hipRTC as a compiler. It is given two libraries: comgr, then hipRTC itself. */
#include "client/base/base.h"
#include "daemon/backend/hiprtc/worker/comgr.h"
#include "daemon/backend/hiprtc/worker/control_flow.h"
#include "daemon/backend/hiprtc/worker/warp_widths.h"
#include "daemon/worker/library.h"
#include "daemon/worker/rtc.h"

#include <elf.h>

static struct rtc hiprtc = {.title = "hipRTC"};
static struct rtc_output code_output, bitcode_output;
static json_t *processors;

static bool load(char *const *libraries, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"hiprtcCreateProgram", &hiprtc.create_program},
        {"hiprtcDestroyProgram", &hiprtc.destroy_program},
        {"hiprtcAddNameExpression", &hiprtc.add_name_expression},
        {"hiprtcCompileProgram", &hiprtc.compile_program},
        {"hiprtcGetLoweredName", &hiprtc.get_lowered_name},
        {"hiprtcGetProgramLogSize", &hiprtc.log.get_size},
        {"hiprtcGetProgramLog", &hiprtc.log.get},
        {"hiprtcGetCodeSize", &code_output.get_size},
        {"hiprtcGetCode", &code_output.get},
        {"hiprtcGetBitcodeSize", &bitcode_output.get_size},
        {"hiprtcGetBitcode", &bitcode_output.get},
    };
    /* hipRTC asks for comgr by its short name, and crashes if that finds nothing. */
    if (!comgr_load(libraries[0], error) ||
        !library_load(libraries[1], symbols, COUNT_OF(symbols), error))
        return false;
    processors = comgr_processors();
    return true;
}

/* An unknown processor would crash the compiler, or fail it without a word. */
static bool check_target(const char *arch, struct kiln_error *error)
{
    AUTO_FREE char *processor = must_copy_bytes(arch, strcspn(arch, ":"));
    return json_array_has_string(processors, processor) ||
           error_set(error, KILN_UNKNOWN_ARCH,
                     "this ROCm is too old for %s; set KILN_ROCM to a newer one", processor);
}

static bool inspect_object(struct answer *answer, struct kiln_error *error)
{
    bool is_elf = answer->size > sizeof(Elf64_Ehdr) && memcmp(answer->data, ELFMAG, SELFMAG) == 0;
    json_t *kernels = is_elf ? comgr_read_kernels(answer->data, answer->size) : NULL;
    if (!kernels)
        return error_set(error, KILN_COMPILER_CRASH, "the compiler's output is no code object");
    json_object_set_new(answer->fields, "kernels", kernels);
    /* ELF counts code object versions from 2. */
    json_object_set_new(answer->fields, "code_object_version",
                        json_integer(answer->data[EI_ABIVERSION] + 2));
    return true;
}

static bool build(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    bool bitcode = json_get_boolean(order, "bitcode");
    return rtc_compile(&hiprtc, bitcode ? &bitcode_output : &code_output, order, answer, error);
}

static bool has_callee_that_never_returns(const struct listing *listing,
                                          const struct answer *answer)
{
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        if (!answer_find_kernel(answer, function->symbol) && control_flow_never_returns(function))
            return true;
    }
    return false;
}

static void refuse_broken_functions(const struct listing *listing, struct answer *answer)
{
    bool may_end_in_call = has_callee_that_never_returns(listing, answer);
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        /* A virtual function whose whole body is unreachable keeps only the wait at its start. */
        bool is_stub = function->count <= 1 && !answer_find_kernel(answer, function->symbol);
        if (is_stub || !control_flow_runs_off_end(function, may_end_in_call))
            continue;
        const char *name = answer_name_function(answer, function->symbol);
        answer_add_error(
            answer, "",
            "'%s' %s: the compiler took undefined behaviour in it, such as a "
            "__builtin_unreachable() that is reached, to mean that the code never runs",
            name, function->count == 0 ? "holds no instructions" : "can run off its end");
    }
}

/* The compiler reports success for some objects that would crash or compute something else. */
static bool check_instructions(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    struct listing listing;
    if (!disassembly_read(json_get_string(order, "arch"), answer->data, answer->size, &listing,
                          error))
        return false;
    refuse_broken_functions(&listing, answer);
    warp_widths_check(&listing, order, answer);
    disassembly_free(&listing);
    return true;
}

static bool compile(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    if (!check_target(json_get_string(order, "arch"), error) || !build(order, answer, error))
        return false;
    if (!answer->data || json_get_boolean(order, "bitcode"))
        return true;
    return inspect_object(answer, error) &&
           (!json_get_boolean(order, "check") || check_instructions(order, answer, error));
}

static bool describe(struct answer *answer, struct kiln_error *error)
{
    (void)error;
    json_object_set(answer->fields, "processors", processors);
    return true;
}

const struct compiler compiler_hiprtc = {"hiprtc", load, compile, describe};
