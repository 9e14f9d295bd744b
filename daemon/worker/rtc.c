#include "daemon/worker/rtc.h"

struct blob rtc_fetch(const struct rtc_output *output, void *program)
{
    size_t size = 0;
    output->get_size(program, &size);
    char *bytes = must_alloc(size + 1);
    if (size > 0)
        output->get(program, bytes);
    return (struct blob){bytes, size};
}

void *rtc_compile(const struct rtc *rtc, const struct worker_request *request,
                  struct worker_answer *answer, struct kiln_error *error)
{
    void *program = NULL;
    int status = rtc->create_program(&program, request->source, request->name,
                                     (int)request->header_names.count, request->header_texts.items,
                                     request->header_names.items);
    if (status != 0) {
        error_set(error, KILN_NO_TOOLCHAIN, "%s cannot create a program (error %d)", rtc->title,
                  status);
        return NULL;
    }

    STRINGS_FOR_EACH (expression, &request->names)
        rtc->add_name_expression(program, expression);
    status = rtc->compile_program(program, (int)request->options.count, request->options.items);
    answer->compiled = status == 0;
    free(answer->report.log);
    answer->report.log = rtc_fetch(&rtc->log, program).data;

    STRINGS_FOR_EACH (expression, &request->names) {
        const char *symbol = NULL;
        if (answer->compiled && rtc->get_lowered_name(program, expression, &symbol) == 0 && symbol)
            map_set(&answer->report.names, expression, symbol);
    }
    return program;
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
