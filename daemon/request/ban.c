#include "daemon/request/ban.h"

#include "templates/cuda_macros.h"

static bool is_covered(const json_t *blocks, struct marks marks, struct kiln_error *reason)
{
    const json_t *block = blocks_find(blocks, &marks);
    if (block)
        block_explain(block, reason);
    return block != NULL;
}

/*
 * The inputs of the same request without nvcc's -arch, -x and the options that only define its
 * macros. A block on that request covers this one, since a stored block may not tell them apart.
 */
static json_t *without_nvcc_choices(const struct subject *subject)
{
    const struct unit *unit = subject->unit;
    json_t *inputs = json_deep_copy(subject->inputs);
    if (unit->cuda_arch_is_from_options)
        json_object_set_new(inputs, "cuda_arch", json_integer(0));
    if (unit->dialect_is_from_options)
        json_object_set_new(inputs, "dialect", json_string(dialect_names[DIALECT_AUTO]));
    /* The option that includes this header is the first. */
    if (json_object_del(json_object_get(inputs, "headers"), CUDA_MACROS_HEADER) == 0)
        json_array_remove(json_object_get(inputs, "options"), 0);
    return inputs;
}

bool ban_on_subject(struct cache *cache, const struct subject *subject, struct kiln_error *reason)
{
    json_auto_t *blocks = blocks_read(cache_blocks(cache), reason);
    if (json_array_size(blocks_all(blocks)) == 0)
        return !blocks;
    const struct unit *unit = subject->unit;
    json_auto_t *labels = json_pack("{s:s*, s:s, s:O*}", "family", unit->family, "variant",
                                    unit->variant, "params", unit->params);
    json_auto_t *plain_inputs = without_nvcc_choices(subject);
    return is_covered(blocks, marks_of_request(subject->inputs, labels, &unit->target), reason) ||
           is_covered(blocks, marks_of_request(plain_inputs, labels, &unit->target), reason);
}

bool ban_on_entry(struct cache *cache, const struct entry *entry, struct kiln_error *reason)
{
    json_auto_t *blocks = blocks_read(cache_blocks(cache), reason);
    if (json_array_size(blocks_all(blocks)) == 0)
        return !blocks;
    return is_covered(blocks, marks_of_entry(entry), reason);
}
