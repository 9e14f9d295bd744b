/* The functions that make, extend and end a program. */
#include "client/hiprtc/program.h"

#include "client/hiprtc/real.h"

#include <stdlib.h>

json_t *program_copy_strings(const char *const *strings, int count)
{
    json_auto_t *list = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(list, json_string_nocheck(strings[i])) != 0)
            return NULL;
    }
    return json_incref(list);
}

static bool all_have_text(const char *const *strings, int count)
{
    for (int i = 0; i < count; i++) {
        if (!strings || !strings[i] || !*strings[i])
            return false;
    }
    return count >= 0;
}

enum hiprtc_result hiprtcCreateProgram(struct program **created, const char *source,
                                       const char *name, int header_count,
                                       const char *const *headers, const char *const *header_names)
{
    if (!created)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (!all_have_text(&source, 1) || !all_have_text(headers, header_count) ||
        !all_have_text(header_names, header_count))
        return HIPRTC_ERROR_INVALID_INPUT;
    struct program *program = malloc(sizeof *program);
    if (!program)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    *program = (struct program){
        .source = json_string_nocheck(source),
        .name = json_string_nocheck(name ? name : ""),
        .headers = program_copy_strings(headers, header_count),
        .header_names = program_copy_strings(header_names, header_count),
        .expressions = json_array(),
    };
    if (!program->source || !program->name || !program->headers || !program->header_names ||
        !program->expressions) {
        hiprtcDestroyProgram(&program);
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    }
    *created = program;
    return HIPRTC_SUCCESS;
}

enum hiprtc_result hiprtcAddNameExpression(struct program *program, const char *expression)
{
    if (!all_have_text(&expression, 1))
        return HIPRTC_ERROR_INVALID_INPUT;
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (program->real)
        return real_library()->hiprtcAddNameExpression(program->real, expression);
    return json_array_append_new(program->expressions, json_string_nocheck(expression)) == 0
               ? HIPRTC_SUCCESS
               : HIPRTC_ERROR_OUT_OF_MEMORY;
}

/* Like the real one, it leaves the caller's handle as it was. */
enum hiprtc_result hiprtcDestroyProgram(struct program **program)
{
    if (!program)
        return HIPRTC_ERROR_INVALID_INPUT;
    struct program *ended = *program;
    if (!ended)
        return HIPRTC_SUCCESS;
    if (ended->real)
        real_library()->hiprtcDestroyProgram(&ended->real);
    json_decref(ended->source);
    json_decref(ended->name);
    json_decref(ended->headers);
    json_decref(ended->header_names);
    json_decref(ended->expressions);
    json_decref(ended->options);
    kiln_result_free(ended->result);
    free(ended->log);
    free(ended);
    return HIPRTC_SUCCESS;
}
