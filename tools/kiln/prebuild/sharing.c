#include "tools/kiln/prebuild/sharing.h"

#include "tools/kiln/cli/command.h"

/* The daemon holds the entries of one batch in memory, and tries a failing remote once for each. */
enum { BUILDS_PER_BATCH = 128 };

static void confirm_batch(struct build *builds, size_t count)
{
    json_t *keys = json_array();
    for (const struct build *build = builds; build < builds + count; build++) {
        for (size_t i = 0; build_passes(build) && i < build->keys.count; i++)
            json_array_append_new(keys, digest_to_json(&build->keys.items[i]));
    }
    json_auto_t *answer = command_send(json_pack("{s:s, s:o}", "command", "flush", "keys", keys));
    const json_t *not_taken = json_object_get(answer, "not_taken");
    const char *url = json_get_string(json_object_get(answer, "remote"), "url");
    for (struct build *build = builds; build < builds + count; build++) {
        for (size_t i = 0; build_passes(build) && i < build->keys.count; i++) {
            const char *cause =
                json_get_string(not_taken, digest_to_hex(&build->keys.items[i]).text);
            if (!cause)
                continue;
            struct kiln_error why;
            error_set(&why, KILN_IO_ERROR, "the remote %s did not take it: %s", url, cause);
            build_reject(build, BUILD_NOT_SHARED, &why);
        }
    }
}

void sharing_confirm(struct builds *builds)
{
    /* The uploads that are under way go first, so that no entry is sent twice. */
    json_decref(command_send(json_pack("{s:s}", "command", "flush")));
    for (size_t first = 0; first < builds->count; first += BUILDS_PER_BATCH)
        confirm_batch(&builds->items[first], MIN(BUILDS_PER_BATCH, builds->count - first));
}
