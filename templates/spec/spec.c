#include "templates/spec/spec.h"

#include "templates/family/family.h"
#include "templates/family/template.h"
#include "templates/options/options.h"

#include <limits.h>

enum {
    DEFAULT_TIMEOUT_MS = 10 * 60 * 1000,
    LONGEST_MS = 24 * 60 * 60 * 1000,
    MAX_RUNGS = 8,
    MAX_ITEMS = 10000, /* For each list or object, since some items are compared in pairs. */
};

/* ---- A user's source ---- */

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
    return (!strpbrk(name, "\"\r\n") && !text_ends_with(name, "\\")) ||
           error_set(error, KILN_BAD_SPEC, "the file name '%s' cannot be #included; rename it",
                     name);
}

static bool add_file_rung(struct spec *spec, const char *file, const char *folder,
                          struct kiln_error *error)
{
    AUTO_FREE char *path = unit_resolve_path(folder, file, error);
    if (!path || !check_main_name(path_name(path), error))
        return false;
    if (!file_is_regular(path))
        return error_set(error, KILN_BAD_SPEC, "there is no source file at %s", path);
    struct unit *unit = unit_new(&spec->target, path_name(path), "source");
    unit->folder = must(path_parent(path));
    ladder_add(&spec->ladder, unit);
    return true;
}

/* Adds a rung whose unit has its main file and nothing else yet. */
static bool add_source_rung(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                            struct kiln_error *error)
{
    const char *file = NULL;
    const char *source = NULL;
    const char *name = NULL;
    if (json_object_get(json, "file") && !spec_scope_allows_paths(scope, error))
        return false;
    if (!fields_string(json, "file", &file, error) ||
        !fields_string(json, "source", &source, error) ||
        !fields_string(json, "name", &name, error))
        return false;
    if (!file == !source || (file && name))
        return error_set(
            error, KILN_BAD_SPEC,
            "give one of 'template', 'file' and 'source'; only the last takes a 'name'");
    if (file)
        return add_file_rung(spec, file, scope->folder, error);
    name = name ? name : "source.hip";
    if (!check_relative_name(name, error) || !check_main_name(name, error))
        return false;
    struct unit *unit = unit_new(&spec->target, name, "source");
    unit_add_file(unit, name, source, strlen(source));
    ladder_add(&spec->ladder, unit);
    return true;
}

/* Writes a number as people do, so that 1e-5 and "1e-5" are the same macro. */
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

static bool add_define(struct unit *unit, const char *name, const json_t *value,
                       struct kiln_error *error)
{
    AUTO_FREE char *text = NULL;
    if (json_is_string(value))
        text = must_copy(json_string_value(value));
    else if (json_is_real(value))
        text = shortest_literal(json_real_value(value));
    else if (json_is_integer(value))
        text = must_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_boolean(value))
        text = must_copy(json_is_true(value) ? "1" : "0");
    else
        return error_set(error, KILN_BAD_SPEC, "'%s' must be a string, a number or a boolean",
                         name);
    return unit_add_define(unit, name, text, error);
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

/* Calls `add` for each member of an object such as `defines`. */
static bool read_members(struct unit *unit, const json_t *json, const char *field,
                         bool (*add)(struct unit *, const char *, const json_t *,
                                     struct kiln_error *),
                         struct kiln_error *error)
{
    json_t *members = NULL;
    if (!fields_object(json, field, &members, error))
        return false;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (members, name, value) {
        if (!add(unit, name, value, error))
            return error_prefix(error, "%s", field);
    }
    return true;
}

static bool read_lists(struct unit *unit, const json_t *json, const char *folder,
                       struct kiln_error *error)
{
    AUTO_STRINGS dirs = {0};
    AUTO_STRINGS names = {0};
    if (!fields_strings(json, "include_dirs", &dirs, error) ||
        !fields_strings(json, "names", &names, error))
        return false;
    STRINGS_FOR_EACH (dir, &dirs) {
        if (!unit_add_include(unit, folder, dir, error))
            return false;
    }
    STRINGS_FOR_EACH (name, &names) {
        if (!unit_add_name(unit, name, error))
            return false;
    }
    return true;
}

static bool read_dialect(struct unit *unit, const json_t *json, struct kiln_error *error)
{
    const char *name = dialect_names[DIALECT_AUTO];
    size_t dialect = 0;
    int64_t cuda_arch = 0;
    if (!fields_string(json, "dialect", &name, error) ||
        !fields_integer(json, "cuda_arch", 100, 9990, &cuda_arch, error) ||
        !fields_choose("dialect", name, dialect_names, &dialect, error))
        return false;
    unit->dialect = (enum dialect)dialect;
    unit->cuda_arch = (int)cuda_arch;
    return true;
}

