#include "client/launch/plan/entries.h"

#include "client/base/base.h"

static bool check_count(const char *field, size_t count, size_t max, struct kiln_error *error)
{
    return count <= max ||
           error_set(error, KILN_BAD_SPEC, "'%s' may have at most %zu entries", field, max);
}

bool entries_of_object(const json_t *parent, const char *field, size_t max, entry_reader *read,
                       void *context, struct kiln_error *error)
{
    json_t *object = NULL;
    if (!fields_object(parent, field, &object, error) ||
        !check_count(field, json_object_size(object), max, error))
        return false;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach (object, name, entry) {
        if (!read(context, name, entry, error))
            return error_prefix(error, "%s.%s", field, name);
    }
    return true;
}

bool entries_of_array(const json_t *parent, const char *field, size_t max, entry_reader *read,
                      void *context, struct kiln_error *error)
{
    json_t *array = NULL;
    if (!fields_array(parent, field, &array, error) ||
        !check_count(field, json_array_size(array), max, error))
        return false;
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!read(context, NULL, json_array_get(array, i), error))
            return error_prefix(error, "%s[%zu]", field, i);
    }
    return true;
}

bool entries_require(const json_t *object, const char *field, struct kiln_error *error)
{
    const json_t *value = json_object_get(object, field);
    return (value && !json_is_null(value)) ||
           error_set(error, KILN_BAD_SPEC, "'%s' is missing", field);
}
