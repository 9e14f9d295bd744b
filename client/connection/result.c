/* The results of kiln.h. A result is a copy of one reply, whose JSON is parsed only on demand. */
#include "client/connection/client.h"

#include <stdalign.h>

struct kiln_result {
    enum kiln_status status;
    json_t *fields;
    size_t code_size;
    alignas(max_align_t) char bytes[]; /* The code, then the JSON and a NUL. */
};

struct kiln_result *result_new(const struct wire_frame *reply)
{
    struct kiln_result *result = malloc(sizeof *result + reply->data_size + reply->json_size + 1);
    if (!result)
        return NULL;
    result->status = reply->status;
    result->fields = NULL;
    result->code_size = reply->data_size;
    memcpy(result->bytes, reply->data, reply->data_size);
    memcpy(result->bytes + reply->data_size, reply->json, reply->json_size);
    result->bytes[reply->data_size + reply->json_size] = '\0';
    return result;
}

json_t *result_fields(struct kiln_result *result)
{
    if (!result->fields)
        result->fields = json_loads(kiln_result_json(result), 0, NULL);
    return result->fields;
}

enum kiln_status kiln_result_status(const struct kiln_result *result)
{
    return result->status;
}

const void *kiln_result_code(const struct kiln_result *result, size_t *size)
{
    if (size)
        *size = result->code_size;
    return result->code_size > 0 ? result->bytes : NULL;
}

bool kiln_result_reason(struct kiln_result *result, struct kiln_error *reason)
{
    if (result->status == KILN_OK)
        return false;
    error_from_json(reason, json_object_get(result_fields(result), "reason"));
    return true;
}

const char *kiln_result_symbol(struct kiln_result *result, const char *name)
{
    json_t *fields = result_fields(result);
    const char *lowered = json_get_string(json_object_get(fields, "names"), name);
    if (lowered)
        return lowered;
    size_t index = 0;
    json_t *kernel = NULL;
    json_array_foreach (json_object_get(fields, "kernels"), index, kernel) {
        const char *symbol = json_get_string(kernel, "symbol");
        if (text_equals(json_get_string(kernel, "name"), name) || text_equals(symbol, name))
            return symbol;
    }
    return NULL;
}

const char *kiln_result_field(struct kiln_result *result, const char *name)
{
    return json_get_string(result_fields(result), name);
}

const char *kiln_result_json(const struct kiln_result *result)
{
    return result->bytes + result->code_size;
}

void kiln_result_free(struct kiln_result *result)
{
    if (result)
        json_decref(result->fields);
    free(result);
}
