/* The functions of api.h. A program only records what the caller gives it, so that a hit loads no
 * compiler. If Kiln cannot serve a program, the calls so far are replayed to the real library, and
 * from then on every call is forwarded. */
#include "client/connection/client.h"
#include "client/hiprtc/api.h"
#include "client/hiprtc/blocking.h"
#include "client/hiprtc/environment.h"
#include "client/hiprtc/naming.h"

/* hipRTC has no time limit, so this is the longest that a spec may ask for. */
enum { TIMEOUT_MS = 24 * 60 * 60 * 1000 };

/* An hiprtcProgram points to this, which owns all that it points to. */
struct program {
    const struct real *library; /* The hipRTC that the caller meant, or NULL if it has none. */

    /* These are JSON so that a spec can share them. They hold any bytes, UTF-8 or not. */
    json_t *source;
    json_t *name; /* The string is empty if the program has no name. */
    json_t *headers, *header_names;
    json_t *expressions;

    /* These are set once Kiln has answered. */
    struct kiln_result *result;
    json_t *options;
    json_t *spec;
    size_t compiled_expressions; /* How many expressions had been added before that compile. */
    bool is_fatal; /* The source is blocked or crashes the compiler, so it yields nothing more. */
    char *log;

    struct program *real; /* The real library's handle, once it has taken over. */
};

/* ---- Making a program ---- */

/* Returns a JSON list. Returns NULL if one of the strings is NULL, or if memory runs out. */
static json_t *copy_strings(const char *const *strings, int count)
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

