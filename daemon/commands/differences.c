#include "daemon/commands/differences.h"

#include "client/base/base.h"

json_t *differences_add(json_t *list, const char *kind, const char *name, json_t *cached,
                        json_t *requested, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_t *difference = json_pack("{s:s, s:o?, s:O?, s:O?, s:o}", "kind", kind, "name",
                                   name ? text_to_json(name) : NULL, "cached", cached, "requested",
                                   requested, "message", text_to_json(message));
    json_array_append_new(list, difference);
    return difference;
}

int differences_weigh(const json_t *list)
{
    static const struct {
        const char *kind;
        int more;
    } heavy[] = {{"name", 4}, {"source", 3}, {"target", 1}};
    int weight = (int)json_array_size(list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *kind = json_get_string(json_array_get(list, i), "kind");
        for (size_t row = 0; row < COUNT_OF(heavy); row++)
            weight += text_equals(heavy[row].kind, kind) ? heavy[row].more : 0;
    }
    return weight;
}

static char *spell(const json_t *value)
{
    if (!value)
        return must_copy("not set");
    if (json_is_null(value))
        return must_copy("undefined");
    return json_is_string(value) ? must_format("'%s'", json_string_value(value))
                                 : must(json_dumps(value, JSON_ENCODE_ANY));
}

void differences_of_values(json_t *list, const char *kind, const char *what, const char *name,
                           json_t *cached, json_t *requested)
{
    if (cached == requested || json_equal(cached, requested))
        return;
    AUTO_FREE char *was = spell(cached);
    AUTO_FREE char *is = spell(requested);
    differences_add(list, kind, name, cached, requested, "%s%s%s is %s; it was %s", what,
                    name ? " " : "", name ? name : "", is, was);
}

void differences_of_members(json_t *list, const char *kind, const char *what, json_t *cached,
                            json_t *requested)
{
    json_auto_t *united = json_object();
    json_object_update(united, cached);
    json_object_update(united, requested);
    for (void *at = json_object_iter(united); at; at = json_object_iter_next(united, at)) {
        const char *name = json_object_iter_key(at);
        differences_of_values(list, kind, what, name, json_object_get(cached, name),
                              json_object_get(requested, name));
    }
}

void differences_of_lists(json_t *list, const char *kind, const char *what, json_t *cached,
                          json_t *requested)
{
    size_t before = json_array_size(list);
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
    if (json_array_size(list) == before && !json_equal(cached, requested))
        differences_add(list, kind, NULL, cached, requested,
                        "the %ss are in another order, or repeated", what);
}

void differences_of_files(json_t *list, const char *kind, const char *path, json_t *cached,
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
