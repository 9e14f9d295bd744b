/* Reads a verbatim spec into a unit. */
#include "daemon/backend/verbatim/verbatim.h"

#include "daemon/backend/verbatim/device_libraries.h"

/* hipRTC writes a file under each name, so a name must not lead out of its folder. */
static bool check_file(const char *name, const json_t *text, struct kiln_error *error)
{
    AUTO_FREE char *framed = must_format("/%s/", name);
    if (strstr(framed, "/../"))
        return error_set(error, KILN_FORBIDDEN, "the name '%s' must be without '..'", name);
    return (*name && json_string_length(text) > 0) ||
           error_set(error, KILN_BAD_SPEC, "'%s' needs a name and a text, and neither may be empty",
                     name);
}

static bool add_header(struct unit *unit, const json_t *pair, struct kiln_error *error)
{
    const char *name = json_string_value(json_array_get(pair, 0));
    const json_t *text = json_array_get(pair, 1);
    if (!name || json_array_size(pair) != 2)
        return error_set(error, KILN_BAD_SPEC, "each of 'headers' must be a pair: [NAME, TEXT]");
    AUTO_FREE char *numbered = must_format("%zu:%s", unit->file_count, name);
    if (name[0] == '/' || text_equals(numbered, unit->name))
        return error_set(error, KILN_FORBIDDEN, "a header cannot be named '%s'", name);
    if (!check_file(name, text, error))
        return false;
    unit_add_file(unit, numbered, json_string_value(text), json_string_length(text));
    return true;
}

static bool add_files(struct unit *unit, const json_t *spec, struct kiln_error *error)
{
    const json_t *source = json_object_get(spec, "source");
    json_t *headers = NULL;
    if (!check_file(unit->name, source, error) || !fields_array(spec, "headers", &headers, error))
        return false;
    unit_add_file(unit, unit->name, json_string_value(source), json_string_length(source));
    for (size_t i = 0; i < json_array_size(headers); i++) {
        if (!add_header(unit, json_array_get(headers, i), error))
            return false;
    }
    return true;
}

static bool add_lists(struct unit *unit, const json_t *spec, struct kiln_error *error)
{
    AUTO_STRINGS words = {0};
    /* The names keep their order, which decides the order of the kernels in the object. */
    if (!fields_strings(spec, "options", &words, error) ||
        !fields_strings(spec, "names", &unit->names, error))
        return false;
    AUTO_STRINGS kept = {0};
    const char *libraries = NULL; /* clang takes the last such folder. */
    for (size_t i = 0; i < words.count;) {
        struct verbatim_option option;
        if (!verbatim_option_take(&words, &i, &option, error))
            return false;
        if (text_starts_with(option.flag, DEVICE_LIBRARIES_OPTION))
            libraries = text_after(option.flag, DEVICE_LIBRARIES_OPTION);
        else
            STRINGS_ADD(&kept, option.flag, option.value);
    }
    if (libraries && !device_libraries_add(unit, libraries, error))
        return false;
    strings_add_all(&unit->options, &kept);
    return true;
}

static bool check_spec(const json_t *spec, const struct target *target, struct kiln_error *error)
{
    static const char *const foreign[] = {"template", "file",      "defines", "include_dirs",
                                          "dialect",  "cuda_arch", "ptx"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (json_object_get(spec, foreign[i]))
            return error_set(error, KILN_BAD_SPEC, "'%s' does not go with 'verbatim'", foreign[i]);
    }
    /* The options choose the version of a new object, so the field can only narrow a search. */
    if (json_object_get(spec, "code_object_version") && !json_get_boolean(spec, "cached_only"))
        return error_set(error, KILN_BAD_SPEC, "'code_object_version' does not go with 'verbatim'");
    if (json_is_object(json_object_get(spec, "fallback")))
        return error_set(error, KILN_BAD_SPEC, "a verbatim spec has no fallback");
    const char *arch = json_get_string(spec, "arch");
    return (target->arch->vendor == VENDOR_AMD && text_equals(arch, target->id)) ||
           error_set(error, KILN_UNKNOWN_ARCH, "'%s' is not a target as hipRTC spells one", arch);
}

static bool build_ladder(const json_t *spec, const struct target *target,
                         const struct spec_scope *scope, struct ladder *ladder,
                         struct kiln_error *error)
{
    const char *name = "CompileSource"; /* This is hipRTC's default name, without its random end. */
    /* The spec names no path, but its toolchain is one of the client's files. */
    if (!spec_scope_allows_paths(scope, error) || !check_spec(spec, target, error) ||
        !fields_string(spec, "name", &name, error))
        return false;
    struct unit *unit = unit_new(target, name, "source");
    unit->prelude = PRELUDE_VERBATIM;
    unit->dialect = DIALECT_HIP;
    ladder_add(ladder, unit);
    /* As an option, the target is in the key's first step, so no other target's entry serves. */
    strings_addf(&unit->options, VERBATIM_TARGET "%s", target->id);
    /* hipRTC looks for a relative path in its caller's current folder: see TRACE_CURRENT_ROOT.
     * If that folder is deleted or closed to the user, a path that cannot exist takes its place. */
    bool is_open = scope->folder && access(scope->folder, X_OK) == 0;
    strings_add(&unit->pre_dirs, is_open ? scope->folder : "/proc/nowhere");
    return add_files(unit, spec, error) && add_lists(unit, spec, error);
}

/* A unit's first option is its target, and the next is any folder of device libraries. */
static json_t *find_device_libraries(const json_t *inputs)
{
    json_t *option = json_array_get(json_object_get(inputs, "options"), 1);
    const char *text = json_string_value(option);
    return text && text_starts_with(text, DEVICE_LIBRARIES_OPTION) ? option : NULL;
}

json_t *verbatim_retarget(const json_t *inputs, const char *target, const json_t *other)
{
    json_t *changed = json_deep_copy(inputs);
    json_t *options = json_object_get(changed, "options");
    json_array_set_new(options, 0, json_sprintf(VERBATIM_TARGET "%s", target));
    if (find_device_libraries(changed))
        json_array_remove(options, 1);
    if (find_device_libraries(other))
        json_array_insert(options, 1, find_device_libraries(other));
    return changed;
}

const struct spec_form spec_form_verbatim = {.field = "verbatim", .build_ladder = build_ladder};
