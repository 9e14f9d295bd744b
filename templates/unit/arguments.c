#include "templates/unit/arguments.h"

#include "client/base/base.h"

enum { MAX_INCLUDE_DIRS = 256 };

static bool check_macro_name(const char *name, struct kiln_error *error)
{
    size_t length = strcspn(name, "(");
    AUTO_FREE char *identifier = must_copy_bytes(name, length);
    bool well_formed =
        name[length] == '\0' || (text_ends_with(name, ")") && !strpbrk(name, "\r\n"));
    return (well_formed && text_is_identifier(identifier)) ||
           error_set(error, KILN_BAD_SPEC, "'%s' is not a macro's name", name);
}

/* As people write it, so that 1e-5 and "1e-5" are the same macro. */
static char *shortest_literal(double number)
{
    char text[32] = "";
    for (int digits = 1; digits <= 17 && (digits == 1 || strtod(text, NULL) != number); digits++)
        snprintf(text, sizeof text, "%.*g", digits, number);
    if (strstr(text, "e+") && number > -1e15 && number < 1e15)
        snprintf(text, sizeof text, "%.1f", number);
    AUTO_FREE char *trimmed = must(text_replace(text, "e-0", "e-"));
    return must_format("%s%s", trimmed, strpbrk(trimmed, ".e") ? "" : ".0");
}

static char *macro_text(const json_t *value)
{
    if (json_is_string(value))
        return must_copy(json_string_value(value));
    if (json_is_real(value))
        return shortest_literal(json_real_value(value));
    if (json_is_integer(value))
        return must_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return json_is_boolean(value) ? must_copy(json_is_true(value) ? "1" : "0") : NULL;
}

bool argument_add_define(struct unit *unit, const char *name, const json_t *value,
                         struct kiln_error *error)
{
    if (!check_macro_name(name, error))
        return false;
    AUTO_FREE char *text = macro_text(value);
    if (!text)
        return error_set(error, KILN_BAD_SPEC, "'%s' must be a string, a number or a boolean",
                         name);
    if (strpbrk(text, "\r\n") || text_ends_with(text, "\\"))
        return error_set(error, KILN_BAD_SPEC, "the value of '%s' must be one line", name);
    map_set(&unit->defines, name, text);
    return true;
}

bool argument_add_undefine(struct unit *unit, const char *name, struct kiln_error *error)
{
    if (!check_macro_name(name, error))
        return false;
    map_set(&unit->defines, name, NULL);
    return true;
}

char *argument_resolve_path(const char *folder, const char *path, struct kiln_error *error)
{
    if (!*path || (!folder && path[0] != '/')) {
        error_set(error, KILN_BAD_SPEC, "the path '%s' leads nowhere; give a full one", path);
        return NULL;
    }
    char *resolved = must(path_resolve(folder, path));
    json_auto_t *as_text = json_string(resolved);
    if (as_text)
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
    /* As in any compiler, these keep their place: the C++ library's wrappers must come first. */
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
    /* Kept sorted and distinct, so that the order in a spec makes no other key. */
    size_t place = 0;
    int order = 1;
    for (; place < unit->names.count; place++) {
        order = strcmp(expression, unit->names.items[place]);
        if (order <= 0)
            break;
    }
    if (order != 0)
        strings_insert(&unit->names, place, expression);
    return true;
}
