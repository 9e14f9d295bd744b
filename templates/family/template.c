#include "templates/family/template.h"

#include "arch/embedded.h"
#include "client/base/codec.h"
#include "templates/family/family.h"

#include <ctype.h>

/* A builder turns one request into a ladder, variant by variant. */
struct builder {
    const struct template_request *request;
    const struct family *family;
    struct ladder *ladder;
    json_t *params, *facts;              /* These go into the plan of every rung. */
    union value values[SCOPE_MAX_SLOTS]; /* Each variant overwrites the slots of its defines. */
};

/* A built-in family's manifest is among its unit's files, so that it is a part of the key. An entry
 * then never carries an outdated one. */
static void add_embedded_files(struct unit *unit, const char *folder)
{
    AUTO_FREE char *prefix = must_format("%s/", folder);
    for (size_t i = 0; i < embedded_templates.count; i++) {
        const struct embedded_file *file = &embedded_templates.files[i];
        if (text_starts_with(file->path, prefix))
            unit_add_file(unit, file->path, file->data, file->size);
    }
}

static struct unit *make_unit(const struct builder *builder, const struct variant *variant)
{
    const struct family *family = builder->family;
    AUTO_FREE char *built_in_name = must_format("%s/%s", family->name, variant->file);
    const char *name = family->folder ? variant->file : built_in_name;
    struct unit *unit = unit_new(builder->request->target, name, variant->name);
    unit->family = must_copy(family->name);
    unit->folder = must_copy(family->folder);
    unit->prelude = family->prelude;
    unit->dialect = family->dialect;
    add_embedded_files(unit, "common");
    if (!family->folder)
        add_embedded_files(unit, family->name);
    return unit;
}

