#include "daemon/worker/rtc.h"

/* A library hands out each product of a compile in two calls. */
struct product {
    int (*get_size)(void *program, size_t *size);
    int (*get)(void *program, char *bytes);
};

/* Every function returns 0 on success. */
static struct {
    const char *title;
    int (*create_program)(void **program, const char *source, const char *name, int header_count,
                          char **headers, char **header_names);
    int (*destroy_program)(void **program);
    int (*add_name_expression)(void *program, const char *expression);
    int (*compile_program)(void *program, int option_count, char **options);
    int (*get_lowered_name)(void *program, const char *expression, const char **symbol);
    struct product log, code, intermediate;
} rtc;

bool rtc_load(const char *path, const struct rtc_names *names, struct kiln_error *error)
{
    AUTO_FREE char *code = must_format("Get%s", names->code);
    AUTO_FREE char *code_size = must_format("Get%sSize", names->code);
    AUTO_FREE char *intermediate = must_format("Get%s", names->intermediate);
    AUTO_FREE char *intermediate_size = must_format("Get%sSize", names->intermediate);
    const struct library_symbol symbols[] = {
        {"CreateProgram", &rtc.create_program},
        {"DestroyProgram", &rtc.destroy_program},
        {"AddNameExpression", &rtc.add_name_expression},
        {"CompileProgram", &rtc.compile_program},
        {"GetLoweredName", &rtc.get_lowered_name},
        {"GetProgramLogSize", &rtc.log.get_size},
        {"GetProgramLog", &rtc.log.get},
        {code_size, &rtc.code.get_size},
        {code, &rtc.code.get},
        {intermediate_size, &rtc.intermediate.get_size},
        {intermediate, &rtc.intermediate.get},
    };
    rtc.title = names->title;
    return library_load(path, names->prefix, symbols, COUNT_OF(symbols), error);
}

/* The caller frees the data, which a NUL follows. */
static struct blob fetch(const struct product *product, void *program)
{
    size_t size = 0;
    product->get_size(program, &size);
    char *bytes = must_alloc(size + 1);
    if (size > 0)
        product->get(program, bytes);
    return (struct blob){bytes, size};
}

bool rtc_compile(const struct worker_request *request, struct exchange *exchange,
                 char **intermediate, struct kiln_error *error)
{
    void *program = NULL;
    int status = rtc.create_program(&program, request->source, request->name,
                                    (int)request->header_names.count, request->header_texts.items,
                                    request->header_names.items);
    if (status != 0)
        return error_set(error, KILN_NO_TOOLCHAIN, "%s cannot create a program (error %d)",
                         rtc.title, status);
    STRINGS_FOR_EACH (expression, &request->names)
        rtc.add_name_expression(program, expression);
    status = rtc.compile_program(program, (int)request->options.count, request->options.items);
    /* Such a compiler does not see a plain request's current folder, so its errors mean nothing. */
    if (!view_was_asked() && (status == 0 || request->plain)) {
        rtc.destroy_program(&program);
        return error_set(error, KILN_NO_TOOLCHAIN,
                         "Kiln cannot see which files this %s reads, as happens if it is loaded "
                         "with dlmopen(); name the library itself",
                         rtc.title);
    }

    struct worker_answer *answer = &exchange->answer;
    answer->compiled = status == 0;
    free(answer->report.log);
    answer->report.log = fetch(&rtc.log, program).data;
    STRINGS_FOR_EACH (expression, &request->names) {
        const char *symbol = NULL;
        if (answer->compiled && rtc.get_lowered_name(program, expression, &symbol) == 0 && symbol)
            map_set(&answer->report.names, expression, symbol);
    }

    const struct product *output = request->bitcode ? &rtc.intermediate : &rtc.code;
    free(exchange->output.data);
    exchange->output = answer->compiled ? fetch(output, program) : (struct blob){0};
    if (answer->compiled && intermediate)
        *intermediate = fetch(&rtc.intermediate, program).data;
    rtc.destroy_program(&program);
    return true;
}

void rtc_check_names(struct exchange *exchange)
{
    struct worker_answer *answer = &exchange->answer;
    STRINGS_FOR_EACH (expression, &exchange->request.names) {
        if (!answer->compiled || map_find(&answer->report.names, expression))
            continue;
        answer_log(answer,
                   "error: the name expression '%s' gives no symbol; name a kernel, or a whole "
                   "__device__ or __constant__ variable",
                   expression);
        answer->compiled = false;
        exchange->output.size = 0;
    }
}

void rtc_mark_failed_questions(struct worker_answer *answer)
{
    AUTO_FREE char *lines = must_copy(answer->report.log);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        if (!text_matches(line, WORKER_QUESTION_PREFIX "+([0-9])[:(]*error: *"))
            continue;
        line[strspn(line, TEXT_NAME_CHARACTERS)] = '\0';
        map_set(&answer->signatures, line, WORKER_QUESTION_ERROR);
    }
}
