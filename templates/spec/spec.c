#include "templates/spec/spec.h"

#include "client/base/base.h"
#include "client/base/codec.h"
#include "templates/family/template.h"
#include "templates/spec/source.h"

enum { DEFAULT_TIMEOUT_MS = 10 * 60 * 1000, LONGEST_MS = 24 * 60 * 60 * 1000 };

#define COMMON_FIELDS                                                                    \
    "arch", "kernels", "fallback", "timeout_ms", "wait_ms", "background", "cached_only", \
        "code_object_version"
#define TEMPLATE_FIELDS "template", "params", "variant", "exact"

const char *const spec_fields[] = {COMMON_FIELDS, TEMPLATE_FIELDS, SOURCE_FIELDS, "verbatim", NULL};

static bool check_fields(const json_t *json, struct kiln_error *error)
{
    static const char *const of_templates[] = {TEMPLATE_FIELDS, NULL};
    static const char *const of_sources[] = {SOURCE_FIELDS, NULL};
    if (!fields_check(json, spec_fields, error))
        return false;
    bool is_template = json_object_get(json, "template") != NULL;
    for (const char *const *field = is_template ? of_sources : of_templates; *field; field++) {
        if (json_object_get(json, *field))
            return error_set(error, KILN_BAD_SPEC, "'%s' %s a 'template'", *field,
                             is_template ? "does not go with" : "needs");
    }
    return true;
}

static bool read_target(struct spec *spec, const json_t *json, struct kiln_error *error)
{
    const char *arch = NULL;
    if (!fields_string(json, "arch", &arch, error))
        return false;
    if (!arch)
        return error_set(error, KILN_BAD_SPEC,
                         "no target is given; set 'arch', such as gfx942 (see 'kiln arches')");
    return target_parse(arch, &spec->target, error);
}

/* On a command line, a bare word is a template even where it is also a file's name. */
static void hint_at_file(const char *name, const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *path = folder ? path_resolve(folder, name) : NULL;
    if (error && text_starts_with(error->message, "unknown template") && path &&
        file_is_regular(path))
        error_set(error, KILN_BAD_SPEC, "unknown template '%s'; for the source file, write ./%s",
                  name, name);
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
    if (template_build_ladder(&request, &spec->ladder, error))
        return true;
    hint_at_file(request.family, scope->folder, error);
    return false;
}

static bool build_ladder(struct spec *spec, const json_t *json, const struct spec_scope *scope,
                         struct kiln_error *error)
{
    for (const struct spec_form *const *form = scope->forms; form && *form; form++) {
        bool is_chosen = false;
        if (!fields_boolean(json, (*form)->field, &is_chosen, error))
            return false;
        if (is_chosen) {
            spec->form = *form;
            return spec->form->build_ladder(json, &spec->target, scope, &spec->ladder, error);
        }
    }
    if (json_object_get(json, "template"))
        return read_template(spec, json, scope, error);
    return source_build_ladder(json, &spec->target, scope, &spec->ladder, error);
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
    json_t *kernels = NULL;
    bool valid = check_fields(json, error) && read_target(spec, json, error) &&
                 fields_strings(json, "kernels", &kernels, error) &&
                 fields_integer(json, "timeout_ms", 1, LONGEST_MS, &spec->timeout_ms, error) &&
                 fields_integer(json, "wait_ms", 0, LONGEST_MS, &spec->wait_ms, error) &&
                 fields_boolean(json, "background", &spec->background, error) &&
                 fields_boolean(json, "cached_only", &spec->cached_only, error) &&
                 read_ladder(spec, json, scope, error);
    codec_read(&strings_codec, kernels, &spec->kernels, NULL);
    return valid;
}

void spec_clear(struct spec *spec)
{
    ladder_clear(&spec->ladder);
    strings_clear(&spec->kernels);
}
