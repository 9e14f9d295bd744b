#include "templates/family/template.h"

#include "client/base/base.h"
#include "client/base/codec.h"
#include "templates/family/catalog.h"

/* One request, with its parameters settled. */
struct choice {
    const struct template_request *request;
    const struct family *family;
    json_t *params;
    json_t *facts;
    union value values[SCOPE_MAX_SLOTS]; /* Past the facts, those of the variant in hand. */
};

static void add_embedded_files(struct unit *unit, const char *folder)
{
    AUTO_FREE char *prefix = must_format("%s/", folder);
    for (size_t i = 0; i < embedded_templates.count; i++) {
        const struct embedded_file *file = &embedded_templates.files[i];
        const char *name = text_after(file->path, prefix);
        if (name && !text_equals(name, FAMILY_MANIFEST))
            unit_add_file(unit, file->path, file->data, file->size);
    }
}

static struct unit *make_unit(const struct choice *choice, const struct variant *variant)
{
    const struct family *family = choice->family;
    AUTO_FREE char *built_in_name = must_format("%s/%s", family->name, variant->file);
    const char *name = family->folder ? variant->file : built_in_name;
    struct unit *unit = unit_new(choice->request->target, name, variant->name);
    unit->family = must_copy(family->name);
    unit->prelude = family->prelude;
    unit->dialect = family->dialect;
    add_embedded_files(unit, "common");
    if (family->folder)
        unit->folder = must_copy(family->folder);
    else
        add_embedded_files(unit, family->name);
    return unit;
}

static void add_macros(const struct choice *choice, const struct plan *plan, struct unit *unit)
{
    unit->params = json_incref(choice->params);
    params_add_macros(&choice->family->params, choice->values, &unit->defines);
    for (size_t i = 0; i < plan->defines.count; i++) {
        const struct plan_binding *define = &plan->defines.items[i];
        AUTO_FREE char *text = must_format("%" PRId64, choice->values[define->slot].integer);
        map_set(&unit->defines, define->name, text);
    }
}

