#include "cache/keys/links.h"

#include "cache/keys/place.h"

#define MARK "="

struct short_text links_identity(const struct stamp *stamp)
{
    return short_text_format("%" PRIu64 ":%" PRIu64, stamp->device, stamp->inode);
}

void links_add_facts(struct string_map *facts, const struct string_map *identities)
{
    AUTO_MAP first_places = {0};
    MAP_FOR_EACH (place, identities) {
        const char *first = map_get(&first_places, place->value);
        if (!first || strcmp(place->key, first) < 0)
            map_set(&first_places, place->value, place->key);
    }
    MAP_FOR_EACH (place, identities) {
        AUTO_FREE char *key = must_format(MARK "%s", place->key);
        map_set(facts, key, map_get(&first_places, place->value));
    }
}

const char *links_place(const struct string_pair *fact)
{
    return fact->value ? text_after(fact->key, MARK) : NULL;
}

static struct stamp look(const char *place, const struct string_map *roots)
{
    AUTO_FREE char *path = place_locate(place, roots);
    return path ? stamp_of_path(path) : (struct stamp){.kind = STAMP_ABSENT};
}

bool links_find_change(const struct string_map *facts, const struct string_map *roots,
                       bool skips_absent, struct link_change *change)
{
    /* Both lead to the key of a fact that has been checked: one from what is at its place now, and
     * the other from its value. Nothing has changed for as long as the two agree. */
    AUTO_MAP by_identity = {0};
    AUTO_MAP by_value = {0};
    MAP_FOR_EACH (fact, facts) {
        const char *place = links_place(fact);
        if (!place)
            continue;
        struct stamp stamp = look(place, roots);
        bool is_absent = stamp.kind == STAMP_ABSENT;
        if (is_absent && skips_absent)
            continue;
        struct short_text identity = links_identity(&stamp);
        const char *twin_now = is_absent ? NULL : map_get(&by_identity, identity.text);
        const char *twin_then = map_get(&by_value, fact->value);
        if (!text_equals(twin_now, twin_then)) {
            const struct string_pair *other = map_find(facts, twin_then ? twin_then : twin_now);
            *change = (struct link_change){place, links_place(other), twin_then != NULL};
            return true;
        }
        map_set(&by_identity, identity.text, fact->key);
        map_set(&by_value, fact->value, fact->key);
    }
    return false;
}
