/* The command that explains a miss. It watches a dry run of the real ladder walk, so the two cannot
 * disagree, and for each rung that misses it finds the entry that comes nearest to serving. */
#include "cache/entry/build_step.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/differences.h"
#include "daemon/request/ladder_walk.h"

#include <limits.h>

enum { MAX_SYSTEM_HEADERS_NAMED = 3 };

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
        {"name", "the source's name"},
        {"include_dirs", "the number of include folders"},
        {"dialect", "the dialect"},
        {"cuda_arch", "--cuda-arch"},
        {"prelude", "the prelude"},
        {"default_cuda_arch", "-arch"},
        {"ptx", "--ptx"},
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

/* Most clients that may not compile are served by any toolchain's entry, so none differs for them.
 */
static bool has_other_toolchain(const struct entry *entry, const struct miss *miss)
{
    if (!miss->toolchain || !(miss->lookup.may_compile || miss->lookup.needs_own_toolchain))
        return false;
    struct digest own = toolchain_digest(miss->toolchain);
    return !digest_equals(&own, &entry->toolchain);
}

static void compare_toolchains(struct differences *list, const struct entry *entry,
                               const struct miss *miss)
{
    if (!has_other_toolchain(entry, miss))
        return;
    json_auto_t *cached = text_to_json(entry->labels.toolchain);
    json_auto_t *requested = text_to_json(miss->toolchain->layout.name);
    if (json_equal(cached, requested))
        differences_add(list, "toolchain", NULL, cached, requested,
                        "the toolchain is another build of %s", json_string_value(requested));
    else
        compare_values(list, "toolchain", "the toolchain", NULL, cached, requested);
}

/* Leaves out the options that only repeat a macro, the source's name, the target or another option.
 */
static json_t *list_telling_options(const json_t *inputs)
{
    AUTO_STRINGS options = pass_list_options(inputs);
    json_t *telling = json_array();
    STRINGS_FOR_EACH (option, &options) {
        if (!text_matches(option, "-@(D [!_]*|main-file-name *|target-cpu gfx*|target-feature "
                                  "?@(xnack|sramecc)|mlink-builtin-bitcode */oclc_*)"))
            json_array_append_new(telling, json_string(option));
    }
    return telling;
}

/* Another toolchain's driver gives a pass many other options and paths, which are no news. */
static void compare_passes(struct differences *list, const struct entry *entry,
                           const struct miss *miss)
{
    const json_t *inputs[] = {entry->inputs, miss->key->inputs};
    json_auto_t *old_path = json_string(pass_source_path(inputs[0]));
    json_auto_t *new_path = json_string(pass_source_path(inputs[1]));
    compare_values(list, "file", "the source's path", NULL, old_path, new_path);
    if (has_other_toolchain(entry, miss))
        return;
    json_auto_t *old_options = list_telling_options(inputs[0]);
    json_auto_t *new_options = list_telling_options(inputs[1]);
    compare_lists(list, "option", "option", old_options, new_options);
    if (list->count == 0)
        compare_lists(list, "option", "word", json_object_get(inputs[0], "options"),
                      json_object_get(inputs[1], "options"));
    if (list->count == 0)
        compare_lists(list, "option", "linker's option",
                      json_object_get(json_object_get(inputs[0], "cc"), "link"),
                      json_object_get(json_object_get(inputs[1], "cc"), "link"));
}

/* Compares what the request says, its target and its toolchain. This reads no user's file. */
static void compare_request(struct differences *list, const struct entry *entry,
                            const struct miss *miss)
{
    const struct request_key *key = miss->key;
    compare_texts(list, entry->inputs, key->inputs);
    compare_macros(list, entry, key);
    if (!build_step_is_pass(key->inputs))
        compare_lists(list, "option", "option", json_object_get(entry->inputs, "options"),
                      json_object_get(key->inputs, "options"));
    compare_members(list, "option", "Triton's", json_object_get(entry->inputs, "triton"),
                    json_object_get(key->inputs, "triton"));
    compare_lists(list, "name_expression", "name expression",
                  json_object_get(entry->inputs, "names"), json_object_get(key->inputs, "names"));
    compare_settings(list, entry->inputs, key->inputs);
    compare_targets(list, entry, key->unit);
    compare_toolchains(list, entry, miss);
    if (build_step_is_pass(key->inputs))
        compare_passes(list, entry, miss);
}

/* A pass reads its source like any other file, and that has been compared already. */
static void compare_headers(struct differences *list, const struct entry *entry,
                            const struct miss *miss)
{
    bool is_pass = build_step_is_pass(entry->inputs);
    if (is_pass && has_other_toolchain(entry, miss))
        return;
    AUTO_MAP facts = {0};
    MAP_FOR_EACH (fact, &entry->files) {
        if (!is_pass || !text_equals(fact->value, json_get_string(entry->inputs, "source")))
            map_set(&facts, fact->key, fact->value);
    }
    compare_facts(list, "header", &facts, &miss->key->roots);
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

/* A pass is compared only with passes for the same side, and of the same attempt. */
static bool is_of_same_sort(const struct entry *entry, const struct request_key *key)
{
    if (!build_step_is_pass(key->inputs))
        return !build_step_is_pass(entry->inputs) &&
               build_step_is_triton(entry->inputs) == build_step_is_triton(key->inputs);
    return build_step_is_pass(entry->inputs) &&
           entry->target.arch->vendor == key->unit->target.arch->vendor &&
           pass_has_shims(entry->inputs) == pass_has_shims(key->inputs);
}

static bool is_related(const struct entry *entry, const struct request_key *key)
{
    return digest_equals(&entry->request, &key->digest) ||
           (is_of_same_sort(entry, key) && text_equals(entry->labels.family, key->unit->family) &&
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
        compare_headers(&differences, entry, search->miss);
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
    AUTO_FREE char *settings = build_step_settings(entry);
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
    if (outcome->entry && build_step_is_pass(outcome->entry->inputs))
        json_object_set_new(rung, "dialect", text_to_json(outcome->entry->report.dialect));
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
