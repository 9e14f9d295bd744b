#include "templates/spec/source.h"

#include "client/base/base.h"
#include "templates/options/options.h"
#include "templates/unit/arguments.h"

#include <limits.h>

enum {
    MAX_RUNGS = 8,
    MAX_ITEMS = 10000 /* Some are compared with one another. */
};

/* The name of a file in memory becomes a path, and must stay inside the folder made for it. */
static bool check_relative_name(const char *name, struct kiln_error *error)
{
    AUTO_FREE char *framed = must_format("/%s/", name);
    if (strstr(framed, "/../") || name[0] == '/')
        return error_set(error, KILN_FORBIDDEN, "the name '%s' must be relative, without '..'",
                         name);
    if (strstr(framed, "//") || text_ends_with(framed, "/./") || strlen(name) > NAME_MAX)
        return error_set(error, KILN_BAD_SPEC, "'%s' is not a usable file name", name);
    return true;
}

static bool check_main_name(const char *name, struct kiln_error *error)
{
    json_auto_t *as_text = json_string(name);
    return (as_text && !strpbrk(name, "\"\r\n") && !text_ends_with(name, "\\")) ||
           error_set(error, KILN_BAD_SPEC, "the file name '%s' cannot be #included; rename it",
                     name);
}

static struct unit *unit_from_file(const char *file, const struct target *target,
                                   const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *path = argument_resolve_path(folder, file, error);
    if (!path || !check_main_name(path_name(path), error))
        return NULL;
    if (!file_is_regular(path)) {
        error_set(error, KILN_BAD_SPEC, "there is no source file at %s", path);
        return NULL;
    }
    struct unit *unit = unit_new(target, path_name(path), "source");
    unit->folder = must(path_parent(path));
    return unit;
}

static struct unit *create_unit(const json_t *spec, const struct target *target, const char *folder,
                                struct kiln_error *error)
{
    const char *file = NULL;
    const char *source = NULL;
    const char *name = NULL;
    if (!fields_string(spec, "file", &file, error) ||
        !fields_string(spec, "source", &source, error) ||
        !fields_string(spec, "name", &name, error))
        return NULL;
    if (!file == !source || (file && name)) {
        error_set(error, KILN_BAD_SPEC,
                  "give one of 'template', 'file' and 'source'; only the last takes a 'name'");
        return NULL;
    }
    if (file)
        return unit_from_file(file, target, folder, error);
    name = name ? name : "source.hip";
    if (!check_relative_name(name, error) || !check_main_name(name, error))
        return NULL;
    struct unit *unit = unit_new(target, name, "source");
    unit_add_file(unit, name, source, strlen(source));
    return unit;
}

static bool add_header(struct unit *unit, const char *name, const json_t *text,
                       struct kiln_error *error)
{
    if (!json_is_string(text))
        return error_set(error, KILN_BAD_SPEC, "'%s' must be a string: the header's text", name);
    if (!check_relative_name(name, error))
        return false;
    for (size_t i = 0; i < unit->file_count; i++) {
        const char *other = unit->files[i].name;
        if (path_below(other, name) || path_below(name, other))
            return error_set(error, KILN_BAD_SPEC, "'%s' clashes with '%s'", name, other);
    }
    unit_add_file(unit, name, json_string_value(text), json_string_length(text));
    return true;
}

static bool read_members(struct unit *unit, const json_t *spec, const char *field,
                         bool (*add)(struct unit *, const char *, const json_t *,
                                     struct kiln_error *),
                         struct kiln_error *error)
{
    json_t *members = NULL;
    if (!fields_object(spec, field, &members, error))
        return false;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (members, name, value) {
        if (!add(unit, name, value, error))
            return error_prefix(error, "%s", field);
    }
    return true;
}

static bool read_lists(struct unit *unit, const json_t *spec, const char *folder,
                       struct kiln_error *error)
{
    json_t *dirs = NULL;
    json_t *names = NULL;
    if (!fields_strings(spec, "include_dirs", &dirs, error) ||
        !fields_strings(spec, "names", &names, error))
        return false;
    for (size_t i = 0; i < json_array_size(dirs); i++) {
        if (!argument_add_include(unit, folder, json_string_value(json_array_get(dirs, i)), error))
            return false;
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!argument_add_name(unit, json_string_value(json_array_get(names, i)), error))
            return false;
    }
    return true;
}

static bool read_dialect(struct unit *unit, const json_t *spec, struct kiln_error *error)
{
    const char *name = dialect_names[DIALECT_AUTO];
    size_t dialect = 0;
    int64_t cuda_arch = 0;
    if (!fields_string(spec, "dialect", &name, error) ||
        !fields_integer(spec, "cuda_arch", 100, 9990, &cuda_arch, error) ||
        !fields_choose("dialect", name, dialect_names, &dialect, error))
        return false;
    unit->dialect = (enum dialect)dialect;
    unit->cuda_arch = (int)cuda_arch;
    return true;
}

static bool add_rung(const json_t *spec, const struct target *target,
                     const struct spec_scope *scope, struct ladder *ladder,
                     struct kiln_error *error)
{
    if (json_object_get(spec, "file") && !spec_scope_allows_paths(scope, error))
        return false;
    json_t *options = NULL;
    struct unit *unit = create_unit(spec, target, scope->folder, error);
    if (!unit)
        return false;
    ladder_add(ladder, unit);
    return read_dialect(unit, spec, error) &&
           read_members(unit, spec, "defines", argument_add_define, error) &&
           read_members(unit, spec, "headers", add_header, error) &&
           read_lists(unit, spec, scope->folder, error) &&
           fields_strings(spec, "options", &options, error) &&
           options_apply(unit, options, scope, ladder, error);
}

static bool check_counts(const json_t *spec, struct kiln_error *error)
{
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)spec, field, value) {
        if (json_array_size(value) + json_object_size(value) > MAX_ITEMS)
            return error_set(error, KILN_TOO_LARGE, "'%s' has %d items at most", field, MAX_ITEMS);
    }
    return true;
}

/* A fallback is built as its parent is, but for what it says itself. */
static json_t *inherit(const json_t *parent, const json_t *fallback)
{
    static const char *const own[] = {"file", "source", "name", "fallback"};
    json_t *merged = json_copy((json_t *)parent);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        json_object_del(merged, own[i]);
    json_object_update(merged, (json_t *)fallback);
    return merged;
}

bool source_build_ladder(const json_t *spec, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error)
{
    static const char *const fallback_fields[] = {SOURCE_FIELDS, "fallback", NULL};
    if (target->arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_BAD_SPEC, "only a template's reference can run on cpu");
    if (ladder->count == MAX_RUNGS)
        return error_set(error, KILN_TOO_LARGE, "a spec has %d rungs at most", MAX_RUNGS);
    if (!check_counts(spec, error) || !add_rung(spec, target, scope, ladder, error))
        return false;

    const json_t *fallback = json_object_get(spec, "fallback");
    if (ladder->count > 1) {
        struct unit *unit = ladder->rungs[ladder->count - 1].unit;
        free(unit->variant);
        unit->variant = must_copy(json_is_object(fallback) ? "fallback" : "reference");
    }
    if (!json_is_object(fallback))
        return true;
    json_auto_t *merged = inherit(spec, fallback);
    return (fields_check(fallback, fallback_fields, error) &&
            source_build_ladder(merged, target, scope, ladder, error)) ||
           error_prefix(error, "fallback");
}