/* A parameter's macro is its name in capitals. A type is passed by name, all else as a number. */
static void add_macros(const struct builder *builder, const struct plan *plan, struct unit *unit)
{
    unit->params = json_incref(builder->params);
    for (size_t i = 0; i < builder->family->param_count; i++) {
        const struct param *param = &builder->family->params[i];
        AUTO_FREE char *macro = must_copy(param->name);
        for (char *letter = macro; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        enum value_type type = param->type == VALUE_DTYPE ? VALUE_DTYPE : VALUE_I64;
        map_set(&unit->defines, macro, value_text(type, builder->values[i]).text);
    }
    for (size_t i = 0; i < plan->defines.count; i++) {
        const struct plan_binding *define = &plan->defines.items[i];
        map_set(&unit->defines, define->name,
                value_text(VALUE_I64, builder->values[define->slot]).text);
    }
}

static void add_rung(const struct builder *builder, const struct variant *variant)
{
    const struct plan *plan = variant->plan;
    struct rung *rung = ladder_add(builder->ladder, make_unit(builder, variant));
    if (variant != &builder->family->reference)
        add_macros(builder, plan, rung->unit);
    for (size_t i = 0; i < plan->step_count; i++)
        if (!expr_is_never_true(plan->steps[i].when, builder->values))
            strings_add_unique(&rung->kernels, plan->steps[i].kernel);
    rung->plan = json_copy(plan->json);
    json_object_set(rung->plan, "params", builder->params);
    json_object_set(rung->plan, "target", builder->facts);
    json_object_set_new(rung->plan, "kernels", codec_write(&strings_codec, &rung->kernels));
}

/* Tells whether a variant can work on the target. If not, `reason` says why; it may be NULL. */
static bool suits_target(const struct variant *variant, const struct target *target,
                         struct evaluation *evaluation, struct kiln_error *reason)
{
    if (target->arch->vendor == VENDOR_CPU)
        return error_set(reason, KILN_MISSING_FEATURE, "cpu runs only references");
    if (variant->ptx && target->arch->vendor != VENDOR_NVIDIA)
        return error_set(reason, KILN_PTX_ON_AMD, "it holds PTX, which %s cannot run", target->id);
    return expr_eval(variant->plan->when, evaluation).integer ||
           error_set(reason, KILN_MISSING_FEATURE, "it needs '%s', which is false here for %s",
                     variant->plan->when->text, target->id);
}

/* Adds a variant if it can serve. One that the request names is never left out in silence. */
static bool try_variant(struct builder *builder, const struct variant *variant,
                        struct kiln_error *error)
{
    const struct template_request *request = builder->request;
    bool is_pinned = text_equals(variant->name, request->variant);
    struct kiln_error *reason = is_pinned ? &builder->ladder->passed_over : NULL;
    struct evaluation evaluation = {.values = builder->values};
    if (!suits_target(variant, request->target, &evaluation, reason)) {
        error_prefix(reason, "variant '%s'", variant->name);
        return evaluation_check(&evaluation, error);
    }
    if (!plan_define(variant->plan, builder->values, error))
        return false;
    bool is_exact = expr_eval(variant->plan->exact, &evaluation).integer;
    if (!evaluation_check(&evaluation, error))
        return false;
    if (request->exact && !is_exact)
        return !is_pinned ||
               error_set(error, KILN_BAD_SPEC,
                         "variant '%s': it is not exact; drop 'exact' or 'variant'", variant->name);
    add_rung(builder, variant);
    return true;
}

static bool add_variants(struct builder *builder, struct kiln_error *error)
{
    const struct template_request *request = builder->request;
    const struct family *family = builder->family;
    const char *names[FAMILY_MAX_VARIANTS + 2] = {0};
    for (size_t i = 0; i < family->variant_count; i++)
        names[i] = family->variants[i].name;
    names[family->variant_count] = family->reference.name;
    size_t first = 0;
    if (request->variant && !fields_choose("variant", request->variant, names, &first, error))
        return false;
    for (size_t i = first; i < family->variant_count && !request->force_reference; i++)
        if (!try_variant(builder, &family->variants[i], error))
            return false;
    return true;
}

static bool build(struct builder *builder, struct kiln_error *error)
{
    const struct family *family = builder->family;
    const struct target *target = builder->request->target;
    if (!family_resolve_params(family, builder->request->params, builder->values, error))
        return false;
    if (family->folder && target->arch->vendor == VENDOR_CPU)
        return error_set(error, KILN_NO_KERNEL,
                         "cpu runs only built-in families, not the one in %s", family->folder);
    builder->params = family_params_to_json(family, builder->values);
    size_t slot = family->param_count; /* In every plan, the facts follow the parameters. */
    const char *name = NULL;
    json_t *fact = NULL;
    json_object_foreach (builder->facts, name, fact)
        builder->values[slot++].integer = json_is_true(fact) ? 1 : json_integer_value(fact);

    if (!add_variants(builder, error))
        return false;
    if (family->reference.plan)
        add_rung(builder, &family->reference);
    if (builder->ladder->count > 0)
        return true;
    const struct kiln_error *passed_over = &builder->ladder->passed_over;
    if (passed_over->kind != KILN_CLASS_NONE)
        return error_set(error, passed_over->kind, "%s", passed_over->message);
    return error_set(error, KILN_NO_KERNEL,
                     "no variant serves this request on %s, and there is no reference", target->id);
}

static struct strings list_default_params(const struct builder *builder)
{
    struct strings names = {0};
    struct evaluation evaluation = {.values = builder->values};
    for (size_t i = 0; i < builder->family->param_count; i++) {
        const struct param *param = &builder->family->params[i];
        if (param->default_value &&
            expr_eval(param->default_value, &evaluation).integer == builder->values[i].integer)
            strings_add(&names, param->name);
    }
    return names;
}

bool template_build_ladder(const struct template_request *request, struct ladder *ladder,
                           struct kiln_error *error)
{
    AUTO_FAMILY *family = family_open(request->search_path, request->family, error);
    if (!family)
        return false;
    json_auto_t *facts =
        family_target_facts(request->facts ? request->facts : request->target->arch);
    struct builder builder = {request, family, ladder, .facts = facts};
    ladder->given_params = json_incref((json_t *)request->params);
    ladder->is_exact = request->exact;
    bool ok = build(&builder, error) || error_prefix(error, "%s", request->family);
    ladder->default_params = list_default_params(&builder);
    json_decref(builder.params);
    return ok;
}

const char *template_manifest_of(const struct unit *unit)
{
    if (!unit->family || unit->folder)
        return NULL;
    AUTO_FREE char *path = must_format("%s/" FAMILY_MANIFEST, unit->family);
    const struct unit_file *file = unit_find_file(unit, path);
    return file ? file->data : NULL;
}

bool template_rebuild_rung(const struct ladder *ladder, const struct rung *rung,
                           const char *manifest, struct ladder *rebuilt)
{
    const struct unit *unit = rung->unit;
    AUTO_FAMILY *family = family_from_entry(unit->family, manifest);
    if (!family)
        return false;
    /* A parameter that a later release added means nothing new while it has its default. */
    json_auto_t *params = json_copy(ladder->given_params);
    STRINGS_FOR_EACH (name, &ladder->default_params)
        if (!json_object_get(json_object_get(family->manifest, "params"), name))
            json_object_del(params, name);
    struct template_request request = {.params = params,
                                       .target = &unit->target,
                                       .variant = unit->variant,
                                       .exact = ladder->is_exact};
    struct builder builder = {&request, family, rebuilt,
                              .facts = json_object_get(rung->plan, "target")};
    bool ok = build(&builder, &(struct kiln_error){0});
    json_decref(builder.params);
    return ok && text_equals(rebuilt->rungs[0].unit->variant, unit->variant);
}
