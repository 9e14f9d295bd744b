#include "daemon/commands/contrast.h"

#include "cache/keys/facts.h"
#include "client/base/base.h"

void contrast_files(json_t *list, const char *kind, const struct string_map *facts,
                    const struct string_map *roots)
{
    MAP_FOR_EACH (fact, facts) {
        AUTO_FREE char *path = facts_locate(fact->key, roots);
        struct contents contents = path ? contents_of_path(path) : (struct contents){0};
        if (fact_holds(fact->value, &contents))
            continue;
        AUTO_FREE char *found = fact_of(&contents);
        json_auto_t *cached = codec_write(&text_codec, &fact->value);
        json_auto_t *requested = codec_write(&text_codec, &found);
        differences_of_files(list, kind, path ? path : fact->key, cached, requested);
    }
}

/* The main file is on disk, or among those that travel with the request. */
static json_t *take_source(const json_t *inputs, json_t *headers)
{
    const char *name = json_get_string(inputs, "name");
    json_t *on_disk = json_object_get(inputs, "source");
    json_t *source = json_incref(on_disk ? on_disk : json_object_get(headers, name));
    if (!on_disk)
        json_object_del(headers, name);
    return source;
}

static void compare_texts(json_t *list, const json_t *cached, const json_t *requested)
{
    json_auto_t *old_headers = json_copy(json_object_get(cached, "headers"));
    json_auto_t *new_headers = json_copy(json_object_get(requested, "headers"));
    json_auto_t *old_source = take_source(cached, old_headers);
    json_auto_t *new_source = take_source(requested, new_headers);
    differences_of_files(list, "source", json_get_string(requested, "name"), old_source,
                         new_source);
    if (!json_object_get(cached, "source") != !json_object_get(requested, "source"))
        differences_add(list, "file", NULL, NULL, NULL,
                        "one names a file, and the other brings its source in the spec");
    json_auto_t *united = json_copy(new_headers);
    json_object_update(united, old_headers);
    for (void *at = json_object_iter(united); at; at = json_object_iter_next(united, at)) {
        const char *name = json_object_iter_key(at);
        differences_of_files(list, "header", name, json_object_get(old_headers, name),
                             json_object_get(new_headers, name));
    }
}

/* A family's macros follow from its parameters and the processor, so those are named instead. */
static void compare_macros(json_t *list, const struct entry *entry, const struct request_key *key)
{
    json_t *cached = json_object_get(entry->inputs, "defines");
    json_t *params = entry->labels.params;
    const struct unit *unit = key->unit;
    if (json_equal(cached, json_object_get(key->inputs, "defines")))
        return;
    if (unit->params && !json_equal(params, unit->params))
        differences_of_members(list, "param", "the parameter", params, unit->params);
    else if (!unit->params || entry->target.arch == unit->target.arch)
        differences_of_members(list, "define", "the define", cached,
                               json_object_get(key->inputs, "defines"));
}

static void compare_settings(json_t *list, const json_t *cached, const json_t *requested)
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
        differences_of_values(list, settings[i].field, settings[i].what, NULL,
                              json_object_get(cached, settings[i].field),
                              json_object_get(requested, settings[i].field));
    if (!json_equal(json_object_get(cached, "shims"), json_object_get(requested, "shims")) ||
        !json_equal(json_object_get(cached, "recipe"), json_object_get(requested, "recipe")))
        differences_add(list, "release", NULL, NULL, NULL, "another release of Kiln compiled it");
}

static void compare_targets(json_t *list, const struct entry *entry, const struct unit *unit)
{
    json_auto_t *built = json_string(entry->target.id);
    json_auto_t *wanted = json_string(unit->target.id);
    if (!target_serves(&entry->target, &unit->target))
        differences_of_values(list, "target", "the target", NULL, built, wanted);
    json_auto_t *version = json_integer(entry->report.code_object_version);
    json_auto_t *newest = json_integer(unit->code_object_version);
    if (unit->code_object_version && json_integer_value(version) > unit->code_object_version)
        differences_add(list, "code_object_version", NULL, version, newest,
                        "its code object is version %d; this runtime loads up to %d",
                        (int)json_integer_value(version), unit->code_object_version);
}

/* Where nothing may be compiled, any toolchain's entry serves. */
static void compare_toolchains(json_t *list, const struct entry *entry, const struct miss *miss)
{
    struct digest own =
        miss->lookup.may_compile ? toolchain_digest(miss->toolchain) : entry->toolchain;
    if (digest_equals(&own, &entry->toolchain))
        return;
    json_auto_t *cached = text_to_json(entry->labels.toolchain);
    json_auto_t *requested = text_to_json(toolchain_layout(miss->toolchain)->name);
    if (json_equal(cached, requested))
        differences_add(list, "toolchain", NULL, cached, requested,
                        "the toolchain is another build of %s", json_string_value(requested));
    else
        differences_of_values(list, "toolchain", "the toolchain", NULL, cached, requested);
}

void contrast_request(json_t *list, const struct entry *entry, const struct miss *miss)
{
    const struct request_key *key = miss->key;
    compare_texts(list, entry->inputs, key->inputs);
    compare_macros(list, entry, key);
    differences_of_lists(list, "option", "option", json_object_get(entry->inputs, "options"),
                         json_object_get(key->inputs, "options"));
    differences_of_lists(list, "name_expression", "name expression",
                         json_object_get(entry->inputs, "names"),
                         json_object_get(key->inputs, "names"));
    compare_settings(list, entry->inputs, key->inputs);
    compare_targets(list, entry, key->unit);
    compare_toolchains(list, entry, miss);
}