static bool fill_unit(struct unit *unit, const json_t *json, const struct spec_scope *scope,
                      struct ladder *ladder, struct kiln_error *error)
{
    AUTO_STRINGS options = {0};
    return read_dialect(unit, json, error) && unit_read_ptx_mode(unit, json, error) &&
           read_members(unit, json, "defines", add_define, error) &&
           read_members(unit, json, "headers", add_header, error) &&
           read_lists(unit, json, scope->folder, error) &&
           fields_strings(json, "options", &options, error) &&
           options_apply(unit, &options, scope, ladder, error);
}

static bool check_counts(const json_t *json, struct kiln_error *error)
{
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)json, field, value) {
        if (json_array_size(value) + json_object_size(value) > MAX_ITEMS)
            return error_set(error, KILN_TOO_LARGE, "'%s' has %d items at most", field, MAX_ITEMS);
    }
    return true;
}

/* A fallback takes its parent's fields, except those that name a source or that it gives itself. */
static json_t *inherit(const json_t *parent, const json_t *fallback)
{
    static const char *const own[] = {"file", "source", "name", "fallback"};
    json_t *merged = json_copy((json_t *)parent);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        json_object_del(merged, own[i]);
    json_object_update(merged, (json_t *)fallback);
    return merged;
}

/* Adds a rung for a user's source, and one for each of its fallbacks. */
static bool read_source(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                        struct kiln_error *error)
{
    static const char *const fallback_fields[] = {SOURCE_FIELDS, "ptx", "fallback", NULL};
    struct ladder *ladder = &spec->ladder;
    if (spec->target.arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_BAD_SPEC, "only a template's reference can run on cpu");
    if (ladder->count == MAX_RUNGS)
        return error_set(error, KILN_TOO_LARGE, "a spec has %d rungs at most", MAX_RUNGS);
    if (!check_counts(json, error) || !add_source_rung(spec, json, scope, error))
        return false;
    struct unit *unit = ladder->rungs[ladder->count - 1].unit;
    if (!fill_unit(unit, json, scope, ladder, error))
        return false;

    const json_t *fallback = json_object_get(json, "fallback");
    if (ladder->count > 1) {
        free(unit->variant);
        unit->variant = must_copy(json_is_object(fallback) ? "fallback" : "reference");
    }
    if (!json_is_object(fallback))
        return true;
    json_auto_t *merged = inherit(json, fallback);
    return (fields_check(fallback, fallback_fields, error) &&
            read_source(spec, merged, scope, error)) ||
           error_prefix(error, "fallback");
}

/* ---- A template ---- */

/* On a command line, a bare word is a template even where it is also a file's name. */
static void hint_at_file(const char *name, const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *path = folder ? path_resolve(folder, name) : NULL;
    if (error && text_starts_with(error->message, "unknown template") && path &&
        file_is_regular(path))
        error_set(error, KILN_BAD_SPEC, "unknown template '%s'; for the source file, write ./%s",
                  name, name);
}

/* A variant is shaped by the target's facts, so only the reference can do without them. */
static void use_probe(struct template_request *request, const struct probe *probe,
                      struct ladder *ladder)
{
    request->facts = &probe->facts;
    if (probe->failure.kind == KILN_CLASS_NONE || request->force_reference ||
        text_equals(request->variant, FAMILY_REFERENCE))
        return;
    request->force_reference = true;
    error_set(&ladder->passed_over, probe->failure.kind, "the facts of %s are not known: %s",
              probe->facts.name, probe->failure.message);
}

static bool read_template(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                          struct kiln_error *error)
{
    struct template_request request = {.search_path = &scope->template_path,
                                       .target = &spec->target};
    json_t *params = NULL;
    if (!fields_string(json, "template", &request.family, error) ||
        !fields_object(json, "params", &params, error) ||
        !fields_string(json, "variant", &request.variant, error) ||
        !fields_boolean(json, "exact", &request.exact, error))
        return false;
    if (!request.family)
        return error_set(error, KILN_BAD_SPEC, "'template' must name one; see 'kiln templates'");
    if (json_is_object(json_object_get(json, "fallback")))
        return error_set(error, KILN_BAD_SPEC,
                         "a template falls back to its own reference, so 'fallback' can only be "
                         "true or false");
    request.params = params;
    request.force_reference = strings_contain(&scope->force_reference, request.family) ||
                              strings_contain(&scope->force_reference, "all");
    if (scope->probe && scope->probe->is_done)
        use_probe(&request, scope->probe, &spec->ladder);
    if (!template_build_ladder(&request, &spec->ladder, error)) {
        hint_at_file(request.family, scope->folder, error);
        return false;
    }
    for (size_t i = 0; i < spec->ladder.count; i++) {
        if (!unit_read_ptx_mode(spec->ladder.rungs[i].unit, json, error))
            return false;
    }
    return true;
}

/* ---- The whole spec ---- */

