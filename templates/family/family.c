#include "templates/family/family.h"

#include "client/base/base.h"
#include "client/launch/plan/entries.h"
#include "templates/family/catalog.h"

/* The fields that every plan of the family carries. */
#define CALL_FIELDS "tensors", "scalars", "let", "checks", "args", "tolerance", "samples"

json_t *family_target_facts(const struct arch *arch)
{
    enum matrix tile = arch->has_tile ? arch->matrix : MATRIX_NONE;
    json_t *facts =
        json_pack("{s:i, s:i}", "wave_size", arch->wave_size, "lds_bytes", arch->lds_bytes);
    json_object_set_new(facts, "mfma", json_boolean(tile == MATRIX_MFMA));
    json_object_set_new(facts, "wmma", json_boolean(tile == MATRIX_WMMA));
    json_object_set_new(facts, "mma", json_boolean(tile == MATRIX_MMA));
    json_object_set_new(facts, "wgmma", json_boolean(text_equals(arch->family, "Hopper")));
    json_object_set_new(facts, "ptx", json_boolean(arch->vendor == VENDOR_NVIDIA));
    json_object_set_new(facts, "unaligned", json_boolean(arch->vendor == VENDOR_AMD));
    return facts;
}

static void copy_fields(json_t *to, const json_t *from, const char *const *fields)
{
    for (; *fields; fields++)
        if (json_object_get(from, *fields))
            json_object_set(to, *fields, json_object_get(from, *fields));
}

static struct plan *read_plan(const struct family *family, json_t *variant,
                              struct kiln_error *error)
{
    static const char *const call_fields[] = {CALL_FIELDS, NULL};
    static const union value zeros[PLAN_MAX_PARAMS];
    static const struct arch any_arch;
    json_auto_t *json = json_pack("{s:s, s:o, s:o, s:O}", "template", family->name, "params",
                                  params_to_json(&family->params, zeros), "target",
                                  family_target_facts(&any_arch), "variant", variant);
    copy_fields(json, family->manifest, call_fields);
    return plan_read(json, error);
}

static bool read_file_name(const struct family *family, const json_t *entry, const char **file,
                           struct kiln_error *error)
{
    if (!entries_require(entry, "file", error) || !fields_string(entry, "file", file, error))
        return false;
    AUTO_FREE char *path =
        must_format("%s/%s", family->folder ? family->folder : family->name, *file);
    if (strchr(*file, '/') || !(family->folder ? file_is_regular(path) : !!catalog_embedded(path)))
        return error_set(error, KILN_BAD_SPEC, "file: there is no '%s' beside the manifest", *file);
    return true;
}

static bool check_variant_name(const struct family *family, const char *name,
                               struct kiln_error *error)
{
    bool taken = text_equals(name, FAMILY_REFERENCE);
    for (size_t i = 0; i < family->variant_count; i++)
        taken = taken || text_equals(name, family->variants[i].name);
    if (taken)
        return error_set(error, KILN_BAD_SPEC, "name: '%s' is already taken", name);
    return text_is_identifier(name) ||
           error_set(error, KILN_BAD_SPEC, "name: use only letters, digits and _");
}

static bool read_variant(void *context, const char *unused, json_t *entry, struct kiln_error *error)
{
    (void)unused;
    static const char *const fields[] = {"name",      "file",    "when", "ptx",
                                         "exact",     "defines", "let",  "workspace",
                                         "tolerance", "steps",   NULL};
    struct family *family = context;
    struct variant *variant = &family->variants[family->variant_count];
    if (!fields_check(entry, fields, error) || !entries_require(entry, "name", error) ||
        !fields_string(entry, "name", &variant->name, error) ||
        !check_variant_name(family, variant->name, error) ||
        !fields_boolean(entry, "ptx", &variant->ptx, error) ||
        !read_file_name(family, entry, &variant->file, error))
        return false;
    family->variant_count++;
    return true;
}

