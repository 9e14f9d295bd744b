#include "cache/block/block.h"

#include "client/base/base.h"
#include "client/base/clock.h"

json_t *block_new(const struct fingerprints *fingerprints, const struct entry *entry,
                  enum kiln_class kind, const char *message)
{
    const struct entry_labels *labels = entry ? &entry->labels : &(struct entry_labels){0};
    AUTO_FREE char *settings = entry ? entry_settings(entry) : NULL;
    json_t *block = json_object();
    for (enum fingerprint fingerprint = 0; fingerprint < FINGERPRINT_COUNT; fingerprint++) {
        const struct digest *digest = &fingerprints->of[fingerprint];
        json_object_set_new(block, fingerprint_name(fingerprint),
                            fingerprint_is_known(digest) ? digest_to_json(digest) : json_null());
    }
    json_object_update_new(block, json_pack("{s:s, s:s?, s:I, s:s?, s:s?, s:s?, s:s?, s:s?}",
                                            "class", kiln_class_name(kind), "message", message,
                                            "created_ms", (json_int_t)clock_wall_ms(), "arch",
                                            entry ? entry->target.id : NULL, "name", labels->name,
                                            "template", labels->family, "variant", labels->variant,
                                            "settings", settings));
    return block;
}

struct fingerprints block_fingerprints(const json_t *block)
{
    struct fingerprints fingerprints = {0};
    for (enum fingerprint fingerprint = 0; fingerprint < FINGERPRINT_COUNT; fingerprint++) {
        if (!digest_from_hex(json_get_string(block, fingerprint_name(fingerprint)),
                             &fingerprints.of[fingerprint]))
            fingerprints.of[fingerprint] = (struct digest){0};
    }
    return fingerprints;
}

bool block_covers(const json_t *block, const struct fingerprints *fingerprints)
{
    struct fingerprints own = block_fingerprints(block);
    for (enum fingerprint fingerprint = 0; fingerprint < FINGERPRINT_COUNT; fingerprint++) {
        if (fingerprint_is_known(&own.of[fingerprint]) &&
            digest_equals(&own.of[fingerprint], &fingerprints->of[fingerprint]))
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
