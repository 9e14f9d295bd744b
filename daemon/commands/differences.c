#include "daemon/commands/differences.h"

#include "cache/keys/facts.h"

#define FIELD(NAME) MEMBER(struct difference, NAME)
static const struct codec difference_codec =
    STRUCT_CODEC(struct difference, FIELD(kind), FIELD(name), FIELD(cached), FIELD(requested),
                 FIELD(message), OPTIONAL(struct difference, departed_ms));
const struct codec differences_codec = LIST_CODEC(&difference_codec);

void differences_clear(struct differences *list)
{
    codec_clear(&differences_codec, list);
}

struct difference *differences_add(struct differences *list, const char *kind, const char *name,
                                   json_t *cached, json_t *requested, const char *format, ...)
{
    char message[1024];
    FORMAT_INTO(message, format);
    struct difference difference = {must_copy(kind), must_copy(name), json_incref(cached),
                                    json_incref(requested), .message = must_copy(message)};
    return APPEND(list->items, list->count, difference);
}

/* Another name, source or target counts for more than a changed option does. */
int differences_weigh(const struct differences *list)
{
    static const struct {
        const char *kind;
        int extra_weight;
    } heavy[] = {{"name", 4}, {"source", 3}, {"target", 1}};
    int weight = (int)list->count;
    for (size_t i = 0; i < list->count; i++) {
        for (size_t row = 0; row < COUNT_OF(heavy); row++)
            weight +=
                text_equals(heavy[row].kind, list->items[i].kind) ? heavy[row].extra_weight : 0;
    }
    return weight;
}

/* ---- Comparing two values ---- */

static char *spell(const json_t *value)
{
    if (!value)
        return must_copy("not set");
    if (json_is_null(value))
        return must_copy("undefined");
    return json_is_string(value) ? must_format("'%s'", json_string_value(value))
                                 : must(json_dumps(value, JSON_ENCODE_ANY));
}

void compare_values(struct differences *list, const char *kind, const char *what, const char *name,
                    json_t *cached, json_t *requested)
{
    if (cached == requested || json_equal(cached, requested))
        return;
    AUTO_FREE char *was = spell(cached);
    AUTO_FREE char *is = spell(requested);
    differences_add(list, kind, name, cached, requested, "%s%s%s is %s; it was %s", what,
                    name ? " " : "", name ? name : "", is, was);
}

void compare_members(struct differences *list, const char *kind, const char *what, json_t *cached,
                     json_t *requested)
{
    json_auto_t *united = json_object();
    json_object_update(united, cached);
    json_object_update(united, requested);
    for (void *at = json_object_iter(united); at; at = json_object_iter_next(united, at)) {
        const char *name = json_object_iter_key(at);
        compare_values(list, kind, what, name, json_object_get(cached, name),
                       json_object_get(requested, name));
    }
}

void compare_lists(struct differences *list, const char *kind, const char *what, json_t *cached,
                   json_t *requested)
{
    size_t before = list->count;
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (requested, index, item) {
        const char *text = json_string_value(item);
        if (!json_array_has_string(cached, text))
            differences_add(list, kind, text, NULL, item, "the %s %s is new", what, text);
    }
    json_array_foreach (cached, index, item) {
        const char *text = json_string_value(item);
        if (text && !json_array_has_string(requested, text))
            differences_add(list, kind, text, item, NULL, "the %s %s is no longer given", what,
                            text);
    }
    if (list->count == before && !json_equal(cached, requested))
        differences_add(list, kind, NULL, cached, requested,
                        "the %ss are in another order, or repeated", what);
}

void compare_files(struct differences *list, const char *kind, const char *path, json_t *cached,
                   json_t *requested)
{
    if (json_equal(cached, requested))
        return;
    const char *change = "has changed";
    if (!json_is_string(cached))
        change = "is there now, and was not";
    else if (!json_is_string(requested))
        change = "is gone";
    const char *what = text_equals(kind, "system_header") ? "system header" : kind;
    differences_add(list, kind, path, cached, requested, "the %s %s %s", what, path, change);
}

static void compare_links(struct differences *list, const char *kind,
                          const struct string_map *facts, const struct string_map *roots)
{
    struct link_change change;
    if (!links_find_change(facts, roots, false, &change))
        return;
    AUTO_FREE char *path = place_locate(change.place, roots);
    AUTO_FREE char *other = place_locate(change.other, roots);
    if (!path || !other)
        return;
    json_auto_t *twin = text_to_json(other);
    const char *what = file_is_folder(path) || file_is_folder(other) ? "folder" : "file";
    if (change.were_one)
        differences_add(list, kind, path, twin, NULL, "%s and %s were one %s, and are not now",
                        other, path, what);
    else
        differences_add(list, kind, path, NULL, twin, "%s and %s are one %s now, and were not",
                        other, path, what);
}

void compare_facts(struct differences *list, const char *kind, const struct string_map *facts,
                   const struct string_map *roots)
{
    size_t before = list->count;
    MAP_FOR_EACH (fact, facts) {
        if (links_place(fact))
            continue;
        AUTO_FREE char *path = place_locate(fact->key, roots);
        struct contents contents = path ? contents_of_path(path) : (struct contents){0};
        if (fact_holds(fact->value, &contents))
            continue;
        AUTO_FREE char *found = fact_of(&contents);
        json_auto_t *cached = codec_write(&text_codec, &fact->value);
        json_auto_t *requested = codec_write(&text_codec, &found);
        compare_files(list, kind, path ? path : fact->key, cached, requested);
    }
    /* A file that is gone, or has changed apart from its twin, needs no second mention. */
    if (list->count == before)
        compare_links(list, kind, facts, roots);
}
