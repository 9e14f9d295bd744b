#include "cache/entry/fingerprints.h"

#include "cache/entry/build_step.h"
#include "client/protocol/code_sections.h"

bool fingerprint_is_known(const struct digest *fingerprint)
{
    return !digest_equals(fingerprint, &(struct digest){0});
}

static json_t *without_release(const json_t *inputs)
{
    json_t *part = json_copy((json_t *)inputs);
    json_object_del(part, "shims");
    json_object_del(part, "recipe");
    /* Older blocks and bundles lack this field, and must still match a request with -arch. */
    json_object_del(part, "default_cuda_arch");
    return part;
}

bool inputs_agree_but_for_release(const json_t *a, const json_t *b)
{
    json_auto_t *one = without_release(a);
    json_auto_t *other = without_release(b);
    return json_equal(one, other);
}

/* Returns the inputs that the user chose. Kiln itself supplies a family's macros and built-in
 * files, so the family's name and parameters stand in for them. */
static json_t *users_part(const json_t *inputs, const struct entry_labels *labels)
{
    if (labels && labels->family)
        return json_pack("{s:s, s:s?, s:O?, s:O?}", "family", labels->family, "variant",
                         labels->variant, "params", labels->params, "source",
                         json_object_get(inputs, "source"));
    json_t *of_build_step = build_step_users_part(inputs);
    return of_build_step ? of_build_step : without_release(inputs);
}

/* sm_90a counts as sm_90, since it is the same processor with more instructions allowed. */
static json_t *name_processor(const struct arch *arch)
{
    bool has_suffix = arch->vendor == VENDOR_NVIDIA && text_ends_with(arch->name, "a");
    return json_stringn(arch->name, strlen(arch->name) - has_suffix);
}

struct fingerprints fingerprints_of_request(const json_t *inputs, const struct entry_labels *labels,
                                            const struct target *target)
{
    json_auto_t *kernel =
        json_pack("[o, o]", users_part(inputs, labels), name_processor(target->arch));
    return (struct fingerprints){.of[FINGERPRINT_KERNEL] = digest_of_json(kernel)};
}

static void hash_section(void *hasher, const void *bytes, size_t size)
{
    digest_add(hasher, bytes, size);
}

static struct digest digest_code(struct blob code)
{
    struct hasher *hasher = digest_begin();
    code_sections_visit(code.data, code.size, hash_section, hasher);
    return digest_finish(hasher);
}

/* Unrelated sources can give a pass the same code if it has no kernel. A GPU's object is then
 * empty. The host's is not linked, so its code does not even say which functions it calls. */
static bool has_distinctive_code(const struct entry *entry)
{
    return entry_code(entry).size > 0 &&
           (!build_step_is_pass(entry->inputs) || entry->report.kernels.count > 0);
}

struct fingerprints fingerprints_of_entry(const struct entry *entry)
{
    struct fingerprints fingerprints =
        fingerprints_of_request(entry->inputs, &entry->labels, &entry->target);
    fingerprints.of[FINGERPRINT_KEY] = entry->key;
    if (has_distinctive_code(entry))
        fingerprints.of[FINGERPRINT_CODE] = digest_code(entry_code(entry));
    return fingerprints;
}