static struct strings needed_kernels(const struct plan *plan, const union value *values)
{
    struct strings kernels = {0};
    for (const struct plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (!(step->when && expr_is_never_true(step->when, values)))
            strings_add_unique(&kernels, step->kernel);
    return kernels;
}

static void add_rung(const struct choice *choice, const struct variant *variant,
                     struct ladder *ladder)
{
    struct unit *unit = make_unit(choice, variant);
    if (variant != &choice->family->reference)
        add_macros(choice, variant->plan, unit);
    struct rung *rung = ladder_add(ladder, unit);
    rung->kernels = needed_kernels(variant->plan, choice->values);
    rung->plan = json_copy(variant->plan->json);
    json_object_set(rung->plan, "params", choice->params);
    json_object_set(rung->plan, "target", choice->facts);
    json_object_set_new(rung->plan, "kernels", codec_write(&strings_codec, &rung->kernels));
}

static bool suits_vendor(const struct variant *variant, const struct target *target,
                         struct kiln_error *objection)
{
    if (target->arch->vendor == VENDOR_CPU)
        return error_set(objection, KILN_MISSING_FEATURE, "cpu runs only references");
    if (variant->ptx && target->arch->vendor != VENDOR_NVIDIA)
        return error_set(objection, KILN_PTX_ON_AMD, "it holds PTX, which %s cannot run",
                         target->id);
    return true;
}

/* Gives `objection` a class if the variant cannot serve. Only a fault in the manifest fails. */
static bool judge(struct choice *choice, const struct variant *variant,
                  struct kiln_error *objection, struct kiln_error *error)
{
    const struct target *target = choice->request->target;
    const struct plan *plan = variant->plan;
    int64_t works = 0;
    int64_t exact = 0;
    objection->kind = KILN_CLASS_NONE;
    if (!suits_vendor(variant, target, objection))
        return true;
    if (!expr_eval_or(plan->when, choice->values, true, &works, error) ||
        (works && !plan_define(plan, choice->values, error)) ||
        (works && !expr_eval_or(plan->exact, choice->values, false, &exact, error)))
        return false;
    if (!works)
        error_set(objection, KILN_MISSING_FEATURE, "it needs '%s', which is false here for %s",
                  plan->when->text, target->id);
    else if (choice->request->exact && !exact)
        error_set(objection, KILN_BAD_SPEC, "it is not exact; drop 'exact' or 'variant'");
    return true;
}

static bool find_first(const struct choice *choice, size_t *first, struct kiln_error *error)
{
    const struct family *family = choice->family;
    const char *pinned = choice->request->variant;
    const char *names[FAMILY_MAX_VARIANTS + 2] = {0};
    for (size_t i = 0; i < family->variant_count; i++)
        names[i] = family->variants[i].name;
    names[family->variant_count] = family->reference.name;
    for (*first = 0; pinned && !text_equals(names[*first], pinned); ++*first)
        if (!names[*first])
            return fields_unknown("variant", pinned, names, error);
    if (choice->request->force_reference)
        *first = family->variant_count;
    return true;
}

/* A pinned variant is never passed over in silence. */
static bool pass_over_pinned(const struct variant *variant, struct kiln_error *objection,
                             struct ladder *ladder, struct kiln_error *error)
{
    error_prefix(objection, "variant '%s'", variant->name);
    if (!failure_class(objection->kind)->falls_back)
        return error_set(error, objection->kind, "%s", objection->message);
    ladder->passed_over = *objection;
    return true;
}

static bool add_variants(struct choice *choice, struct ladder *ladder, struct kiln_error *error)
{
    const struct family *family = choice->family;
    size_t first = 0;
    if (!find_first(choice, &first, error))
        return false;
    for (size_t i = first; i < family->variant_count; i++) {
        const struct variant *variant = &family->variants[i];
        struct kiln_error objection;
        if (!judge(choice, variant, &objection, error))
            return false;
        if (objection.kind == KILN_CLASS_NONE)
            add_rung(choice, variant, ladder);
        else if (text_equals(variant->name, choice->request->variant) &&
                 !pass_over_pinned(variant, &objection, ladder, error))
            return false;
    }
    return true;
}

static bool add_rungs(struct choice *choice, struct ladder *ladder, struct kiln_error *error)
{
    const struct family *family = choice->family;
    const struct target *target = choice->request->target;
    if (family->folder && target->arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_NO_KERNEL,
                         "cpu runs only built-in families, not the one in %s", family->folder);
    if (!add_variants(choice, ladder, error))
        return false;
    if (family->reference.plan)
        add_rung(choice, &family->reference, ladder);
    if (ladder->count > 0)
        return true;
    if (ladder->passed_over.kind != KILN_CLASS_NONE)
        return error_set(error, ladder->passed_over.kind, "%s", ladder->passed_over.message);
    return error_set(error, KILN_NO_KERNEL,
                     "no variant serves this request on %s, and there is no reference", target->id);
}

static bool choose(struct choice *choice, struct ladder *ladder, struct kiln_error *error)
{
    const struct params *params = &choice->family->params;
    if (!params_resolve(params, choice->request->params, choice->values, error))
        return false;
    json_auto_t *params_json = params_to_json(params, choice->values);
    json_auto_t *facts = family_target_facts(choice->request->target->arch);
    choice->params = params_json;
    choice->facts = facts;
    size_t slot = params->count;
    const char *name = NULL;
    json_t *fact = NULL;
    json_object_foreach (facts, name, fact)
        choice->values[slot++].integer = json_is_true(fact) ? 1 : json_integer_value(fact);
    return add_rungs(choice, ladder, error);
}

bool template_build_ladder(const struct template_request *request, struct ladder *ladder,
                           struct kiln_error *error)
{
    struct choice choice = {request,
                            .family = catalog_open(request->search_path, request->family, error)};
    if (!choice.family)
        return false;
    bool ok = choose(&choice, ladder, error) || error_prefix(error, "%s", request->family);
    catalog_close(choice.family);
    return ok;
}

json_t *template_describe(const struct strings *search_path, const char *name,
                          struct kiln_error *error)
{
    const struct family *family = catalog_open(search_path, name, error);
    json_t *json = family ? family_to_json(family) : NULL;
    catalog_close(family);
    return json;
}

json_t *template_list(const struct strings *search_path)
{
    AUTO_STRINGS names = catalog_names(search_path);
    json_t *list = json_array();
    STRINGS_FOR_EACH (name, &names) {
        struct kiln_error error;
        json_t *row = template_describe(search_path, name, &error);
        json_array_append_new(
            list,
            row ? row : json_pack("{s:s, s:o}", "name", name, "reason", error_to_json(&error)));
    }
    return list;
}