enum hiprtc_result program_create(const struct real *library, struct program **created,
                                  const char *source, const char *name, int header_count,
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
        .library = library,
        .source = json_string_nocheck(source),
        .name = json_string_nocheck(name ? name : ""),
        .headers = copy_strings(headers, header_count),
        .header_names = copy_strings(header_names, header_count),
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

enum hiprtc_result hiprtcCreateProgram(struct program **created, const char *source,
                                       const char *name, int header_count,
                                       const char *const *headers, const char *const *header_names)
{
    return program_create(real_library(), created, source, name, header_count, headers,
                          header_names);
}

enum hiprtc_result hiprtcAddNameExpression(struct program *program, const char *expression)
{
    if (!all_have_text(&expression, 1))
        return HIPRTC_ERROR_INVALID_INPUT;
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (program->real)
        return program->library->hiprtcAddNameExpression(program->real, expression);
    return json_array_append_new(program->expressions, json_string_nocheck(expression)) == 0
               ? HIPRTC_SUCCESS
               : HIPRTC_ERROR_OUT_OF_MEMORY;
}

/* Like the real function, this leaves the caller's handle as it was. */
enum hiprtc_result hiprtcDestroyProgram(struct program **handle)
{
    if (!handle)
        return HIPRTC_ERROR_INVALID_INPUT;
    struct program *program = *handle;
    if (!program)
        return HIPRTC_SUCCESS;
    if (program->real)
        program->library->hiprtcDestroyProgram(&program->real);
    json_decref(program->source);
    json_decref(program->name);
    json_decref(program->headers);
    json_decref(program->header_names);
    json_decref(program->expressions);
    json_decref(program->options);
    json_decref(program->spec);
    kiln_result_free(program->result);
    free(program->log);
    free(program);
    return HIPRTC_SUCCESS;
}

/* ---- Compiling: by Kiln if it can, and else by the real library ---- */

static enum hiprtc_result compile_real(const struct program *program, const json_t *options)
{
    AUTO_FREE const char **strings = json_array_lend_strings(options);
    if (!strings)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    return program->library->hiprtcCompileProgram(program->real, (int)json_array_size(options),
                                                  strings);
}

static void replay_expressions(const struct program *program, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        program->library->hiprtcAddNameExpression(
            program->real, json_string_value(json_array_get(program->expressions, i)));
}

/* Makes the real library's program, and replays the calls so far. A compile that Kiln served is
 * replayed too, because a real program accumulates the source and the log of each compile. */
static enum hiprtc_result hand_over(struct program *program)
{
    AUTO_FREE const char **headers = json_array_lend_strings(program->headers);
    AUTO_FREE const char **header_names = json_array_lend_strings(program->header_names);
    if (!headers || !header_names)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    enum hiprtc_result status = program->library->hiprtcCreateProgram(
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

/* Appends an error to the program's log, and returns the status of a failed compile. */
static enum hiprtc_result fail(struct program *program, const char *cause)
{
    char *log = text_format("%skiln: error: %s\n", program->log ? program->log : "", cause);
    free(program->log);
    program->log = log;
    return HIPRTC_ERROR_COMPILATION;
}

static enum hiprtc_result fail_for_good(struct program *program, const struct kiln_error *error)
{
    program->is_fatal = true;
    return fail(program, error->message);
}

/* This is the only way to the real library's compiler, so that no blocked kernel gets through. */
static enum hiprtc_result pass_on(struct program *program, const json_t *options,
                                  const json_t *spec, const struct pass *pass)
{
    const struct real *library = program->library;
    if (!library) {
        fail(program, pass->detail);
        return fail(program, "there is no real libhiprtc.so to compile it instead");
    }
    struct kiln_error error;
    bool replays_compile = program->result && !program->real;
    if (!blocking_allows_pass(library, spec, pass, &error) ||
        (replays_compile && !blocking_allows_pass(library, program->spec, pass, &error)))
        return fail_for_good(program, &error);
    pass_count("hiprtc", pass);
    enum hiprtc_result status = program->real ? HIPRTC_SUCCESS : hand_over(program);
    if (status != HIPRTC_SUCCESS)
        return status;
    status = compile_real(program, options);
    return blocking_allows_code(library, program->real, &error) ? status
                                                                : fail_for_good(program, &error);
}

static enum hiprtc_result accept_result(struct program *program, json_t *options, json_t *spec)
{
    free(program->log);
    program->log = naming_restore_log(program->result, json_string_value(program->name));
    program->options = json_incref(options);
    program->spec = json_incref(spec);
    program->compiled_expressions = json_array_size(program->expressions);
    struct kiln_error reason;
    if (!kiln_result_reason(program->result, &reason))
        return HIPRTC_SUCCESS;
    blocking_explain(program->result, &reason);
    return service_is_fatal(program->result) ? fail_for_good(program, &reason)
                                             : HIPRTC_ERROR_COMPILATION;
}

static json_t *pair_headers(const struct program *program)
{
    json_auto_t *headers = json_array();
    for (size_t i = 0; i < json_array_size(program->headers); i++) {
        json_t *pair = json_pack("[O, O]", json_array_get(program->header_names, i),
                                 json_array_get(program->headers, i));
        if (json_array_append_new(headers, pair) != 0)
            return NULL;
    }
    return json_incref(headers);
}

/* Returns NULL if memory runs out. */
static json_t *make_spec(const struct program *program, json_t *options)
{
    json_t *name = json_string_length(program->name) > 0 ? program->name : NULL;
    return json_pack("{s:b, s:O, s:O*, s:o, s:O, s:O, s:i}", "verbatim", true, "source",
                     program->source, "name", name, "headers", pair_headers(program), "options",
                     options, "names", program->expressions, "timeout_ms", TIMEOUT_MS);
}

static enum hiprtc_result compile(struct program *program, json_t *options)
{
    if (program->is_fatal)
        return HIPRTC_ERROR_COMPILATION;
    json_auto_t *spec = make_spec(program, options);
    if (!spec)
        return HIPRTC_ERROR_OUT_OF_MEMORY;
    struct pass pass;
    bool can_serve = environment_apply(program->library, spec, &pass);
    if (program->result || program->real)
        can_serve = pass_set(&pass, "recompile", "a program was compiled for a second time");
    if (!can_serve)
        return pass_on(program, options, spec, &pass);

    struct kiln_error error;
    if (!blocking_allows_request(program->library, spec, &error))
        return fail_for_good(program, &error);
    program->result = naming_compile(program->library, spec, &pass);
    return program->result ? accept_result(program, options, spec)
                           : pass_on(program, options, spec, &pass);
}

enum hiprtc_result hiprtcCompileProgram(struct program *program, int option_count,
                                        const char *const *options)
{
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (option_count < 0 || (option_count > 0 && !options))
        return HIPRTC_ERROR_INVALID_INPUT;
    json_auto_t *copied = copy_strings(options, option_count);
    return copied ? compile(program, copied) : HIPRTC_ERROR_INVALID_INPUT;
}

/* ---- Reading what a compile has left ---- */

static bool is_forwarded(const struct program *program)
{
    return program && program->real && !program->is_fatal;
}

enum output { OUTPUT_LOG, OUTPUT_CODE, OUTPUT_BITCODE };

/* Returns NULL if the program has no such output. -fgpu-rdc gives bitcode in place of code. */
static const void *find_output(const struct program *program, enum output output, size_t *size)
{
    *size = 0;
    if (output == OUTPUT_LOG) {
        *size = program->log ? strlen(program->log) : 0;
        return program->log;
    }
    bool has_bitcode = json_array_has_string(program->options, "-fgpu-rdc");
    if (!program->result || program->is_fatal || has_bitcode != (output == OUTPUT_BITCODE))
        return NULL;
    return kiln_result_code(program->result, size);
}

/* Gives an output's size or its bytes, whichever the caller has a place for. No NUL is added. */
static enum hiprtc_result get_output(const struct program *program, enum output output,
                                     size_t *size, char *bytes)
{
    if (!size && !bytes)
        return HIPRTC_ERROR_INVALID_INPUT;
    if (!program)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    size_t found_size = 0;
    const void *found = find_output(program, output, &found_size);
    if (!found && output == OUTPUT_BITCODE)
        return HIPRTC_ERROR_INVALID_PROGRAM;
    if (size)
        *size = found_size;
    if (bytes && found)
        memcpy(bytes, found, found_size);
    return HIPRTC_SUCCESS;
}

enum hiprtc_result hiprtcGetProgramLogSize(struct program *program, size_t *size)
{
    if (is_forwarded(program) && size)
        return program->library->hiprtcGetProgramLogSize(program->real, size);
    return get_output(program, OUTPUT_LOG, size, NULL);
}

enum hiprtc_result hiprtcGetProgramLog(struct program *program, char *log)
{
    if (is_forwarded(program) && log)
        return program->library->hiprtcGetProgramLog(program->real, log);
    return get_output(program, OUTPUT_LOG, NULL, log);
}

enum hiprtc_result hiprtcGetCodeSize(struct program *program, size_t *size)
{
    if (is_forwarded(program) && size)
        return program->library->hiprtcGetCodeSize(program->real, size);
    return get_output(program, OUTPUT_CODE, size, NULL);
}

enum hiprtc_result hiprtcGetCode(struct program *program, char *code)
{
    if (is_forwarded(program) && code)
        return program->library->hiprtcGetCode(program->real, code);
    return get_output(program, OUTPUT_CODE, NULL, code);
}

enum hiprtc_result hiprtcGetBitcodeSize(struct program *program, size_t *size)
{
    if (is_forwarded(program) && size)
        return program->library->hiprtcGetBitcodeSize(program->real, size);
    return get_output(program, OUTPUT_BITCODE, size, NULL);
}

enum hiprtc_result hiprtcGetBitcode(struct program *program, char *bitcode)
{
    if (is_forwarded(program) && bitcode)
        return program->library->hiprtcGetBitcode(program->real, bitcode);
    return get_output(program, OUTPUT_BITCODE, NULL, bitcode);
}

/* hipRTC ignores a leading '&', and otherwise compares the exact text of expressions. */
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
    if (is_forwarded(program))
        return program->library->hiprtcGetLoweredName(program->real, expression, symbol);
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
