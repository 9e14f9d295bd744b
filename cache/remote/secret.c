#include "cache/remote/secret.h"

#include "client/base/base.h"

#include "client/base/variable.h"
#include <ctype.h>

enum { MAX_SECRET_BYTES = 64 << 10 };

/* An editor's byte order mark or pool end must not make two machines' secrets differ. */
static char *trimmed(const char *text)
{
    const char *start = text_skip_bom(text);
    while (isspace((unsigned char)*start))
        start++;
    size_t length = strlen(start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    return must_copy_bytes(start, length);
}

char *secret_trim_variable(const char *name)
{
    return variable_get(name) ? trimmed(variable_get(name)) : NULL;
}

static char *read_file(const char *variable, struct kiln_error *error)
{
    size_t size = 0;
    AUTO_FREE char *text = file_read(variable_get(variable), MAX_SECRET_BYTES, &size, error);
    if (text && strlen(text) == size)
        return trimmed(text);
    if (text)
        error_set(error, KILN_BAD_SPEC, "expected a text file in UTF-8");
    error_prefix(error, "%s", variable);
    return NULL;
}

bool secret_read(const char *name, char **value, struct kiln_error *error)
{
    AUTO_FREE char *file_variable = must_format("%s_FILE", name);
    bool in_file = variable_get(file_variable) != NULL;
    if (!in_file && !variable_get(name))
        return true;
    if (in_file && variable_get(name))
        return error_set(error, KILN_BAD_SPEC, "set %s or %s, not both", name, file_variable);
    free(*value);
    *value = in_file ? read_file(file_variable, error) : secret_trim_variable(name);
    if (!*value)
        return false;
    return (**value && !strpbrk(*value, "\r\n")) ||
           error_set(error, KILN_BAD_SPEC, "%s: expected one pool of text",
                     in_file ? file_variable : name);
}
