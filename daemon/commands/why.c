/* The command that explains a miss. It watches a dry run of the real ladder walk, so the two cannot
 * disagree, and for each rung that misses it finds the entry that comes nearest to serving. */
#include "cache/keys/facts.h"
#include "daemon/commands/commands.h"
#include "daemon/request/ladder_walk.h"

#include <limits.h>

enum { MAX_SYSTEM_HEADERS_NAMED = 3 };

/* ---- Differences: the reasons why an entry does not serve a request ---- */

struct difference {
    char *kind;
    char *name;                 /* The header, macro or option that differs, or NULL. */
    json_t *cached, *requested; /* The two values. Either is NULL if that side has none. */
    char *message;
    int64_t departed_ms; /* If the difference is that the entry was removed, this is the time. */
};

/* The list starts as all zeros. */
struct differences {
    struct difference *items;
    size_t count;
};

#define FIELD(NAME) MEMBER(struct difference, NAME)
static const struct codec difference_codec =
    STRUCT_CODEC(struct difference, FIELD(kind), FIELD(name), FIELD(cached), FIELD(requested),
                 FIELD(message), OPTIONAL(struct difference, departed_ms));
static const struct codec differences_codec = LIST_CODEC(&difference_codec);

#define AUTO_DIFFERENCES __attribute__((cleanup(differences_clear))) struct differences
static void differences_clear(struct differences *list)
{
    codec_clear(&differences_codec, list);
}

/* Adds a difference, with references of its own to the values, and returns it. */
__attribute__((format(printf, 6, 7))) static struct difference *
differences_add(struct differences *list, const char *kind, const char *name, json_t *cached,
                json_t *requested, const char *format, ...)
{
    char message[1024];
    FORMAT_INTO(message, format);
    struct difference difference = {must_copy(kind), must_copy(name), json_incref(cached),
                                    json_incref(requested), .message = must_copy(message)};
    return APPEND(list->items, list->count, difference);
}

/* Returns how far apart the differences put the entry and the request, or 0 if there are none.
 * Another name, source or target counts for more than a changed option does. */
static int differences_weigh(const struct differences *list)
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

/* Compares facts (see cache/keys/facts.h) with the disk. `kind` is "header" or "system_header". */
static void compare_facts(struct differences *list, const char *kind,
                          const struct string_map *facts, const struct string_map *roots)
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

/* ---- Comparing an entry with a request ---- */

/* Lends the digest of the main file, whether that is on disk or the request brought it. */
static json_t *source_digest(const json_t *inputs)
{
    json_t *on_disk = json_object_get(inputs, "source");
    const json_t *brought = json_object_get(inputs, "headers");
    return on_disk ? on_disk : json_object_get(brought, json_get_string(inputs, "name"));
}

/* Returns the digests of the files that the request brought, without the main file's. */
static json_t *header_digests(const json_t *inputs)
{
    json_t *headers = json_copy(json_object_get(inputs, "headers"));
    if (!json_object_get(inputs, "source"))
        json_object_del(headers, json_get_string(inputs, "name"));
    return headers;
}

