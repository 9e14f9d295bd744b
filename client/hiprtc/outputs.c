/* The functions that read what a compile has left in a program. */
#include "client/base/base.h"
#include "client/hiprtc/program.h"
#include "client/hiprtc/real.h"
#include "client/protocol/result.h"

struct bytes {
    const void *data; /* NULL if there are none. */
    size_t size;
};

static struct bytes log_of(const struct program *program)
{
    return (struct bytes){program->log, program->log ? strlen(program->log) : 0};
}

/* -fgpu-rdc gives bitcode in place of code. */
static struct bytes output_of(const struct program *program, bool bitcode)
{
    struct bytes output = {0};
    if (program->result && json_array_has_string(program->options, "-fgpu-rdc") == bitcode)
        output.data = kiln_result_code(program->result, &output.size);
    return output;
}

static enum hiprtc_result measure(struct bytes bytes, size_t *size)
{
    *size = bytes.size;
    return HIPRTC_SUCCESS;
}

/* No NUL is added, not even to the log. */
static enum hiprtc_result copy(struct bytes bytes, char *place)
{
    if (bytes.data)
        memcpy(place, bytes.data, bytes.size);
    return HIPRTC_SUCCESS;
}

/* How each of these functions starts. */
#define CHECK_OR_FORWARD(NAME, place)                          \
    do {                                                       \
        if (!(place))                                          \
            return HIPRTC_ERROR_INVALID_INPUT;                 \
        if (!program)                                          \
            return HIPRTC_ERROR_INVALID_PROGRAM;               \
        if (program->real)                                     \
            return real_library()->NAME(program->real, place); \
    } while (0)

enum hiprtc_result hiprtcGetProgramLogSize(struct program *program, size_t *size)
{
    CHECK_OR_FORWARD(hiprtcGetProgramLogSize, size);
    return measure(log_of(program), size);
}

enum hiprtc_result hiprtcGetProgramLog(struct program *program, char *log)
{
    CHECK_OR_FORWARD(hiprtcGetProgramLog, log);
    return copy(log_of(program), log);
}

enum hiprtc_result hiprtcGetCodeSize(struct program *program, size_t *size)
{
    CHECK_OR_FORWARD(hiprtcGetCodeSize, size);
    return measure(output_of(program, false), size);
}

enum hiprtc_result hiprtcGetCode(struct program *program, char *code)
{
    CHECK_OR_FORWARD(hiprtcGetCode, code);
    return copy(output_of(program, false), code);
}

enum hiprtc_result hiprtcGetBitcodeSize(struct program *program, size_t *size)
{
    CHECK_OR_FORWARD(hiprtcGetBitcodeSize, size);
    struct bytes output = output_of(program, true);
    return output.data ? measure(output, size) : HIPRTC_ERROR_INVALID_PROGRAM;
}

enum hiprtc_result hiprtcGetBitcode(struct program *program, char *bitcode)
{
    CHECK_OR_FORWARD(hiprtcGetBitcode, bitcode);
    struct bytes output = output_of(program, true);
    return output.data ? copy(output, bitcode) : HIPRTC_ERROR_INVALID_PROGRAM;
}

/* hipRTC compares expressions without a leading '&'. Else only their exact text matches. */
static bool is_same_expression(const char *a, const char *b)
{
    return strcmp(a + (*a == '&'), b + (*b == '&')) == 0;
}

enum hiprtc_result hiprtcGetLoweredName(struct program *program, const char *expression,
                                        const char **symbol)
{
    if (!expression || !symbol)
        return HIPRTC_ERROR_INVALID_INPUT;
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (program->real)
        return real_library()->hiprtcGetLoweredName(program->real, expression, symbol);
    json_t *names =
        program->result ? json_object_get(result_fields(program->result), "names") : NULL;
    const char *added = NULL;
    json_t *lowered = NULL;
    json_object_foreach (names, added, lowered) {
        if (is_same_expression(added, expression)) {
            *symbol = json_string_value(lowered);
            return HIPRTC_SUCCESS;
        }
    }
    return HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
}
