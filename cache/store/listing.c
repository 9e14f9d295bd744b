#include "cache/store/listing.h"

#include "cache/block/blocks.h"
#include "client/base/base.h"

const char *const listing_status_names[] = {"ok", "failed", "blocked", NULL};
const char *const listing_order_names[] = {"used", "created", "size", "hits", "compile-time",
                                           "name", "arch",    "key",  NULL};

#define CHOSEN                                                                                    \
    "SELECT key, kernel, code, arch, name, family, variant, settings, toolchain, failure, bytes," \
    "  compile_ms, created_ms, used_ms, hits FROM entries WHERE kind = 'kernel'"                  \
    " AND (?1 IS NULL OR arch IN (SELECT value FROM json_each(?1)))"                              \
    " AND (?2 IS NULL OR family IN (SELECT value FROM json_each(?2)))"                            \
    " AND (?3 IS NULL OR name GLOB ?3) AND (?4 = 0 OR used_ms < ?4) AND +used_ms >= ?5 ORDER BY +"

/* The usual way, then in reverse. A bundle's times are all 0, so it comes out by name. */
static const char *const queries[][2] = {
    {CHOSEN "used_ms DESC, name, settings, arch", CHOSEN "used_ms, name, settings, arch"},
    {CHOSEN "created_ms DESC, id DESC", CHOSEN "created_ms, id"},
    {CHOSEN "bytes DESC, id DESC", CHOSEN "bytes, id"},
    {CHOSEN "hits DESC, id DESC", CHOSEN "hits, id"},
    {CHOSEN "compile_ms DESC, id DESC", CHOSEN "compile_ms, id"},
    {CHOSEN "name, settings, arch", CHOSEN "name DESC, settings DESC, arch DESC"},
    {CHOSEN "arch, name, settings", CHOSEN "arch DESC, name DESC, settings DESC"},
    {CHOSEN "key", CHOSEN "key DESC"},
};
static_assert(COUNT_OF(queries) + 1 == COUNT_OF(listing_order_names), "a query for each order");

static void add_related_ids(json_t *ids, const struct target *wanted)
{
    static const char *const signs[][2] = {
        {"", ""}, {":sramecc+", ":xnack+"}, {":sramecc-", ":xnack-"}};
    for (size_t i = 0; i < COUNT_OF(signs) * COUNT_OF(signs); i++) {
        AUTO_FREE char *id =
            must_format("%s%s%s", wanted->arch->name, signs[i / 3][0], signs[i % 3][1]);
        struct target built;
        if (target_parse(id, &built, NULL) &&
            (target_serves(&built, wanted) || target_serves(wanted, &built)))
            json_array_append_new(ids, json_string(built.id));
    }
}

static char *list_related_ids(const json_t *targets)
{
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < json_array_size(targets); i++) {
        struct target wanted;
        if (target_parse(json_string_value(json_array_get(targets, i)), &wanted, NULL))
            add_related_ids(ids, &wanted);
    }
    return targets ? must(json_dumps(ids, 0)) : NULL;
}

static bool read_row(sqlite3_stmt *rows, const json_t *blocks, struct listing_row *row)
{
    struct fingerprints fingerprints = {0};
    int column = 0;
    for (; column < FINGERPRINT_COUNT; column++)
        sql_column_digest(rows, column, &fingerprints.of[column]);
    const char **texts[] = {&row->arch,     &row->name,      &row->family, &row->variant,
                            &row->settings, &row->toolchain, &row->failure};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = sql_column_text(rows, column++);
    int64_t *figures[] = {&row->bytes, &row->compile_ms, &row->created_ms, &row->used_ms,
                          &row->hits};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = sqlite3_column_int64(rows, column++);

    row->key = fingerprints.of[FINGERPRINT_KEY];
    row->status = row->failure ? LISTING_FAILED : LISTING_OK;
    if (blocks_find(blocks, &fingerprints))
        row->status = LISTING_BLOCKED;
    return row->arch != NULL;
}

void listing_visit(struct sql *sql, const struct listing *listing,
                   void (*visit)(const struct listing_row *row, void *context), void *context)
{
    AUTO_FREE char *targets = list_related_ids(listing->targets);
    AUTO_FREE char *templates = listing->templates ? json_dumps(listing->templates, 0) : NULL;
    sqlite3_stmt *rows =
        sql_query(sql, queries[listing->order][listing->reverse], "tttii", targets, templates,
                  listing->name, listing->used_before_ms, listing->used_after_ms);
    int64_t left = listing->limit > 0 ? listing->limit : INT64_MAX;
    for (struct listing_row row; left > 0 && sql_next(sql, rows);) {
        if (!read_row(rows, listing->blocks, &row) ||
            (listing->statuses && !(listing->statuses & (1U << row.status))))
            continue;
        visit(&row, context);
        left--;
    }
    sqlite3_reset(rows);
}

static void add_key(const struct listing_row *row, void *keys)
{
    json_array_append_new(keys, digest_to_json(&row->key));
}

json_t *listing_keys(struct sql *sql, const struct listing *listing)
{
    json_t *keys = json_array();
    listing_visit(sql, listing, add_key, keys);
    return keys;
}
