#include "client/base/variable.h"

#include "client/base/error.h"
#include "client/base/text.h"

#include <stdlib.h>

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