static void compare_texts(struct differences *list, const json_t *cached, const json_t *requested)
{
    compare_files(list, "source", json_get_string(requested, "name"), source_digest(cached),
                  source_digest(requested));
    if (!json_object_get(cached, "source") != !json_object_get(requested, "source"))
        differences_add(list, "file", NULL, NULL, NULL,
                        "one names a file, and the other brings its source in the spec");
    json_auto_t *old_headers = header_digests(cached);
    json_auto_t *new_headers = header_digests(requested);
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

/* Compares what the request says, its target and its toolchain. This reads no user's file. */
static void compare_request(struct differences *list, const struct entry *entry,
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

/* ---- The nearest entry ---- */

struct search {
    const struct miss *miss;
    const struct reader *reader; /* The store or bundle that is being searched. */
    bool found_damage;           /* An entry for this very request cannot be read. */

    /* These describe the nearest entry so far. */
    struct entry *entry;
    const struct reader *found_in; /* NULL if only the entry's tombstone is left. */
    struct differences differences;
    int weight;
};

static bool is_related(const struct entry *entry, const struct request_key *key)
{
    return digest_equals(&entry->request, &key->digest) ||
           (text_equals(entry->labels.family, key->unit->family) &&
            (text_equals(entry->labels.name, key->unit->name) ||
             json_equal(source_digest(entry->inputs), source_digest(key->inputs))));
}

/* Returns whether the entry is now the nearest. Of two that are equally near, the first stays. */
static bool consider(struct search *search, struct entry *entry)
{
    if (!is_related(entry, search->miss->key))
        return false;
    AUTO_DIFFERENCES differences = {0};
    compare_request(&differences, entry, search->miss);
    if (differences_weigh(&differences) < search->weight)
        compare_facts(&differences, "header", &entry->files, &search->miss->key->roots);
    if (differences_weigh(&differences) >= search->weight)
        return false;
    entry_unref(search->entry);
    differences_clear(&search->differences);
    search->entry = entry_ref(entry);
    search->found_in = search->reader;
    search->weight = differences_weigh(&differences);
    codec_copy(&differences_codec, &differences, &search->differences);
    return true;
}

static void consider_entry(struct search *search, const struct digest *key)
{
    AUTO_ENTRY *entry = store_get(search->reader->sql, key);
    if (entry)
        consider(search, entry);
    else if (sql_run(search->reader->sql, "SELECT 1 FROM entries WHERE key = ? AND request = ?",
                     "dd", key, &search->miss->key->digest))
        search->found_damage = true;
}

static void consider_tombstone(struct search *search, const struct digest *key)
{
    struct tombstone tombstone = store_get_tombstone(search->reader->sql, key);
    if (tombstone.entry && consider(search, tombstone.entry)) {
        struct difference *removal =
            differences_add(&search->differences, removal_names[tombstone.cause], NULL, NULL, NULL,
                            "it was %s", removal_phrases[tombstone.cause]);
        removal->departed_ms = tombstone.removed_ms;
        search->found_in = NULL;
    }
    entry_unref(tombstone.entry);
}

/* The likeliest candidates come first. A group is skipped if none in it could be nearer. */
static const struct candidates {
    const char *query;
    const char *types; /* ?1 is the request's digest, ?2 its source's name, and ?3 its target. */
    void (*consider)(struct search *search, const struct digest *key);
    int least_weight;
} groups[] = {
    {"SELECT key FROM entries WHERE request = ?1 ORDER BY arch = ?3 DESC, used_ms DESC LIMIT 256",
     "dtt", consider_entry, 0},
    {"SELECT key FROM tombstones WHERE request = ?1 ORDER BY id DESC LIMIT 256", "d",
     consider_tombstone, 0},
    {"SELECT key FROM entries WHERE name = ?2 AND request != ?1 AND kind = 'kernel'"
     " ORDER BY arch = ?3 DESC, used_ms DESC LIMIT 2048",
     "dtt", consider_entry, 1},
    {"SELECT key FROM entries WHERE name != ?2 AND kind = 'kernel' AND family IS NULL"
     " ORDER BY used_ms DESC LIMIT 256",
     "dt", consider_entry, 5},
};

static void search_group(struct search *search, const struct candidates *group)
{
    const struct request_key *key = search->miss->key;
    struct sql *sql = search->reader->sql;
    sqlite3_stmt *rows = sql_query(sql, group->query, group->types, &key->digest, key->unit->name,
                                   key->unit->target.id);
    while (search->weight > group->least_weight && sql_next(sql, rows)) {
        struct digest found = sql_column_digest(rows, 0);
        group->consider(search, &found);
    }
    sqlite3_reset(rows);
    sql_check(sql, NULL);
}

/* An entry has hundreds of system headers, so they are compared only for the nearest entry. An
 * upgrade changes most of them, so only the first few are named. */
static void add_system_headers(struct search *search)
{
    const struct miss *miss = search->miss;
    if (!search->found_in || !miss->lookup.may_compile)
        return;
    struct digest toolchain = toolchain_digest(miss->toolchain);
    AUTO_MAP facts = {0};
    if (digest_equals(&toolchain, &search->entry->toolchain))
        store_get_system_facts(search->found_in->sql, &search->entry->system, &facts);
    AUTO_DIFFERENCES changes = {0};
    compare_facts(&changes, "system_header", &facts, &miss->toolchain->layout.roots);
    for (size_t i = 0, named = 0; i < changes.count; i++) {
        const struct difference *change = &changes.items[i];
        /* A bundle's entry serves even where a system header that it read is missing. */
        bool is_harmless = search->found_in->is_bundle && json_is_null(change->requested);
        if (!is_harmless && named++ < MAX_SYSTEM_HEADERS_NAMED)
            differences_add(&search->differences, change->kind, change->name, change->cached,
                            change->requested, "%s", change->message);
    }
}

static json_t *describe_entry(const struct search *search)
{
    const struct entry *entry = search->entry;
    const struct reader *reader = search->found_in;
    AUTO_FREE char *settings = entry_settings(entry);
    return json_pack("{s:o, s:s, s:s?, s:s?, s:s?, s:s, s:o?}", "key", digest_to_json(&entry->key),
                     "arch", entry->target.id, "name", entry->labels.name, "template",
                     entry->labels.family, "variant", entry->labels.variant, "settings", settings,
                     "bundle", reader && reader->is_bundle ? text_to_json(reader->path) : NULL);
}

/* Sets a rung's `nearest` and `differences`. */
static void explain_miss(const struct readers *readers, const struct miss *miss, json_t *rung)
{
    struct search search = {miss, .weight = INT_MAX};
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        for (size_t i = 0; i < readers->count; i++) {
            search.reader = &readers->items[i];
            search_group(&search, &groups[group]);
        }
    }
    add_system_headers(&search);
    if (miss->key->mentions_clock)
        differences_add(
            &search.differences, "uncacheable", NULL, NULL, NULL,
            "it holds __TIME__, __DATE__ or __TIMESTAMP__, and is never cached if it uses one");
    if (search.found_damage || (search.entry && search.differences.count == 0))
        differences_add(&search.differences, "damaged", NULL, NULL, NULL,
                        "an entry for this request cannot be read; see 'kiln fsck'");
    json_object_set_new(rung, "nearest", search.entry ? describe_entry(&search) : json_null());
    json_object_set_new(rung, "differences", codec_write(&differences_codec, &search.differences));
    differences_clear(&search.differences);
    entry_unref(search.entry);
}

/* ---- The dry run ---- */

struct dry_run {
    struct ladder_walk walk; /* This comes first, so that on_rung() can find the rest. */
    struct readers readers;
    json_t *rungs;
    bool misses;
};

static json_t *add_rung(struct dry_run *run, const char *cache)
{
    const struct ladder_walk *walk = &run->walk;
    const struct unit *unit = walk->spec.ladder.rungs[walk->rung].unit;
    json_t *rung = json_pack("{s:s, s:s?, s:s, s:s, s:n, s:n, s:n, s:[]}", "name", unit->name,
                             "template", unit->family, "variant", unit->variant, "cache", cache,
                             "key", "reason", "nearest", "differences");
    json_array_append_new(run->rungs, rung);
    return rung;
}

static json_t *add_miss(struct dry_run *run)
{
    json_t *rung = add_rung(run, origin_names[ORIGIN_COMPILE]);
    explain_miss(&run->readers, &run->walk.miss, rung);
    run->misses = true;
    return rung;
}

static void on_rung(struct ladder_walk *walk, enum kiln_class failure)
{
    const struct outcome *outcome = &walk->outcome;
    struct dry_run *run = (struct dry_run *)walk;
    bool misses = failure == KILN_FROZEN || failure == KILN_NO_TOOLCHAIN;
    json_t *rung = misses ? add_miss(run) : add_rung(run, origin_names[outcome->origin]);
    if (outcome->entry)
        json_object_set_new(rung, "key", digest_to_json(&outcome->entry->key));
    const struct result *result = &walk->result;
    if (failure != KILN_CLASS_NONE)
        json_object_set_new(
            rung, "reason",
            codec_write(&reason_codec, &result->attempts.items[result->attempts.count - 1].reason));
}

static void walk_ladder(struct call *call, struct dry_run *run)
{
    struct ladder_walk *walk = &run->walk;
    struct reply *reply = ladder_walk_advance(walk);
    if (!reply) {
        add_miss(run);
    } else if (reply->status == KILN_ERROR && !failure_class(reply->reason)->falls_back) {
        json_auto_t *result = json_loadb(reply->json, reply->json_size, 0, NULL);
        error_from_json(&call->error, json_object_get(result, "reason"));
    }
    AUTO_FREE char *notice = result_notice(&walk->result);
    json_object_update_new(call->answer,
                           json_pack("{s:s, s:b, s:b, s:O, s:o*}", "arch", walk->spec.target.id,
                                     "misses", run->misses, "compiles", !reply, "rungs", run->rungs,
                                     "notice", text_to_json(notice)));
    reply_unref(reply);
}

static void why(struct call *call)
{
    json_t *spec = NULL;
    const char *folder = "";
    if (!fields_object(call->arguments, "spec", &spec, &call->error) ||
        !fields_string(call->arguments, "folder", &folder, &call->error))
        return;
    AUTO_FREE char *text = spec ? must(json_dumps(spec, JSON_COMPACT)) : must_copy("{}");
    struct wire_frame frame = {
        .json = text, .json_size = strlen(text), .data = folder, .data_size = strlen(folder)};
    struct dry_run run = {{call->context, &frame, .on_rung = on_rung}, .rungs = json_array()};
    if (call_open_readers(call, &run.readers))
        walk_ladder(call, &run);
    ladder_walk_clear(&run.walk);
    readers_clear(&run.readers);
    json_decref(run.rungs);
}

const struct daemon_command daemon_why = {"why", .work = why};
