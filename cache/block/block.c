#include "cache/block/block.h"

#include "client/base/clock.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/error.h"

json_t *block_new(const struct marks *marks, const struct entry *entry, enum kiln_class kind,
                  const char *message)
{
    const json_t *labels = entry ? entry->labels : NULL;
    AUTO_FREE char *settings = entry ? entry_settings(entry) : NULL;
    json_t *block = json_object();
    for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
        const struct digest *digest = &marks->of[mark];
        json_object_set_new(block, mark_name(mark),
                            mark_is_known(digest) ? digest_to_json(digest) : json_null());
    }
    json_object_update_new(
        block,
        json_pack("{s:s, s:s?, s:I, s:s?, s:s?, s:s?, s:s?, s:s?}", "class", kiln_class_name(kind),
                  "message", message, "created_ms", (json_int_t)clock_wall_ms(), "arch",
                  entry ? entry->target.id : NULL, "name", json_get_string(labels, "name"),
                  "template", json_get_string(labels, "family"), "variant",
                  json_get_string(labels, "variant"), "settings", settings));
    return block;
}

struct marks block_marks(const json_t *block)
{
    struct marks marks = {0};
    for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
        if (!digest_from_hex(json_get_string(block, mark_name(mark)), &marks.of[mark]))
            marks.of[mark] = (struct digest){0};
    }
    return marks;
}

bool block_covers(const json_t *block, const struct marks *marks)
{
    struct marks own = block_marks(block);
    for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
        if (mark_is_known(&own.of[mark]) && digest_equals(&own.of[mark], &marks->of[mark]))
            return true;
    }
    return false;
}

void block_explain(const json_t *block, struct kiln_error *error)
{
    bool is_mismatch = failure_class_find(json_get_string(block, "class")) == KILN_MISMATCH;
    const char *message = json_get_string(block, "message");
    const char *plain = is_mismatch ? "it failed verification" : "it was switched off";
    error_set(error, is_mismatch ? KILN_MISMATCH : KILN_BLOCKED,
              "%.900s; 'kiln unblock %.12s' serves it again", message && *message ? message : plain,
              json_get_string(block, "key"));
}