static bool read_reference(struct family *family, struct kiln_error *error)
{
    static const char *const fields[] = {"file", "let", "workspace", "steps", NULL};
    json_t *entry = json_object_get(family->manifest, FAMILY_REFERENCE);
    if (!entry)
        return family->variant_count > 0 ||
               error_set(error, KILN_BAD_SPEC, "there must be 'variants' or a 'reference'");
    family->reference.name = FAMILY_REFERENCE;
    if (!fields_check(entry, fields, error) ||
        !read_file_name(family, entry, &family->reference.file, error))
        return error_prefix(error, FAMILY_REFERENCE);
    family->reference.plan = read_plan(family, entry, error);
    return family->reference.plan != NULL;
}

static bool read_variants(struct family *family, struct kiln_error *error)
{
    const json_t *manifest = family->manifest;
    if (!entries_of_array(manifest, "variants", FAMILY_MAX_VARIANTS, read_variant, family, error))
        return false;
    for (size_t i = 0; i < family->variant_count; i++) {
        json_t *entry = json_array_get(json_object_get(manifest, "variants"), i);
        family->variants[i].plan = read_plan(family, entry, error);
        if (!family->variants[i].plan)
            return false;
    }
    return true;
}

static bool read_prelude(struct family *family, struct kiln_error *error)
{
    static const char *const names[] = {"hip", "cuda", "lean", NULL};
    const char *name = names[0];
    size_t index = 0;
    if (!fields_string(family->manifest, "prelude", &name, error) ||
        !fields_choose("prelude", name, names, &index, error))
        return false;
    family->prelude = text_equals(name, "lean") ? PRELUDE_LEAN : PRELUDE_SHIMS;
    family->dialect = text_equals(name, "cuda") ? DIALECT_CUDA : DIALECT_HIP;
    return true;
}

static bool read_manifest(struct family *family, struct kiln_error *error)
{
    static const char *const fields[] = {"summary",  "prelude",        "params",    "rules",
                                         "variants", FAMILY_REFERENCE, CALL_FIELDS, NULL};
    const char *summary = NULL;
    json_t *args = NULL;
    return fields_check(family->manifest, fields, error) &&
           fields_string(family->manifest, "summary", &summary, error) &&
           fields_object(family->manifest, "args", &args, error) && read_prelude(family, error) &&
           params_read(&family->params, family->manifest, error) && read_variants(family, error) &&
           read_reference(family, error);
}

static json_t *parse_manifest(const char *path, bool built_in, struct kiln_error *error)
{
    if (!built_in)
        return fields_read(path, error);
    const struct embedded_file *file = catalog_embedded(path);
    json_t *manifest = fields_parse(file->data, file->size, error);
    if (!manifest)
        error_prefix(error, "%s", path);
    return manifest;
}

struct family *family_read(const char *name, const char *folder, struct kiln_error *error)
{
    AUTO_FREE char *path = must_format("%s/" FAMILY_MANIFEST, folder ? folder : name);
    struct family *family = must_alloc(sizeof *family);
    family->name = must_copy(name);
    family->folder = folder ? must_copy(folder) : NULL;
    family->manifest = parse_manifest(path, !folder, error);
    if (family->manifest && (read_manifest(family, error) || error_prefix(error, "%s", path)))
        return family;
    family_free(family);
    return NULL;
}

void family_free(struct family *family)
{
    if (!family)
        return;
    for (size_t i = 0; i < family->variant_count; i++)
        plan_free(family->variants[i].plan);
    plan_free(family->reference.plan);
    params_clear(&family->params);
    json_decref(family->manifest);
    free(family->folder);
    free(family->name);
    free(family);
}

json_t *family_to_json(const struct family *family)
{
    static const char *const shown[] = {"summary", "params", "tensors", "scalars", NULL};
    static const char *const shown_of_variant[] = {"name", "when", "ptx", "exact", NULL};
    json_t *variants = json_array();
    for (size_t i = 0; i < family->variant_count; i++) {
        json_t *row = json_object();
        copy_fields(row, json_object_get(family->variants[i].plan->json, "variant"),
                    shown_of_variant);
        json_array_append_new(variants, row);
    }
    if (family->reference.plan)
        json_array_append_new(variants,
                              json_pack("{s:s, s:b}", "name", FAMILY_REFERENCE, "exact", 1));
    json_t *json = json_pack("{s:s, s:o*}", "name", family->name, "folder",
                             family->folder ? text_to_json(family->folder) : NULL);
    copy_fields(json, family->manifest, shown);
    json_object_set_new(json, "variants", variants);
    return json;
}
