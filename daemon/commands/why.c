/* The command that explains a miss. It watches a dry run of the real ladder walk, so the two cannot
 * disagree, and for each rung that misses it finds the entry that comes nearest to serving. */
#include "client/base/base.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/differences.h"
#include "daemon/request/ladder_walk.h"

#include <limits.h>

enum { MAX_SYSTEM_HEADERS_NAMED = 3 };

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

static bool has_same_source(const json_t *a, const json_t *b)
{
    const json_t *in_a = json_object_get(json_object_get(a, "headers"), json_get_string(a, "name"));
    const json_t *in_b = json_object_get(json_object_get(b, "headers"), json_get_string(b, "name"));
    return json_equal(in_a ? in_a : json_object_get(a, "source"),
                      in_b ? in_b : json_object_get(b, "source"));
}

static bool is_related(const struct entry *entry, const struct request_key *key)
{
    return digest_equals(&entry->request, &key->digest) ||
           (text_equals(entry->labels.family, key->unit->family) &&
            (text_equals(entry->labels.name, key->unit->name) ||
             has_same_source(entry->inputs, key->inputs)));
}

/* Returns whether the entry is now the nearest. Of two that are equally near, the first stays. */
static bool consider(struct search *search, struct entry *entry)
{
    if (!is_related(entry, search->miss->key))
        return false;
    AUTO_DIFFERENCES differences = {0};
    differences_of_request(&differences, entry, search->miss);
    if (differences_weigh(&differences) < search->weight)
        differences_of_facts(&differences, "header", &entry->files, &search->miss->key->roots);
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
    differences_of_facts(&changes, "system_header", &facts, &miss->toolchain->layout.roots);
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
    struct dry_run run = {.rungs = json_array()};
    ladder_walk_init(&run.walk, call->context, &frame);
    run.walk.on_rung = on_rung;
    if (call_open_readers(call, &run.readers))
        walk_ladder(call, &run);
    ladder_walk_clear(&run.walk);
    readers_clear(&run.readers);
    json_decref(run.rungs);
}

const struct daemon_command daemon_why = {"why", why, NULL};
