#include "cache/keys/facts.h"

#include "cache/keys/watch.h"

#define FOLDER "folder"

char *facts_locate(const char *place, const struct string_map *roots)
{
    if (place[0] == '/')
        return must_copy(place);
    AUTO_FREE char *name = must_copy_bytes(place, strcspn(place, "/"));
    const char *root = map_get(roots, name);
    return root ? must_format("%s%s", root, place + strlen(name)) : NULL;
}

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
    return fact && strlen(fact) == DIGEST_HEX_LENGTH;
}

static bool place_holds(const char *path, const char *fact, enum facts_check check)
{
    bool is_absent = !path || (check != FACTS_CHECK_ONCE && watch_path(path).kind == STAMP_ABSENT);
    if (is_absent && check == FACTS_WATCH_PRESENT)
        return true;
    if (!path)
        return false;
    struct contents contents = contents_of_path(path);
    return fact_holds(fact, &contents);
}

bool facts_hold(const struct string_map *facts, const struct string_map *roots,
                enum facts_check check)
{
    MAP_FOR_EACH (fact, facts) {
        AUTO_FREE char *path = facts_locate(fact->key, roots);
        if (!place_holds(path, fact->value, check))
            return false;
    }
    return true;
}

struct digest facts_digest(const struct string_map *facts)
{
    json_auto_t *json = codec_write(&map_codec, facts);
    return digest_of_json(json);
}
