#include "daemon/worker/rtc.h"

#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/error.h"

static char *fetch(const struct rtc_output *output, void *program, size_t *size)
{
    *size = 0;
    output->get_size(program, size);
    char *bytes = must_alloc(*size + 1);
    if (*size > 0)
        output->get(program, bytes);
    return bytes;
}

static json_t *lowered_names(const struct rtc *rtc, void *program, const json_t *expressions)
{
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        const char *expression = json_string_value(json_array_get(expressions, i));
        const char *symbol = NULL;
        if (rtc->get_lowered_name(program, expression, &symbol) == 0)
            json_object_set_new(names, expression, json_string(symbol));
    }
    return names;
}

static bool build(const struct rtc *rtc, void *program, const json_t *order)
{
    const json_t *names = json_object_get(order, "names");
    for (size_t i = 0; i < json_array_size(names); i++)
        rtc->add_name_expression(program, json_string_value(json_array_get(names, i)));
    json_auto_t *options = json_copy(json_object_get(order, "options"));
    if (rtc->extra_option)
        json_array_append_new(options, json_string(rtc->extra_option));
    AUTO_FREE const char **arguments = must(json_array_lend_strings(options));
    return rtc->compile_program(program, (int)json_array_size(options), arguments) == 0;
}

static int create(const struct rtc *rtc, void **program, const json_t *order)
{
    const json_t *headers = json_object_get(order, "headers");
    size_t count = json_array_size(headers);
    AUTO_FREE const char **names = must_resize(NULL, count, sizeof *names);
    AUTO_FREE const char **texts = must_resize(NULL, count, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        json_unpack(json_array_get(headers, i), "[s, s]", &names[i], &texts[i]);
    return rtc->create_program(program, json_get_string(order, "source"),
                               json_get_string(order, "name"), (int)count, texts, names);
}

bool rtc_compile(const struct rtc *rtc, const struct rtc_output *output, const json_t *order,
                 struct answer *answer, struct kiln_error *error)
{
    void *program = NULL;
    int status = create(rtc, &program, order);
    if (status != 0)
        return error_set(error, KILN_NO_TOOLCHAIN, "%s cannot create a program (error %d)",
                         rtc->title, status);
    bool compiled = build(rtc, program, order);
    size_t log_size = 0;
    AUTO_FREE char *log = fetch(&rtc->log, program, &log_size);
    answer_set_log(answer, log);
    json_object_set_new(answer->fields, "compiled", json_boolean(compiled));
    if (compiled) {
        json_object_set_new(answer->fields, "names",
                            lowered_names(rtc, program, json_object_get(order, "names")));
        answer->data = fetch(output, program, &answer->size);
    }
    rtc->destroy_program(&program);
    return true;
}
