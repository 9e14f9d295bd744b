#include "client/base/base.h"

json_t *fields_parse(const char *text, size_t size, struct kiln_error *error)
{
    size_t mark = size >= strlen(TEXT_BOM) ? (size_t)(text_skip_bom(text) - text) : 0;
    json_error_t problem;
    json_t *value = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &problem);
    if (!value)
        error_set(error, KILN_BAD_SPEC, "invalid JSON at line %d, column %d: %s", problem.line,
                  problem.column, problem.text);
    return value;
}

json_t *fields_read(const char *path, struct kiln_error *error)
{
    size_t size = 0;
    AUTO_FREE char *text = file_read(path, FIELDS_MAX_FILE_BYTES, &size, error);
    if (!text) {
        if (error && error->kind == KILN_IO_ERROR)
            error->kind = KILN_BAD_SPEC;
        return NULL;
    }
    json_t *value = fields_parse(text, size, error);
    if (!value)
        error_prefix(error, "%s", path);
    return value;
}

bool fields_unknown(const char *what, const char *word, const char *const *known,
                    struct kiln_error *error)
{
    const char *nearest = text_nearest(word, known);
    if (nearest)
        return error_set(error, KILN_BAD_SPEC, "unknown %s '%s'; did you mean '%s'?", what, word,
                         nearest);
    error_set(error, KILN_BAD_SPEC, "unknown %s '%s'; %s", what, word,
              *known ? "expected one of " : "none is expected");
    for (; error && *known; known++)
        error_set(error, KILN_BAD_SPEC, "%s%s%s", error->message, *known, known[1] ? ", " : "");
    return false;
}

bool fields_choose(const char *what, const char *word, const char *const *known, size_t *index,
                   struct kiln_error *error)
{
    for (*index = 0; known[*index]; ++*index) {
        if (text_equals(known[*index], word))
            return true;
    }
    return fields_unknown(what, word, known, error);
}

bool fields_check(const json_t *object, const char *const *known, struct kiln_error *error)
{
    if (!json_is_object(object))
        return error_set(error, KILN_BAD_SPEC, "expected an object: {...}");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)object, name, value) {
        size_t index = 0;
        if (!fields_choose("field", name, known, &index, error))
            return false;
    }
    return true;
}

/* Returns NULL for a field that is absent or null. */
static json_t *given(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static bool wrong_type(const char *name, const char *expected, struct kiln_error *error)
{
    return error_set(error, KILN_BAD_SPEC, "'%s' must be %s", name, expected);
}

bool fields_string(const json_t *object, const char *name, const char **value,
                   struct kiln_error *error)
{
    json_t *field = given(object, name);
    if (json_is_string(field))
        *value = json_string_value(field);
    return !field || json_is_string(field) || wrong_type(name, "a string", error);
}

bool fields_as_integer(const json_t *value, int64_t *integer)
{
    if (json_is_string(value))
        return text_to_integer(json_string_value(value), integer);
    if (json_is_integer(value)) {
        *integer = json_integer_value(value);
        return true;
    }
    double real = json_real_value(value);
    if (!json_is_real(value) || real < -0x1p53 || real > 0x1p53)
        return false;
    *integer = (int64_t)real;
    return (double)*integer == real;
}

bool fields_integer(const json_t *object, const char *name, int64_t min, int64_t max,
                    int64_t *value, struct kiln_error *error)
{
    json_t *field = given(object, name);
    if (!field || (fields_as_integer(field, value) && *value >= min && *value <= max))
        return true;
    return error_set(error, KILN_BAD_SPEC,
                     "'%s' must be a whole number from %" PRId64 " to %" PRId64, name, min, max);
}

bool fields_as_boolean(const json_t *value, bool *boolean)
{
    if (json_is_string(value))
        return text_to_boolean(json_string_value(value), boolean);
    *boolean = json_is_true(value) || json_integer_value(value) == 1;
    return *boolean || json_is_false(value) ||
           (json_is_integer(value) && json_integer_value(value) == 0);
}

bool fields_boolean(const json_t *object, const char *name, bool *value, struct kiln_error *error)
{
    json_t *field = given(object, name);
    return !field || fields_as_boolean(field, value) || wrong_type(name, "true or false", error);
}

bool fields_object(const json_t *object, const char *name, json_t **value, struct kiln_error *error)
{
    json_t *field = given(object, name);
    if (json_is_object(field))
        *value = field;
    return !field || json_is_object(field) || wrong_type(name, "an object: {...}", error);
}

bool fields_array(const json_t *object, const char *name, json_t **value, struct kiln_error *error)
{
    json_t *field = given(object, name);
    if (json_is_array(field))
        *value = field;
    return !field || json_is_array(field) || wrong_type(name, "a list: [...]", error);
}

bool fields_strings(const json_t *object, const char *name, struct strings *list,
                    struct kiln_error *error)
{
    json_t *array = NULL;
    bool is_list = fields_array(object, name, &array, error);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (!text)
            return error_set(error, KILN_BAD_SPEC, "'%s[%zu]' must be a string", name, i);
        strings_add(list, text);
    }
    return is_list;
}

const char *json_get_string(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

int64_t json_get_integer(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

bool json_get_boolean(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

const char **json_array_lend_strings(const json_t *array)
{
    const char **strings = calloc(json_array_size(array) + 1, sizeof *strings);
    for (size_t i = 0; strings && i < json_array_size(array); i++)
        strings[i] = json_string_value(json_array_get(array, i));
    return strings;
}

bool json_array_has_string(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (text_equals(json_string_value(json_array_get(array, i)), text))
            return true;
    }
    return false;
}

/* ---- Environment variables ---- */

const char *variable_get(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool variable_read_boolean(const char *name, bool *value, struct kiln_error *error)
{
    const char *text = variable_get(name);
    return !text || text_to_boolean(text, value) ||
           error_set(error, KILN_BAD_SPEC, "%s is '%s'; expected 1 or 0", name, text);
}

bool variable_read_bytes(const char *name, int64_t *value, struct kiln_error *error)
{
    const char *text = variable_get(name);
    uint64_t bytes = (uint64_t)*value;
    if (text && !(text_to_bytes(text, &bytes) && bytes > 0))
        return error_set(error, KILN_BAD_SPEC, "%s is '%s'; expected a size such as 10G", name,
                         text);
    *value = (int64_t)bytes;
    return true;
}

bool variable_read_integer(const char *name, const char *what, int min, int max, int64_t *value,
                           struct kiln_error *error)
{
    const char *text = variable_get(name);
    return !text || (text_to_integer(text, value) && *value >= min && *value <= max) ||
           error_set(error, KILN_BAD_SPEC, "%s is '%s'; expected %s from %d to %d", name, text,
                     what, min, max);
}
