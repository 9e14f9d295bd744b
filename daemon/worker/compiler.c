#include "daemon/worker/compiler.h"

#include "client/base/base.h"
#include "daemon/worker/protocol.h"

void answer_set_log(struct answer *answer, char *log)
{
    /* The end is kept with the start, since an error may follow any number of warnings. */
    size_t length = strlen(log);
    if (length > WORKER_MAX_LOG_BYTES) {
        static const char gap[] = "\n[...]\n";
        const size_t half = WORKER_MAX_LOG_BYTES / 2;
        memcpy(log + half - strlen(gap), gap, sizeof gap);
        memmove(log + half, log + length - half, half + 1);
    }
    json_object_set_new(answer->fields, "log", text_to_json(log));
}

void answer_add_log(struct answer *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = must(text_vformat(format, arguments));
    va_end(arguments);
    AUTO_FREE char *log = must_format("%s\n%s", json_get_string(answer->fields, "log"), line);
    answer_set_log(answer, log);
}

void answer_add_error(struct answer *answer, const char *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = must(text_vformat(format, arguments));
    va_end(arguments);
    answer_add_log(answer, "%serror: %s", place, message);
    json_object_set_new(answer->fields, "compiled", json_false());
}

const json_t *answer_find_kernel(const struct answer *answer, const char *symbol)
{
    const json_t *kernels = json_object_get(answer->fields, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        if (text_equals(json_get_string(json_array_get(kernels, i), "symbol"), symbol))
            return json_array_get(kernels, i);
    }
    return NULL;
}

const char *answer_name_function(const struct answer *answer, const char *symbol)
{
    const json_t *kernel = answer_find_kernel(answer, symbol);
    return kernel ? json_get_string(kernel, "name") : symbol;
}

/* Where the bracket that closes at `end` was opened. */
static size_t matching_open(const char *text, size_t end, char opening)
{
    const char closing = text[end];
    int depth = 0;
    for (size_t i = end; i > 0; i--) {
        depth += (text[i] == closing) - (text[i] == opening);
        if (depth == 0)
            return i;
    }
    return end;
}

void kernel_set_names(json_t *kernel, const char *symbol, const char *demangled)
{
    AUTO_FREE char *name = must(text_replace(demangled, "(anonymous namespace)::", ""));
    char *last = strrchr(name, ')');
    if (last)
        name[matching_open(name, (size_t)(last - name), '(')] = '\0';
    /* Only a template's name starts with its return type. */
    const char *bare = text_after(name, "void ");
    json_object_set_new(kernel, "name", text_to_json(bare ? bare : name));
    json_object_set_new(kernel, "symbol", text_to_json(symbol));
}
