#include "cache/entry/fingerprints.h"

#include "client/protocol/code_sections.h"

bool fingerprint_is_known(const struct digest *fingerprint)
{
    return !digest_equals(fingerprint, &(struct digest){0});
}

/* Returns the inputs that the user chose. Kiln itself supplies a family's macros and built-in
 * files, so the family's name and parameters stand in for them. */
static json_t *users_part(const json_t *inputs, const struct entry_labels *labels)
{
    if (labels && labels->family)
        return json_pack("{s:s, s:s?, s:O?, s:O?}", "family", labels->family, "variant",
                         labels->variant, "params", labels->params, "source",
                         json_object_get(inputs, "source"));
    json_t *part = json_copy((json_t *)inputs);
    json_object_del(part, "shims");
    json_object_del(part, "recipe");
    /* Older blocks and bundles lack this field, and must still match a request with -arch. */
    json_object_del(part, "default_cuda_arch");
    return part;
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

struct fingerprints fingerprints_of_entry(const struct entry *entry)
{
    struct fingerprints fingerprints =
        fingerprints_of_request(entry->inputs, &entry->labels, &entry->target);
    fingerprints.of[FINGERPRINT_KEY] = entry->key;
    if (entry_code(entry).size > 0)
        fingerprints.of[FINGERPRINT_CODE] = digest_code(entry_code(entry));
    return fingerprints;
}
