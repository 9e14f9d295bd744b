#include "cache/block/marks.h"

#include "client/base/elf.h"
#include "client/base/text.h"

#include <string.h>

const char *mark_name(enum mark mark)
{
    static const char *const names[MARK_COUNT] = {"key", "kernel", "code"};
    return names[mark];
}

bool mark_is_known(const struct digest *mark)
{
    return !digest_equals(mark, &(struct digest){0});
}

/* A family's macros and built-in files are Kiln's doing, so its name and parameters stand in. */
static json_t *users_part(const json_t *inputs, const json_t *labels)
{
    json_t *family = json_object_get(labels, "family");
    if (family)
        return json_pack("{s:O, s:O?, s:O?, s:O?}", "family", family, "variant",
                         json_object_get(labels, "variant"), "params",
                         json_object_get(labels, "params"), "source",
                         json_object_get(inputs, "source"));
    json_t *part = json_copy((json_t *)inputs);
    json_object_del(part, "shims");
    json_object_del(part, "recipe");
    /* Blocks and bundles that were stored without this still apply to a request with -arch=sm_80.
     */
    json_object_del(part, "default_cuda_arch");
    return part;
}

/* sm_90a is sm_90 with more instructions allowed. */
static json_t *name_processor(const struct arch *arch)
{
    bool has_suffix = arch->vendor == VENDOR_NVIDIA && text_ends_with(arch->name, "a");
    return json_stringn(arch->name, strlen(arch->name) - has_suffix);
}

struct marks marks_of_request(const json_t *inputs, const json_t *labels,
                              const struct target *target)
{
    json_auto_t *kernel =
        json_pack("[o, o]", users_part(inputs, labels), name_processor(target->arch));
    return (struct marks){.of[MARK_KERNEL] = digest_of_json(kernel)};
}

/* Not the symbols: clang names one after a digest of the source, comments and all. */
static struct digest digest_code(const struct blob *code)
{
    struct hasher *hasher = digest_begin();
    size_t hashed_bytes = 0;
    struct elf_section section;
    for (size_t i = 0; elf_get_section(code->data, code->size, i, &section); i++) {
        const Elf64_Shdr *header = &section.header;
        if (!(header->sh_flags & SHF_ALLOC) ||
            (header->sh_type != SHT_PROGBITS && header->sh_type != SHT_NOTE))
            continue;
        digest_add(hasher, section.data, section.size);
        hashed_bytes += section.size;
    }
    if (hashed_bytes == 0)
        digest_add(hasher, code->data, code->size);
    return digest_finish(hasher);
}

struct marks marks_of_entry(const struct entry *entry)
{
    struct marks marks = marks_of_request(entry->inputs, entry->labels, &entry->target);
    marks.of[MARK_KEY] = entry->key;
    if (entry->code.size > 0)
        marks.of[MARK_CODE] = digest_code(&entry->code);
    return marks;
}
