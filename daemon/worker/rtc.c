#include "daemon/worker/rtc.h"

#include "client/base/base.h"
#include "daemon/worker/names.h"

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

static bool build(const struct rtc *rtc, void *program, const json_t *order, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        rtc->add_name_expression(program, json_string_value(json_array_get(names, i)));
    json_auto_t *options = json_copy(json_object_get(order, "options"));
    if (rtc->extra_option)
        json_array_append_new(options, json_string(rtc->extra_option));
    AUTO_FREE const char **arguments = must(json_array_lend_strings(options));
    return rtc->compile_program(program, (int)json_array_size(options), arguments) == 0;
}

static int create(const struct rtc *rtc, void **program, const json_t *order, const char *source)
{
    const json_t *headers = json_object_get(order, "header_names");
    size_t count = json_array_size(headers);
    AUTO_FREE const char **names = must_resize(NULL, count, sizeof *names);
    AUTO_FREE const char **texts = must_resize(NULL, count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        names[i] = json_string_value(json_array_get(headers, i));
        texts[i] = json_string_value(json_array_get(json_object_get(order, "header_texts"), i));
    }
    return rtc->create_program(program, source, json_get_string(order, "name"), (int)count, texts,
                               names);
}

/* Only a verbatim order has headers for the compiler itself to write out. */
static bool is_verbatim(const json_t *order)
{
    return json_get_boolean(order, "plain");
}

static void drop_output(struct answer *answer)
{
    free(answer->data);
    answer->data = NULL;
    answer->size = 0;
}

/* Fails the compile at the first expression that has no symbol. */
static void check_names(struct answer *answer, const json_t *expressions)
{
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        const char *expression = json_string_value(json_array_get(expressions, i));
        if (json_object_get(json_object_get(answer->fields, "names"), expression))
            continue;
        answer_add_error(answer, "",
                         "the name expression '%s' gives no symbol; name a kernel, or a whole "
                         "__device__ or __constant__ variable",
                         expression);
        drop_output(answer);
        return;
    }
}

static void fetch_log(const struct rtc *rtc, void *program, const json_t *own_names,
                      struct answer *answer)
{
    size_t size = 0;
    AUTO_FREE char *log = fetch(&rtc->log, program, &size);
    AUTO_FREE char *explained = own_names ? names_explain_errors(log, own_names) : NULL;
    answer_set_log(answer, explained ? explained : log);
}

/* The PTX of an earlier try is replaced. */
static void fetch_ptx(const struct rtc *rtc, void *program, char **ptx)
{
    size_t size = 0;
    free(*ptx);
    *ptx = fetch(&rtc->ptx, program, &size);
}

/* The expressions that names.h takes care of in the compiler's place, or NULL. */
static const json_t *own_names_of(const struct rtc *rtc, const json_t *order)
{
    return rtc->lowers_any_name || is_verbatim(order) ? NULL : json_object_get(order, "names");
}

static bool compile_source(const struct rtc *rtc, const struct rtc_output *output,
                           const json_t *order, const char *source, struct answer *answer,
                           char **ptx, struct kiln_error *error)
{
    const json_t *own_names = own_names_of(rtc, order);
    const json_t *names = own_names ? NULL : json_object_get(order, "names");
    void *program = NULL;
    int status = create(rtc, &program, order, source);
    if (status != 0)
        return error_set(error, KILN_NO_TOOLCHAIN, "%s cannot create a program (error %d)",
                         rtc->title, status);
    bool compiled = build(rtc, program, order, names);
    fetch_log(rtc, program, own_names, answer);
    json_object_set_new(answer->fields, "compiled", json_boolean(compiled));
    if (compiled) {
        answer->data = fetch(output, program, &answer->size);
        json_object_set_new(answer->fields, "names",
                            own_names ? names_find_symbols(answer->data, answer->size, own_names)
                                      : lowered_names(rtc, program, names));
        if (ptx)
            fetch_ptx(rtc, program, ptx);
    }
    rtc->destroy_program(&program);
    return true;
}

bool rtc_compile_with_ptx(const struct rtc *rtc, const struct rtc_output *output,
                          const json_t *order, struct answer *answer, char **ptx,
                          struct kiln_error *error)
{
    const json_t *own_names = own_names_of(rtc, order);
    AUTO_FREE char *source = names_append_pointers(json_get_string(order, "source"), own_names);
    if (!compile_source(rtc, output, order, source, answer, ptx, error))
        return false;
    AUTO_FREE char *exporting = names_append_exports(source, answer->data, answer->size, own_names);
    if (exporting) {
        drop_output(answer);
        if (!compile_source(rtc, output, order, exporting, answer, ptx, error))
            return false;
    }
    if (answer->data && !is_verbatim(order))
        check_names(answer, json_object_get(order, "names"));
    return true;
}

bool rtc_compile(const struct rtc *rtc, const struct rtc_output *output, const json_t *order,
                 struct answer *answer, struct kiln_error *error)
{
    return rtc_compile_with_ptx(rtc, output, order, answer, NULL, error);
}
