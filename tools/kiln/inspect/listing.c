#include "tools/kiln/inspect/listing.h"

#include "client/base/clock.h"

#include <strings.h>

const char *const listing_status_names[] = {"ok", "failed", "blocked", NULL};
static const char *const order_names[] = {"used", "created", "size", "hits", "compile-time",
                                          "name", "arch",    "key",  NULL};

/* A unary + keeps SQLite from using an index, which is slower here than a scan and a sort. */
#define CHOSEN                                                                                    \
    "SELECT key, kernel, code, arch, name, family, variant, settings, toolchain, failure, bytes," \
    "  compile_ms, created_ms, used_ms, hits FROM entries WHERE kind = 'kernel'"                  \
    " AND (?1 = '[]' OR arch IN (SELECT value FROM json_each(?1)))"                               \
    " AND (?2 = '[]' OR family IN (SELECT value FROM json_each(?2)))"                             \
    " AND (?3 IS NULL OR name GLOB ?3) AND (?4 = 0 OR used_ms < ?4) AND +used_ms >= ?5 ORDER BY +"

/* Each order has a query, and one for --reverse. A bundle has no times, so it comes out by name. */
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
static_assert(COUNT_OF(queries) + 1 == COUNT_OF(order_names), "a query for each order");

void listing_clear(struct listing *listing)
{
    strings_clear(&listing->arches);
    strings_clear(&listing->templates);
    strings_clear(&listing->statuses);
    readers_clear(&listing->readers);
}

/* ---- Checking the options ---- */

/* A listing's options, parsed. */
struct filter {
    struct strings target_ids, families;
    unsigned statuses; /* There is a bit for each status that passes. 0 passes all. */
    int64_t used_before_ms, used_after_ms, limit;
    size_t order;
};

static bool find_word(const char *what, const char *word, const char *const *names, size_t *index,
                      struct kiln_error *error)
{
    for (*index = 0; names[*index]; ++*index) {
        if (strcasecmp(names[*index], word) == 0)
            return true;
    }
    return fields_unknown(what, word, names, error);
}

/* Adds the words of each list that was given for an option. */
static bool split(const char *option, const struct strings *lists, struct strings *words,
                  struct kiln_error *error)
{
    STRINGS_FOR_EACH (list, lists) {
        AUTO_FREE char *copy = must_copy(list);
        size_t before = words->count;
        for (char *rest = copy, *word; (word = strtok_r(rest, ",; ", &rest));)
            strings_add(words, word);
        if (words->count == before)
            return error_set(error, KILN_BAD_SPEC, "%s is empty", option);
    }
    return true;
}

/* Adds the id of each target that serves `wanted`, or that is a narrower form of it. */
static void add_related_ids(struct strings *ids, const struct target *wanted)
{
    static const char *const signs[][2] = {
        {"", ""}, {":sramecc+", ":xnack+"}, {":sramecc-", ":xnack-"}};
    for (size_t i = 0; i < COUNT_OF(signs) * COUNT_OF(signs); i++) {
        AUTO_FREE char *id =
            must_format("%s%s%s", wanted->arch->name, signs[i / 3][0], signs[i % 3][1]);
        struct target built;
        if (target_parse(id, &built, NULL) &&
            (target_serves(&built, wanted) || target_serves(wanted, &built)))
            strings_add(ids, built.id);
    }
}

static bool read_arches(const struct strings *lists, struct strings *ids, struct kiln_error *error)
{
    STRINGS_FOR_EACH (list, lists) {
        json_auto_t *targets = target_parse_list(list, error);
        if (!targets)
            return false;
        for (size_t i = 0; i < json_array_size(targets); i++) {
            struct target wanted;
            if (target_parse(json_string_value(json_array_get(targets, i)), &wanted, NULL))
                add_related_ids(ids, &wanted);
        }
    }
    return true;
}

static bool read_statuses(const struct strings *lists, unsigned *statuses, struct kiln_error *error)
{
    AUTO_STRINGS words = {0};
    if (!split("--status", lists, &words, error))
        return false;
    STRINGS_FOR_EACH (word, &words) {
        size_t status = 0;
        if (!find_word("status", word, listing_status_names, &status, error))
            return false;
        *statuses |= 1U << status;
    }
    return true;
}

