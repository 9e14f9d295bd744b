/* hipRTC as a compiler. It is given two libraries: comgr, then hipRTC itself. */
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/error.h"
#include "daemon/worker/comgr.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/library.h"

#include <elf.h>
#include <string.h>

/* Every function returns 0 on success. */
static struct {
    int (*create_program)(void **program, const char *source, const char *name, int header_count,
                          const char **headers, const char **header_names);
    int (*destroy_program)(void **program);
    int (*add_name_expression)(void *program, const char *expression);
    int (*compile_program)(void *program, int option_count, const char **options);
    int (*get_lowered_name)(void *program, const char *expression, const char **symbol);
} hiprtc;

/* Something that a program holds, which hipRTC hands out in two calls. */
struct output {
    int (*get_size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
};

static struct output log_output, code_output, bitcode_output;
static json_t *processors;

static bool load(char *const *libraries, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"hiprtcCreateProgram", &hiprtc.create_program},
        {"hiprtcDestroyProgram", &hiprtc.destroy_program},
        {"hiprtcAddNameExpression", &hiprtc.add_name_expression},
        {"hiprtcCompileProgram", &hiprtc.compile_program},
        {"hiprtcGetLoweredName", &hiprtc.get_lowered_name},
        {"hiprtcGetProgramLogSize", &log_output.get_size},
        {"hiprtcGetProgramLog", &log_output.get},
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

static char *fetch(const struct output *output, void *program, size_t *size)
{
    *size = 0;
    output->get_size(program, size);
    char *bytes = must_alloc(*size + 1);
    if (*size > 0)
        output->get(program, bytes);
    return bytes;
}

/* An unknown processor would crash the compiler, or fail it without a word. */
static bool check_target(const char *arch, struct kiln_error *error)
{
    AUTO_FREE char *processor = must_copy_bytes(arch, strcspn(arch, ":"));
    return json_array_has_string(processors, processor) ||
           error_set(error, KILN_UNKNOWN_ARCH,
                     "this ROCm is too old for %s; set KILN_ROCM to a newer one", processor);
}

static json_t *lowered_names(void *program, const json_t *expressions)
{
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        const char *expression = json_string_value(json_array_get(expressions, i));
        const char *symbol = NULL;
        if (hiprtc.get_lowered_name(program, expression, &symbol) == 0)
            json_object_set_new(names, expression, json_string(symbol));
    }
    return names;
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

static bool build(void *program, const json_t *order, struct answer *answer,
                  struct kiln_error *error)
{
    const json_t *names = json_object_get(order, "names");
    for (size_t i = 0; i < json_array_size(names); i++)
        hiprtc.add_name_expression(program, json_string_value(json_array_get(names, i)));
    const json_t *options = json_object_get(order, "options");
    AUTO_FREE const char **arguments = strings_from_json(options);
    bool compiled = hiprtc.compile_program(program, (int)json_array_size(options), arguments) == 0;

    size_t log_size = 0;
    AUTO_FREE char *log = fetch(&log_output, program, &log_size);
    answer_set_log(answer, log);
    json_object_set_new(answer->fields, "compiled", json_boolean(compiled));
    if (!compiled)
        return true;
    json_object_set_new(answer->fields, "names", lowered_names(program, names));
    bool bitcode = json_get_boolean(order, "bitcode");
    answer->data = fetch(bitcode ? &bitcode_output : &code_output, program, &answer->size);
    return bitcode || inspect_object(answer, error);
}

static bool compile(const json_t *order, struct answer *answer, struct kiln_error *error)
{
    if (!check_target(json_get_string(order, "arch"), error))
        return false;
    void *program = NULL;
    int status = hiprtc.create_program(&program, json_get_string(order, "source"),
                                       json_get_string(order, "name"), 0, NULL, NULL);
    if (status != 0)
        return error_set(error, KILN_NO_TOOLCHAIN, "hiprtcCreateProgram failed with %d", status);
    bool tried = build(program, order, answer, error);
    hiprtc.destroy_program(&program);
    return tried;
}

static bool describe(struct answer *answer, struct kiln_error *error)
{
    (void)error;
    json_object_set(answer->fields, "processors", processors);
    return true;
}

const struct compiler compiler_hiprtc = {"hiprtc", load, compile, describe};
