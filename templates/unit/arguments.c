#include "templates/unit/arguments.h"

enum { MAX_INCLUDE_DIRS = 256 };

bool argument_add_define(struct unit *unit, const char *name, const char *value,
                         struct kiln_error *error)
{
    size_t length = strcspn(name, "(");
    AUTO_FREE char *identifier = must_copy_bytes(name, length);
    bool ends_well = name[length] == '\0' || (text_ends_with(name, ")") && !strpbrk(name, "\r\n"));
    if (!ends_well || !text_is_identifier(identifier))
        return error_set(error, KILN_BAD_SPEC, "'%s' is not a macro's name", name);
    if (value && (strpbrk(value, "\r\n") || text_ends_with(value, "\\")))
        return error_set(error, KILN_BAD_SPEC, "the value of '%s' must be one line", name);
    map_set(&unit->defines, name, value);
    return true;
}

char *argument_resolve_path(const char *folder, const char *path, struct kiln_error *error)
{
    if (!*path || (!folder && path[0] != '/')) {
        error_set(error, KILN_BAD_SPEC, "the path '%s' leads nowhere; give a full one", path);
        return NULL;
    }
    char *resolved = must(path_resolve(folder, path));
    json_auto_t *as_utf8 = json_string(resolved);
    if (as_utf8)
        return resolved;
    error_set(error, KILN_BAD_SPEC, "the path %s is not UTF-8; rename it", resolved);
    free(resolved);
    return NULL;
}

bool argument_add_include(struct unit *unit, const char *folder, const char *path,
                          struct kiln_error *error)
{
    AUTO_FREE char *resolved = argument_resolve_path(folder, path, error);
    if (!resolved)
        return false;
    for (size_t end = strlen(resolved); end > 1 && resolved[end - 1] == '/'; end--)
        resolved[end - 1] = '\0';
    /* As in any compiler, system folders stay behind the C++ library, which wraps their headers. */
    bool is_system =
        text_equals(resolved, "/usr/include") || text_equals(resolved, "/usr/local/include");
    if (!is_system)
        strings_add_unique(&unit->include_dirs, resolved);
    return unit->include_dirs.count <= MAX_INCLUDE_DIRS ||
           error_set(error, KILN_TOO_LARGE, "a spec has %d include folders at most",
                     MAX_INCLUDE_DIRS);
}

bool argument_add_name(struct unit *unit, const char *expression, struct kiln_error *error)
{
    if (expression[strspn(expression, " &()")] == '\0' || strpbrk(expression, "\"\r\n"))
        return error_set(error, KILN_BAD_SPEC, "'%s' is no name expression, such as 'fill<float>'",
                         expression);
    /* The names stay sorted and distinct, so that their order in a spec does not change the key. */
    size_t place = 0;
    while (place < unit->names.count && strcmp(unit->names.items[place], expression) < 0)
        place++;
    if (!text_equals(strings_get(&unit->names, place), expression))
        strings_insert(&unit->names, place, expression);
    return true;
}
