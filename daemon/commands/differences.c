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
    list->items = must_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] =
        (struct difference){must_copy(kind), must_copy(name), json_incref(cached),
                            json_incref(requested), .message = must_copy(message)};
    return &list->items[list->count++];
}

/* Another name, source or target sets an entry further apart than a changed option does. */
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

/* ---- Comparing two values. `what` names them in the message. ---- */

static char *spell(const json_t *value)
{
    if (!value)
        return must_copy("not set");
    if (json_is_null(value))
        return must_copy("undefined");
    return json_is_string(value) ? must_format("'%s'", json_string_value(value))
                                 : must(json_dumps(value, JSON_ENCODE_ANY));
}

static void compare_values(struct differences *list, const char *kind, const char *what,
                           const char *name, json_t *cached, json_t *requested)
{
    if (cached == requested || json_equal(cached, requested))
        return;
    AUTO_FREE char *was = spell(cached);
    AUTO_FREE char *is = spell(requested);
    differences_add(list, kind, name, cached, requested, "%s%s%s is %s; it was %s", what,
                    name ? " " : "", name ? name : "", is, was);
}

static void compare_members(struct differences *list, const char *kind, const char *what,
                            json_t *cached, json_t *requested)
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

static void compare_lists(struct differences *list, const char *kind, const char *what,
                          json_t *cached, json_t *requested)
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

/* Each value is a file's digest, or else there is no such file. */
static void compare_files(struct differences *list, const char *kind, const char *path,
                          json_t *cached, json_t *requested)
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

void differences_of_facts(struct differences *list, const char *kind,
                          const struct string_map *facts, const struct string_map *roots)
{
    MAP_FOR_EACH (fact, facts) {
        AUTO_FREE char *path = facts_locate(fact->key, roots);
        struct contents contents = path ? contents_of_path(path) : (struct contents){0};
        if (fact_holds(fact->value, &contents))
            continue;
        AUTO_FREE char *found = fact_of(&contents);
        json_auto_t *cached = codec_write(&text_codec, &fact->value);
        json_auto_t *requested = codec_write(&text_codec, &found);
        compare_files(list, kind, path ? path : fact->key, cached, requested);
    }
}

/* ---- Comparing an entry with a request ---- */

/* Returns the main file's digest, and takes it out of `headers` if the request brought it. */
static json_t *take_source(const json_t *inputs, json_t *headers)
{
    const char *name = json_get_string(inputs, "name");
    json_t *on_disk = json_object_get(inputs, "source");
    json_t *source = json_incref(on_disk ? on_disk : json_object_get(headers, name));
    if (!on_disk)
        json_object_del(headers, name);
    return source;
}

static void compare_texts(struct differences *list, const json_t *cached, const json_t *requested)
{
    json_auto_t *old_headers = json_copy(json_object_get(cached, "headers"));
    json_auto_t *new_headers = json_copy(json_object_get(requested, "headers"));
    json_auto_t *old_source = take_source(cached, old_headers);
    json_auto_t *new_source = take_source(requested, new_headers);
    compare_files(list, "source", json_get_string(requested, "name"), old_source, new_source);
    if (!json_object_get(cached, "source") != !json_object_get(requested, "source"))
        differences_add(list, "file", NULL, NULL, NULL,
                        "one names a file, and the other brings its source in the spec");
    json_auto_t *united = json_copy(new_headers);
    json_object_update(united, old_headers);
    for (void *at = json_object_iter(united); at; at = json_object_iter_next(united, at)) {
        const char *name = json_object_iter_key(at);
        compare_files(list, "header", name, json_object_get(old_headers, name),
                      json_object_get(new_headers, name));
    }
}

/* A family's macros follow from its parameters and the processor, so those are reported instead. */
static void compare_macros(struct differences *list, const struct entry *entry,
                           const struct request_key *key)
{
    json_t *cached = json_object_get(entry->inputs, "defines");
    json_t *params = entry->labels.params;
    const struct unit *unit = key->unit;
    if (json_equal(cached, json_object_get(key->inputs, "defines")))
        return;
    if (unit->params && !json_equal(params, unit->params))
        compare_members(list, "param", "the parameter", params, unit->params);
    else if (!unit->params || entry->target.arch == unit->target.arch)
        compare_members(list, "define", "the define", cached,
                        json_object_get(key->inputs, "defines"));
}

static void compare_settings(struct differences *list, const json_t *cached,
                             const json_t *requested)
{
    static const struct {
        const char *field;
        const char *what;
    } settings[] = {
        {"name", "the source's name"}, {"include_dirs", "the number of include folders"},
        {"dialect", "the dialect"},    {"cuda_arch", "--cuda-arch"},
        {"prelude", "the prelude"},    {"default_cuda_arch", "-arch"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        compare_values(list, settings[i].field, settings[i].what, NULL,
                       json_object_get(cached, settings[i].field),
                       json_object_get(requested, settings[i].field));
    if (!json_equal(json_object_get(cached, "shims"), json_object_get(requested, "shims")) ||
        !json_equal(json_object_get(cached, "recipe"), json_object_get(requested, "recipe")))
        differences_add(list, "release", NULL, NULL, NULL, "another release of Kiln compiled it");
}

static void compare_targets(struct differences *list, const struct entry *entry,
                            const struct unit *unit)
{
    json_auto_t *built = json_string(entry->target.id);
    json_auto_t *wanted = json_string(unit->target.id);
    if (!target_serves(&entry->target, &unit->target))
        compare_values(list, "target", "the target", NULL, built, wanted);
    json_auto_t *version = json_integer(entry->report.code_object_version);
    json_auto_t *newest = json_integer(unit->code_object_version);
    if (unit->code_object_version && json_integer_value(version) > unit->code_object_version)
        differences_add(list, "code_object_version", NULL, version, newest,
                        "its code object is version %d; this runtime loads up to %d",
                        (int)json_integer_value(version), unit->code_object_version);
}

/* A client that may not compile is served by any toolchain's entry, so none differs for it. */
static void compare_toolchains(struct differences *list, const struct entry *entry,
                               const struct miss *miss)
{
    struct digest own =
        miss->lookup.may_compile ? toolchain_digest(miss->toolchain) : entry->toolchain;
    if (digest_equals(&own, &entry->toolchain))
        return;
    json_auto_t *cached = text_to_json(entry->labels.toolchain);
    json_auto_t *requested = text_to_json(miss->toolchain->layout.name);
    if (json_equal(cached, requested))
        differences_add(list, "toolchain", NULL, cached, requested,
                        "the toolchain is another build of %s", json_string_value(requested));
    else
        compare_values(list, "toolchain", "the toolchain", NULL, cached, requested);
}

void differences_of_request(struct differences *list, const struct entry *entry,
                            const struct miss *miss)
{
    const struct request_key *key = miss->key;
    compare_texts(list, entry->inputs, key->inputs);
    compare_macros(list, entry, key);
    compare_lists(list, "option", "option", json_object_get(entry->inputs, "options"),
                  json_object_get(key->inputs, "options"));
    compare_lists(list, "name_expression", "name expression",
                  json_object_get(entry->inputs, "names"), json_object_get(key->inputs, "names"));
    compare_settings(list, entry->inputs, key->inputs);
    compare_targets(list, entry, key->unit);
    compare_toolchains(list, entry, miss);
}
