#include "daemon/request/ban.h"

static bool is_covered(const json_t *blocks, struct marks marks, struct kiln_error *reason)
{
    const json_t *block = blocks_find(blocks, &marks);
    if (block)
        block_explain(block, reason);
    return block != NULL;
}

bool ban_on_subject(struct cache *cache, const struct subject *subject, struct kiln_error *reason)
{
    json_auto_t *blocks = blocks_read(cache_blocks(cache), reason);
    if (json_array_size(blocks_all(blocks)) == 0)
        return !blocks;
    const struct unit *unit = subject->unit;
    json_auto_t *labels = json_pack("{s:s*, s:s, s:O*}", "family", unit->family, "variant",
                                    unit->variant, "params", unit->params);
    return is_covered(blocks, marks_of_request(subject->inputs, labels, &unit->target), reason);
}

bool ban_on_entry(struct cache *cache, const struct entry *entry, struct kiln_error *reason)
{
    json_auto_t *blocks = blocks_read(cache_blocks(cache), reason);
    if (json_array_size(blocks_all(blocks)) == 0)
        return !blocks;
    return is_covered(blocks, marks_of_entry(entry), reason);
}
