#include "cache/store/salvage.h"

#include "cache/store/check.h"
#include "cache/store/pages.h"

enum { ENTRIES_PER_TRANSACTION = 256, MIN_ENTRIES_COLUMNS = 19, MAX_OUTCOME_BYTES = 256 };

/* What a row of `entries` adds to its payload. No digest covers it, and no result depends on it. */
struct history {
    struct digest key;
    int64_t compile_ms, created_ms, used_ms, hits;
};

struct salvage {
    struct sql *store;
    const char *parts_folder;
    int64_t payloads; /* The number of rows of `payloads` that were seen, whole or not. */
    int64_t counted;  /* The number of entries that the table `counts` gave. */
    int64_t saved;
    struct history *histories;
    size_t history_count;
};

/* ---- Rows, whose tables are told apart by their columns ---- */

static bool is_digest(const struct column *column)
{
    return column->type == SQLITE_BLOB && column->bytes.size == DIGEST_BYTES;
}

static struct digest to_digest(const struct column *column)
{
    struct digest digest;
    memcpy(digest.bytes, column->bytes.data, DIGEST_BYTES);
    return digest;
}

/* An entry is saved even if its source is lost, or its system facts, which the next compile that
 * reads the same headers will store again. */
static void save_payload(struct salvage *salvage, struct blob packed, struct blob packed_source)
{
    salvage->payloads++;
    AUTO_ENTRY *entry = entry_unpack(packed.data, packed.size);
    if (!entry || !entry_has_its_files(entry, salvage->parts_folder))
        return;
    if (!store_has(salvage->store, &entry->key)) {
        AUTO_BLOB source = blob_unpack(packed_source.data, packed_source.size);
        store_put(salvage->store, entry, NULL, source.data);
    }
    if (++salvage->saved % ENTRIES_PER_TRANSACTION == 0) {
        sql_commit(salvage->store);
        sql_script(salvage->store, "BEGIN IMMEDIATE");
    }
}

/* A row of `toolchains` has the same columns, but fails this check, and is soon made again. */
static void save_system_facts(struct salvage *salvage, struct digest system, struct blob packed)
{
    AUTO_MAP facts = {0};
    if (blob_unpack_facts(packed.data, packed.size, &system, &facts))
        store_put_system_facts(salvage->store, &system, &facts);
}

/* The history is the last four integers of the row. */
static void note_history(struct salvage *salvage, const struct row *row)
{
    const struct column *last = &row->columns[row->count - 1];
    while (last > &row->columns[3] && last->type != SQLITE_INTEGER)
        last--;
    struct history history = {to_digest(&row->columns[1]), last[-3].integer, last[-2].integer,
                              last[-1].integer, last->integer};
    APPEND(salvage->histories, salvage->history_count, history);
}

static bool save_row(const struct row *row, void *context)
{
    struct salvage *salvage = context;
    const struct column *columns = row->columns;
    if (row->count == 3 && columns[0].type == SQLITE_NULL && columns[1].type == SQLITE_BLOB)
        save_payload(salvage, columns[1].bytes, columns[2].bytes);
    else if (row->count == 2 && is_digest(&columns[0]))
        save_system_facts(salvage, to_digest(&columns[0]), columns[1].bytes);
    else if (row->count == 2 && columns[0].type == SQLITE_TEXT)
        salvage->counted += columns[1].integer & INT32_MAX;
    else if (row->count >= MIN_ENTRIES_COLUMNS && is_digest(&columns[1]))
        note_history(salvage, row);
    return salvage->store->failure == SQLITE_OK;
}

static void restore_histories(const struct salvage *salvage)
{
    for (size_t i = 0; i < salvage->history_count; i++) {
        const struct history *history = &salvage->histories[i];
        sql_run(salvage->store,
                "UPDATE entries SET compile_ms = ?, created_ms = ?, used_ms = ?, hits = ?"
                " WHERE key = ?",
                "iiiid", history->compile_ms, history->created_ms, history->used_ms, history->hits,
                &history->key);
    }
}

/* ---- The whole store ---- */

bool salvage_is_due(const char *path)
{
    AUTO_FREE char *damaged = must_format("%s" STORE_DAMAGED_SUFFIX, path);
    AUTO_FREE char *outcome = must_format("%s" STORE_OUTCOME_SUFFIX, path);
    return file_is_regular(damaged) && !file_is_regular(outcome);
}

/* All that could count the entries may be damaged too, so the loss is a lower bound. */
static bool write_outcome(const char *path, const struct salvage *salvage, struct kiln_error *error)
{
    int64_t rows = MAX(salvage->payloads, (int64_t)salvage->history_count);
    int64_t lost = MAX(rows, salvage->counted) - salvage->saved;
    AUTO_FREE char *text =
        must_format("entries saved: %" PRId64 "; known to be lost: %" PRId64, salvage->saved, lost);
    AUTO_FREE char *outcome = must_format("%s" STORE_OUTCOME_SUFFIX, path);
    log_line("%s is salvaged; %s", path, text);
    return file_replace(outcome, text, strlen(text), error);
}

bool salvage_run(const char *path, struct sql *store, const char *parts_folder,
                 struct kiln_error *error)
{
    AUTO_FREE char *damaged = must_format("%s" STORE_DAMAGED_SUFFIX, path);
    struct salvage salvage = {store, .parts_folder = parts_folder};
    sql_script(store, "BEGIN IMMEDIATE");
    bool is_read = pages_visit_rows(damaged, save_row, &salvage, error);
    restore_histories(&salvage);
    free(salvage.histories);
    check_repair(&(struct check){0}, store); /* This drops the facts of entries that were lost. */
    sql_commit(store);
    /* A checkpoint waits for the disk, so the entries are there before the outcome says so. */
    sql_script(store, "PRAGMA wal_checkpoint(FULL)");
    return sql_check(store, error) && is_read && write_outcome(path, &salvage, error);
}

char *salvage_describe(const char *path)
{
    AUTO_FREE char *damaged = must_format("%s" STORE_DAMAGED_SUFFIX, path);
    AUTO_FREE char *outcome = must_format("%s" STORE_OUTCOME_SUFFIX, path);
    return file_is_regular(damaged) ? file_read(outcome, MAX_OUTCOME_BYTES, NULL, NULL) : NULL;
}

void salvage_free_space(const char *path)
{
    for (enum store_file file = 0; file < STORE_FILE_COUNT; file++) {
        AUTO_FREE char *name =
            must_format("%s" STORE_DAMAGED_SUFFIX "%s", path, store_file_suffixes[file]);
        if (file_is_regular(name))
            file_write(name, "", 0, NULL);
    }
}
