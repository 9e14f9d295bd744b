/* hiprtcCompileProgram(): by Kiln if it can, else by the real library. */
#include "client/base/base.h"
#include "client/hiprtc/real.h"
#include "client/hiprtc/spec.h"

static enum hiprtc_result compile_real(const struct program *program, const json_t *options)
{
    AUTO_FREE const char **strings = json_array_lend_strings(options);
    if (!strings)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    return real_library()->hiprtcCompileProgram(program->real, (int)json_array_size(options),
                                                strings);
}

static void replay_expressions(const struct program *program, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        real_library()->hiprtcAddNameExpression(
            program->real, json_string_value(json_array_get(program->expressions, i)));
}

/* A real program keeps the source and the log of each compile, so Kiln's is replayed too. */
static enum hiprtc_result hand_over(struct program *program)
{
    AUTO_FREE const char **headers = json_array_lend_strings(program->headers);
    AUTO_FREE const char **header_names = json_array_lend_strings(program->header_names);
    if (!headers || !header_names)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    enum hiprtc_result status = real_library()->hiprtcCreateProgram(
        &program->real, json_string_value(program->source), json_string_value(program->name),
        (int)json_array_size(program->headers), headers, header_names);
    if (status != HIPRTC_SUCCESS)
        return status;
    replay_expressions(program, 0, program->compiled_expressions);
    if (program->result)
        compile_real(program, program->options);
    replay_expressions(program, program->compiled_expressions,
                       json_array_size(program->expressions));
    return HIPRTC_SUCCESS;
}

static enum hiprtc_result fail(struct program *program, const char *cause)
{
    char *log = text_format("%skiln: error: %s\n", program->log ? program->log : "", cause);
    free(program->log);
    program->log = log;
    return HIPRTC_ERROR_COMPILATION;
}

static enum hiprtc_result pass_on(struct program *program, const json_t *options,
                                  const struct pass *pass)
{
    if (!real_library()) {
        fail(program, pass->detail);
        return fail(program, "there is no real libhiprtc.so to compile it instead");
    }
    service_count_pass(pass);
    enum hiprtc_result status = program->real ? HIPRTC_SUCCESS : hand_over(program);
    return status == HIPRTC_SUCCESS ? compile_real(program, options) : status;
}

static enum hiprtc_result accept_result(struct program *program, json_t *options)
{
    const char *log = kiln_result_field(program->result, "log");
    free(program->log);
    program->log = strdup(log ? log : "");
    program->options = json_incref(options);
    program->compiled_expressions = json_array_size(program->expressions);
    struct kiln_error reason;
    if (!kiln_result_reason(program->result, &reason))
        return HIPRTC_SUCCESS;
    /* Any other failure is the compiler's own verdict, and its log says all. */
    program->is_fatal = failure_class(reason.kind)->remembered != REMEMBERED_UNTIL_INPUTS_CHANGE;
    return program->is_fatal ? fail(program, reason.message) : HIPRTC_ERROR_COMPILATION;
}

static enum hiprtc_result compile(struct program *program, json_t *options)
{
    struct pass pass = {"recompile", "a program was compiled for a second time"};
    if (program->is_fatal)
        return HIPRTC_ERROR_COMPILATION;
    if (program->result || program->real)
        return pass_on(program, options, &pass);
    json_auto_t *spec = spec_of_program(program, options, &pass);
    program->result = spec ? service_compile(spec, &pass) : NULL;
    return program->result ? accept_result(program, options) : pass_on(program, options, &pass);
}

enum hiprtc_result hiprtcCompileProgram(struct program *program, int option_count,
                                        const char *const *options)
{
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (option_count < 0 || (option_count > 0 && !options))
        return HIPRTC_ERROR_INVALID_INPUT;
    json_auto_t *copied = program_copy_strings(options, option_count);
    return copied ? compile(program, copied) : HIPRTC_ERROR_INVALID_INPUT;
}
