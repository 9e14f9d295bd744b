#include "daemon/request/other_release.h"

#include "client/base/codec.h"
#include "templates/family/template.h"

/* A user's family is on this machine, and its entry must be of those very files and that manifest.
 * Only what comes from Kiln itself may differ. */
static bool has_same_inputs(const struct entry *entry, const struct request_key *key)
{
    static const char *const fields[] = {"source", "name", "defines", "prelude", "dialect", "ptx"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const json_t *cached = json_object_get(entry->inputs, fields[i]);
        const json_t *requested = json_object_get(key->inputs, fields[i]);
        if ((cached || requested) && !json_equal(cached, requested))
            return false;
    }
    return true;
}

/* The macros hold the parameters, and all that the manifest derives from them and the target. */
static bool has_same_macros(const struct entry *entry, const struct unit *unit)
{
    json_auto_t *macros = codec_write(&map_codec, &unit->defines);
    return json_equal(macros, json_object_get(entry->inputs, "defines"));
}

bool other_release_serves(const struct ladder *ladder, const struct rung *rung,
                          const struct request_key *key, const struct entry *entry)
{
    if (rung->unit->folder)
        return has_same_inputs(entry, key);
    struct ladder rebuilt = {0};
    bool serves = entry->labels.manifest &&
                  template_rebuild_rung(ladder, rung, entry->labels.manifest, &rebuilt) &&
                  has_same_macros(entry, rebuilt.rungs[0].unit);
    ladder_clear(&rebuilt);
    return serves;
}

void other_release_take_plan(const struct ladder *ladder, struct rung *rung,
                             const struct entry *entry)
{
    struct ladder rebuilt = {0};
    if (entry->labels.manifest &&
        template_rebuild_rung(ladder, rung, entry->labels.manifest, &rebuilt)) {
        json_decref(rung->plan);
        rung->plan = json_incref(rebuilt.rungs[0].plan);
        strings_clear(&rung->kernels);
        strings_add_all(&rung->kernels, &rebuilt.rungs[0].kernels);
    }
    ladder_clear(&rebuilt);
}
