#include "cache/keys/facts.h"

#include "cache/keys/watch.h"

#define FOLDER "folder"

/* For this long after a change, a watched file whose stamp may hide a write is read at each look.
 */
enum { DISTRUST_WATCHED_MS = 60 * 60 * 1000 };

char *fact_of(const struct contents *contents)
{
    if (contents->stamp.kind == STAMP_FILE)
        return must_copy(digest_to_hex(&contents->digest).text);
    return contents->stamp.kind == STAMP_FOLDER ? must_copy(FOLDER) : NULL;
}

bool fact_holds(const char *fact, const struct contents *contents)
{
    /* Git keeps no empty folder, and each file that was read through one has a fact of its own. */
    if (contents->stamp.kind == STAMP_ABSENT)
        return !fact || text_equals(fact, FOLDER);
    AUTO_FREE char *found = fact_of(contents);
    return found && text_equals(found, fact);
}

bool fact_is_file(const char *fact)
{
    return fact && strlen(fact) == DIGEST_HEX_LENGTH && !strchr(fact, '/');
}

bool fact_is_in_key(const struct string_pair *fact)
{
    const char *place = links_place(fact);
    return place ? !text_equals(place, fact->value) : fact_is_file(fact->value);
}

static bool place_holds(const char *path, const char *fact, enum facts_check check)
{
    bool is_absent = !path || (check != FACTS_CHECK_ONCE && watch_path(path).kind == STAMP_ABSENT);
    if (is_absent && check == FACTS_WATCH_PRESENT)
        return true;
    if (!path)
        return false;
    struct contents contents = contents_of_path(path);
    bool may_hide_writes = contents.stamp.kind == STAMP_FILE && !contents.is_steady;
    if (check != FACTS_CHECK_ONCE && may_hide_writes &&
        stamp_age_ms(&contents.stamp) < DISTRUST_WATCHED_MS)
        watch_distrust(path);
    return fact_holds(fact, &contents);
}

bool facts_hold(const struct string_map *facts, const struct string_map *roots,
                enum facts_check check)
{
    MAP_FOR_EACH (fact, facts) {
        if (links_place(fact))
            continue;
        AUTO_FREE char *path = place_locate(fact->key, roots);
        if (!place_holds(path, fact->value, check))
            return false;
    }
    return !links_find_change(facts, roots, check == FACTS_WATCH_PRESENT, &(struct link_change){0});
}

struct digest facts_digest(const struct string_map *facts)
{
    json_auto_t *json = codec_write(&map_codec, facts);
    return digest_of_json(json);
}
