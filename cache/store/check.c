#include "cache/store/check.h"

#include "cache/entry/fingerprints.h"
#include "cache/store/entry_copy.h"
#include "client/base/base.h"

#define ACTUAL_COUNTS "SELECT kind, count(*) FROM entries GROUP BY kind"
#define ACTUAL_BYTES                                                                          \
    "SELECT (SELECT coalesce(sum(bytes), 0) FROM entries) + coalesce(sum(length(packed)), 0)" \
    " FROM system_facts"
#define STRAY_PAYLOADS "FROM payloads WHERE id NOT IN (SELECT id FROM entries)"
#define STRAY_FACTS "FROM system_facts WHERE digest NOT IN (SELECT system FROM entries)"

static void add_problem(struct check *check, const char *kind, const struct digest *key,
                        const char *message)
{
    json_array_append_new(check->problems, json_pack("{s:s, s:o?, s:o}", "kind", kind, "key",
                                                     key ? digest_to_json(key) : NULL, "message",
                                                     text_to_json(message ? message : "")));
}

static void check_pages(struct check *check, struct sql *sql)
{
    sqlite3_stmt *rows = sql_query(sql, "PRAGMA integrity_check(5)", "");
    while (sql_next(sql, rows)) {
        if (text_equals(sql_column_text(rows, 0), "ok"))
            continue;
        check->is_broken = true;
        add_problem(check, "database", NULL, sql_column_text(rows, 0));
    }
}

static bool row_agrees(struct sql *sql, int64_t id, const struct entry *entry)
{
    struct fingerprints fingerprints = fingerprints_of_entry(entry);
    return sql_run(sql,
                   "SELECT 1 FROM entries WHERE id = ? AND request = ? AND arch = ? AND system = ?"
                   " AND kind = ? AND kernel = ? AND code = ?",
                   "idtdtdd", id, &entry->request, entry->target.id, &entry->system,
                   entry_kind_names[entry->kind], &fingerprints.of[FINGERPRINT_KERNEL],
                   &fingerprints.of[FINGERPRINT_CODE]);
}

static const char *find_fault(struct sql *sql, int64_t id, const struct digest *key,
                              struct entry_copy *copy, const char *pch_folder)
{
    if (!entry_copy_load(copy, sql, key))
        return "its contents are missing, or do not match their digest";
    if (!row_agrees(sql, id, copy->entry))
        return "it is filed under other inputs than its own";
    if (!entry_has_its_files(copy->entry, pch_folder))
        return "this precompiled header's file is missing or damaged";
    return NULL;
}

static void check_entries(struct check *check, struct sql *sql, const char *pch_folder)
{
    struct entry_copy copy = {0};
    sqlite3_stmt *rows = sql_query(sql, "SELECT id, key FROM entries ORDER BY id", "");
    for (; sql_next(sql, rows); check->entries++) {
        int64_t id = sqlite3_column_int64(rows, 0);
        struct digest key = {0};
        sql_column_digest(rows, 1, &key);
        const char *fault = find_fault(sql, id, &key, &copy, pch_folder);
        if (!fault)
            continue;
        add_problem(check, "entry", &key, fault);
        json_array_append_new(check->bad_rows, json_integer(id));
    }
    entry_copy_clear(&copy);
}

static void check_accounts(struct check *check, struct sql *sql)
{
    static const struct {
        const char *query;
        const char *message;
    } faults[] = {
        {"SELECT 1 " STRAY_PAYLOADS " LIMIT 1", "it holds code that belongs to no entry"},
        {"SELECT 1 " STRAY_FACTS " LIMIT 1", "it holds a list of headers that belongs to no entry"},
        {"SELECT (SELECT bytes FROM totals) IS NOT (" ACTUAL_BYTES ") OR EXISTS (SELECT 1 FROM"
         " (SELECT kind, -entries AS count FROM counts UNION ALL " ACTUAL_COUNTS ")"
         " GROUP BY kind HAVING sum(count) != 0)",
         "its totals do not agree with its entries"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (sql_run(sql, faults[i].query, ""))
            add_problem(check, "accounts", NULL, faults[i].message);
    }
}

struct check check_run(struct sql *sql, const char *pch_folder)
{
    struct check check = {.problems = json_array(), .bad_rows = json_array()};
    /* One snapshot, since a daemon may be writing. */
    sql_script(sql, "SAVEPOINT checking");
    check_pages(&check, sql);
    check_entries(&check, sql, pch_folder);
    check_accounts(&check, sql);
    sql_script(sql, "RELEASE checking");

    int failure = sql_failure(sql);
    struct kiln_error error;
    if (!sql_check(sql, &error))
        add_problem(&check, "database", NULL, error.message);
    check.is_broken |=
        failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB || failure == SQLITE_ERROR;
    return check;
}

void check_clear(struct check *check)
{
    json_decref(check->problems);
    json_decref(check->bad_rows);
}

void check_mend(const struct check *check, struct sql *store)
{
    for (size_t i = 0; i < json_array_size(check->bad_rows); i++)
        sql_run(store, "DELETE FROM entries WHERE id = ?", "i",
                (int64_t)json_integer_value(json_array_get(check->bad_rows, i)));
    sql_script(store, "DELETE " STRAY_PAYLOADS "; DELETE " STRAY_FACTS "; DELETE FROM totals;"
                      "INSERT INTO totals " ACTUAL_BYTES
                      "; DELETE FROM counts; INSERT INTO counts " ACTUAL_COUNTS);
}
