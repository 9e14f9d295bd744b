#include "tools/kiln/inspect/listing.h"

#include <strings.h>

const char *const listing_status_names[] = {"ok", "failed", "blocked", NULL};
static const char *const order_names[] = {"used", "created", "size", "hits", "compile-time",
                                          "name", "arch",    "key",  NULL};

/* A unary + keeps SQLite from using an index, which is slower here than a scan and a sort. */
#define SELECT_ROWS                                                                               \
    "SELECT key, kernel, code, arch, name, family, variant, settings, toolchain, failure, bytes," \
    "  compile_ms, created_ms, used_ms, hits FROM entries WHERE kind = 'kernel'"                  \
    " AND (?1 = '[]' OR arch IN (SELECT value FROM json_each(?1)))"                               \
    " AND (?2 = '[]' OR family IN (SELECT value FROM json_each(?2)))"                             \
    " AND (?3 IS NULL OR name GLOB ?3) AND (?4 = 0 OR used_ms < ?4) AND +used_ms >= ?5 ORDER BY +"

/* Each order has a query, and one for --reverse. A bundle has no times, so it comes out by name. */
static const char *const queries[][2] = {
    {SELECT_ROWS "used_ms DESC, name, settings, arch", SELECT_ROWS "used_ms, name, settings, arch"},
    {SELECT_ROWS "created_ms DESC, id DESC", SELECT_ROWS "created_ms, id"},
    {SELECT_ROWS "bytes DESC, id DESC", SELECT_ROWS "bytes, id"},
    {SELECT_ROWS "hits DESC, id DESC", SELECT_ROWS "hits, id"},
    {SELECT_ROWS "compile_ms DESC, id DESC", SELECT_ROWS "compile_ms, id"},
    {SELECT_ROWS "name, settings, arch", SELECT_ROWS "name DESC, settings DESC, arch DESC"},
    {SELECT_ROWS "arch, name, settings", SELECT_ROWS "arch DESC, name DESC, settings DESC"},
    {SELECT_ROWS "key", SELECT_ROWS "key DESC"},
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

/* Returns the index of a name, in any case. */
static size_t find_word(const char *what, const char *word, const char *const *names)
{
    for (size_t i = 0; names[i]; i++) {
        if (strcasecmp(names[i], word) == 0)
            return i;
    }
    struct kiln_error error;
    fields_unknown(what, word, names, &error);
    exit(command_fail(&error));
}

/* Returns the words of all lists that were given for an option. */
static struct strings split(const char *option, const struct strings *lists)
{
    struct strings words = {0};
    STRINGS_FOR_EACH (list, lists) {
        AUTO_FREE char *copy = must_copy(list);
        size_t before = words.count;
        for (char *rest = copy, *word; (word = strtok_r(rest, ",; ", &rest));)
            strings_add(&words, word);
        if (words.count == before)
            command_refuse("%s is empty", option);
    }
    return words;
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

static struct strings read_arches(const struct strings *lists)
{
    AUTO_STRINGS named = inspect_parse_targets(lists);
    struct strings ids = {0};
    STRINGS_FOR_EACH (id, &named) {
        struct target wanted;
        if (target_parse(id, &wanted, NULL))
            add_related_ids(&ids, &wanted);
    }
    return ids;
}

/* Returns a bit for each status that passes. */
static unsigned read_statuses(const struct strings *lists)
{
    AUTO_STRINGS words = split("--status", lists);
    unsigned statuses = 0;
    STRINGS_FOR_EACH (word, &words)
        statuses |= 1U << find_word("status", word, listing_status_names);
    return statuses ? statuses : ~0U;
}

/* Turns an age into the time that long ago, or into 0 if the option was not given. */
static int64_t read_age(const char *option, const char *text)
{
    return text ? clock_wall_ms() - inspect_parse_age(option, text) : 0;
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

/* A list is bound to a query as the text of a JSON array. This clears the list, and the caller
 * frees the text. */
static char *to_parameter(struct strings list)
{
    json_auto_t *array = codec_write(&strings_codec, &list);
    strings_clear(&list);
    return must(json_dumps(array, 0));
}

/* A target that the table lacks is most likely misspelt, if the cache has nothing for it either. */
static void refuse_unknown_targets(const struct listing *listing, struct sql *store)
{
    AUTO_STRINGS ids = inspect_parse_targets(&listing->arches);
    STRINGS_FOR_EACH (id, &ids) {
        struct target target;
        struct kiln_error error;
        if (!target_parse(id, &target, NULL) || !target.arch->is_unlisted ||
            sql_run(
                store,
                "SELECT 1 FROM entries WHERE ? IN (arch, substr(arch, 1, instr(arch, ':') - 1))",
                "t", target.arch->name))
            continue;
        arch_refuse(target.arch->name, NULL, &error);
        error_set(&error, error.kind, "%s; if it is a new GPU, nothing is cached for it",
                  error.message);
        exit(command_fail(&error));
    }
}

void listing_visit(struct listing *listing,
                   void (*visit)(const struct listing_row *row, void *context), void *context)
{
    int64_t limit = INT64_MAX;
    if (listing->limit && (!text_to_integer(listing->limit, &limit) || limit < 1))
        command_refuse("--limit is '%s'; expected 1 or more", listing->limit);
    if (listing->bundle && (listing->older_than || listing->newer_than))
        command_refuse("a bundle holds no times, so it has no ages to choose by");
    AUTO_FREE char *targets = to_parameter(read_arches(&listing->arches));
    AUTO_FREE char *families = to_parameter(split("--template", &listing->templates));
    unsigned statuses = read_statuses(&listing->statuses);
    int64_t used_before_ms = read_age("--older-than", listing->older_than);
    int64_t used_after_ms = read_age("--newer-than", listing->newer_than);
    size_t order = listing->order ? find_word("order", listing->order, order_names) : 0;

    AUTO_BLOCK_LIST *blocks = inspect_load_blocks();
    struct kiln_error error;
    command_require(inspect_open_one(&listing->readers, listing->bundle, &error), &error);
    struct sql *sql = listing->readers.items[listing->readers.count - 1].sql;
    if (!listing->bundle)
        refuse_unknown_targets(listing, sql);
    sqlite3_stmt *rows = sql_query(sql, queries[order][listing->reverse], "tttii", targets,
                                   families, listing->name, used_before_ms, used_after_ms);
    for (int64_t visited = 0; visited < limit && sql_next(sql, rows);) {
        struct listing_row row = read_row(rows, blocks);
        if (!row.arch || !(statuses & (1U << row.status)))
            continue;
        visit(&row, context);
        visited++;
    }
    sqlite3_reset(rows);
    if (!sql_check(sql, &error)) {
        error_set(&error, error.kind, "%s; see 'kiln fsck'", error.message);
        exit(command_fail(&error));
    }
}

static void add_key(const struct listing_row *row, void *keys)
{
    key_list_add(keys, &row->key);
}

void listing_add_keys(struct listing *listing, struct key_list *keys)
{
    listing_visit(listing, add_key, keys);
}