/* Turns an age into the time that long ago. The time stays 0 if the option was not given. */
static bool read_age(const char *option, const char *text, int64_t *time_ms,
                     struct kiln_error *error)
{
    int64_t age_ms = 0;
    if (text && !parse_duration(option, text, &age_ms, error))
        return false;
    *time_ms = text ? clock_wall_ms() - age_ms : 0;
    return true;
}

static bool read_filter(const struct listing *listing, struct filter *filter,
                        struct kiln_error *error)
{
    if (listing->limit && (!text_to_integer(listing->limit, &filter->limit) || filter->limit < 1))
        return error_set(error, KILN_BAD_SPEC, "--limit is '%s'; expected 1 or more",
                         listing->limit);
    if (listing->bundle && (listing->older_than || listing->newer_than))
        return error_set(error, KILN_BAD_SPEC,
                         "a bundle holds no times, so it has no ages to choose by");
    return read_arches(&listing->arches, &filter->target_ids, error) &&
           split("--template", &listing->templates, &filter->families, error) &&
           read_statuses(&listing->statuses, &filter->statuses, error) &&
           read_age("--older-than", listing->older_than, &filter->used_before_ms, error) &&
           read_age("--newer-than", listing->newer_than, &filter->used_after_ms, error) &&
           (!listing->order ||
            find_word("order", listing->order, order_names, &filter->order, error));
}

/* ---- Reading the rows ---- */

static struct listing_row read_row(sqlite3_stmt *rows, const struct block_list *blocks)
{
    struct fingerprints fingerprints;
    int column = 0;
    for (; column < FINGERPRINT_COUNT; column++)
        fingerprints.of[column] = sql_column_digest(rows, column);
    struct listing_row row = {.key = fingerprints.of[FINGERPRINT_KEY]};
    const char **texts[] = {&row.arch,     &row.name,      &row.family, &row.variant,
                            &row.settings, &row.toolchain, &row.failure};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = sql_column_text(rows, column++);
    int64_t *figures[] = {&row.bytes, &row.compile_ms, &row.created_ms, &row.used_ms, &row.hits};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = sqlite3_column_int64(rows, column++);

    row.status = row.failure ? LISTING_FAILED : LISTING_OK;
    if (block_list_find(blocks, &fingerprints))
        row.status = LISTING_BLOCKED;
    return row;
}

/* A list is bound to a query as the text of a JSON array. The caller frees it. */
static char *to_parameter(const struct strings *list)
{
    json_auto_t *array = codec_write(&strings_codec, list);
    return must(json_dumps(array, 0));
}

bool listing_visit(struct listing *listing,
                   void (*visit)(const struct listing_row *row, void *context), void *context,
                   struct kiln_error *error)
{
    struct filter filter = {.limit = INT64_MAX};
    bool is_valid = read_filter(listing, &filter, error);
    AUTO_FREE char *targets = to_parameter(&filter.target_ids);
    AUTO_FREE char *families = to_parameter(&filter.families);
    strings_clear(&filter.target_ids);
    strings_clear(&filter.families);
    AUTO_BLOCK_LIST *blocks = is_valid ? block_list_load(inspect_cache_folder(), error) : NULL;
    if (!blocks || !inspect_open_one(&listing->readers, listing->bundle, error))
        return false;

    struct sql *sql = listing->readers.items[0].sql;
    sqlite3_stmt *rows =
        sql_query(sql, queries[filter.order][listing->reverse], "tttii", targets, families,
                  listing->name, filter.used_before_ms, filter.used_after_ms);
    for (int64_t visited = 0; visited < filter.limit && sql_next(sql, rows);) {
        struct listing_row row = read_row(rows, blocks);
        if (!row.arch || (filter.statuses && !(filter.statuses & (1U << row.status))))
            continue;
        visit(&row, context);
        visited++;
    }
    sqlite3_reset(rows);
    return sql_check(sql, error) ||
           error_set(error, error->kind, "%s; see 'kiln fsck'", error->message);
}

static void add_key(const struct listing_row *row, void *keys)
{
    key_list_add(keys, &row->key);
}

bool listing_keys(struct listing *listing, struct key_list *keys, struct kiln_error *error)
{
    return listing_visit(listing, add_key, keys, error);
}