static bool check_fields(const json_t *json, struct kiln_error *error)
{
    static const char *const all[] = {SPEC_FIELDS, NULL};
    static const char *const of_templates[] = {TEMPLATE_FIELDS, NULL};
    static const char *const of_sources[] = {SOURCE_FIELDS, NULL};
    if (!fields_check(json, all, error))
        return false;
    bool is_template = json_object_get(json, "template") != NULL;
    for (const char *const *field = is_template ? of_sources : of_templates; *field; field++) {
        if (json_object_get(json, *field))
            return error_set(error, KILN_BAD_SPEC, "'%s' %s a 'template'", *field,
                             is_template ? "does not go with" : "needs");
    }
    return true;
}

static bool read_target(struct spec *spec, const json_t *json, const struct probe *probe,
                        struct kiln_error *error)
{
    const char *arch = NULL;
    if (!fields_string(json, "arch", &arch, error))
        return false;
    if (!arch)
        return error_set(error, KILN_BAD_SPEC,
                         "no target is given; set 'arch', such as gfx942 (see 'kiln arches')");
    return target_parse(arch, &spec->target, error) &&
           (!probe || !probe->is_done ||
            target_check_features(&spec->target, &probe->facts, error));
}

/* The probe is either what the spec asks for, or the first step towards that. */
static bool add_probe_rung(struct spec *spec, const json_t *json, bool is_asked_for,
                           struct kiln_error *error)
{
    static const char *const kernel_fields[] = {TEMPLATE_FIELDS, SOURCE_FIELDS, NULL};
    for (const char *const *field = kernel_fields; is_asked_for && *field; field++) {
        if (json_object_get(json, *field))
            return error_set(error, KILN_BAD_SPEC, "'%s' does not go with 'probe'", *field);
    }
    if (spec->target.arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_BAD_SPEC, "cpu has no compiler to probe");
    ladder_add(&spec->ladder, probe_unit_new(&spec->target));
    spec->awaits_probe = !is_asked_for;
    /* Without its probe a template could serve only its reference, which it would wait for too. */
    if (json_object_get(json, "template"))
        spec->wait_ms = -1;
    return true;
}

static bool build_ladder(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                         struct kiln_error *error)
{
    for (const struct spec_form *const *form = scope->forms; form && *form; form++) {
        bool is_chosen = json_is_object(json_object_get(json, (*form)->field));
        if (!is_chosen && !fields_boolean(json, (*form)->field, &is_chosen, error))
            return false;
        if (is_chosen) {
            spec->form = *form;
            return spec->form->build_ladder(json, &spec->target, scope, &spec->ladder, error);
        }
    }
    bool wants_probe = false;
    if (!fields_boolean(json, "probe", &wants_probe, error))
        return false;
    if (wants_probe || (spec->target.arch->is_unlisted && !(scope->probe && scope->probe->is_done)))
        return add_probe_rung(spec, json, wants_probe, error);
    if (json_object_get(json, "template"))
        return read_template(spec, json, scope, error);
    return read_source(spec, json, scope, error);
}

static bool read_ladder(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                        struct kiln_error *error)
{
    bool falls_back = true;
    int64_t version = 0;
    if (!json_is_object(json_object_get(json, "fallback")) &&
        !fields_boolean(json, "fallback", &falls_back, NULL))
        return error_set(error, KILN_BAD_SPEC,
                         "'fallback' must be false, or a source such as {\"file\": \"plain.cu\"}");
    if (!fields_integer(json, "code_object_version", 4, 99, &version, error))
        return false;
    bool built = build_ladder(spec, json, scope, error);
    if (!falls_back)
        ladder_truncate(&spec->ladder, 1);
    for (size_t i = 0; i < spec->ladder.count; i++) {
        spec->ladder.rungs[i].unit->code_object_version = (int)version;
        spec->ladder.rungs[i].unit->form = spec->form;
    }
    return built;
}

bool spec_read(struct spec *spec, const json_t *json, const struct spec_scope *scope,
               struct kiln_error *error)
{
    *spec = (struct spec){.timeout_ms = DEFAULT_TIMEOUT_MS, .wait_ms = -1};
    return check_fields(json, error) && read_target(spec, json, scope->probe, error) &&
           fields_strings(json, "kernels", &spec->kernels, error) &&
           fields_integer(json, "timeout_ms", 1, LONGEST_MS, &spec->timeout_ms, error) &&
           fields_integer(json, "wait_ms", 0, LONGEST_MS, &spec->wait_ms, error) &&
           fields_boolean(json, "background", &spec->background, error) &&
           fields_boolean(json, "cached_only", &spec->cached_only, error) &&
           read_ladder(spec, json, scope, error);
}

void spec_clear(struct spec *spec)
{
    ladder_clear(&spec->ladder);
    strings_clear(&spec->kernels);
}
