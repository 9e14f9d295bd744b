#include "cache/store/check.h"

#define ACTUAL_COUNTS "SELECT kind, count(*) FROM entries GROUP BY kind"
#define ACTUAL_BYTES                                                                          \
    "SELECT (SELECT coalesce(sum(bytes), 0) FROM entries) + coalesce(sum(length(packed)), 0)" \
    " FROM system_facts"
#define STRAY_PAYLOADS "FROM payloads WHERE id NOT IN (SELECT id FROM entries)"
#define STRAY_FACTS "FROM system_facts WHERE digest NOT IN (SELECT system FROM entries)"

static const struct codec problem_codec =
    STRUCT_CODEC(struct problem, MEMBER(struct problem, kind), MEMBER(struct problem, key),
                 MEMBER(struct problem, message));
const struct codec problem_list_codec = LIST_CODEC(&problem_codec);

struct problem *problem_list_add(struct problem_list *list, const char *kind, const char *key,
                                 const char *message)
{
    struct problem problem = {must_copy(kind), must_copy(key),
                              .message = must_copy(message ? message : "")};
    return APPEND(list->items, list->count, problem);
}

static void check_pages(struct check *check, struct sql *sql, const char *pragma)
{
    sqlite3_stmt *rows = sql_query(sql, pragma, "");
    while (sql_next(sql, rows)) {
        if (text_equals(sql_column_text(rows, 0), "ok"))
            continue;
        check->is_broken = true;
        problem_list_add(&check->problems, "database", NULL, sql_column_text(rows, 0));
    }
}

/* Whether the columns by which an entry is found agree with its payload. */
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

static void check_entries(struct check *check, struct sql *sql, const char *parts_folder)
{
    AUTO_ENTRY_COPY copy = {0};
    sqlite3_stmt *rows =
        sql_query(sql, "SELECT id, key, kind != 'probe' FROM entries ORDER BY id", "");
    while (sql_next(sql, rows)) {
        check->entries += sqlite3_column_int(rows, 2); /* No report shows probes. */
        int64_t id = sqlite3_column_int64(rows, 0);
        struct digest key = sql_column_digest(rows, 1);
        const char *fault = NULL;
        bool is_whole = entry_copy_load(&copy, sql, &key);
        if (!is_whole && !(parts_folder && store_awaits_system_facts(sql, &key)))
            fault = "its contents are missing, or do not match their digest";
        else if (!row_agrees(sql, id, copy.entry))
            fault = "it is filed under other inputs than its own";
        else if (!entry_has_its_files(copy.entry, parts_folder))
            fault = "its file in " STORE_PARTS_FOLDER "/ is missing or damaged";
        struct digest_hex hex = digest_to_hex(&key);
        if (fault)
            problem_list_add(&check->problems, "entry", hex.text, fault)->row_id = id;
    }
}

/* Looks for rows that belong to no entry, and for totals that are wrong. */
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
            problem_list_add(&check->problems, "accounts", NULL, faults[i].message);
    }
}

static void check_digests(struct check *check, struct sql *sql)
{
    sqlite3_stmt *rows = sql_query(sql,
                                   "SELECT packed FROM payloads UNION ALL"
                                   " SELECT source FROM payloads WHERE source NOT NULL UNION ALL"
                                   " SELECT packed FROM system_facts",
                                   "");
    while (sql_next(sql, rows)) {
        const void *packed = sqlite3_column_blob(rows, 0);
        if (!blob_is_intact(packed, (size_t)sqlite3_column_bytes(rows, 0)))
            problem_list_add(&check->problems, "entry", NULL, "it does not match its digest");
    }
}

/* Counts a statement that failed as a problem. */
static void check_statements(struct check *check, struct sql *sql)
{
    int failure = sql->failure;
    struct kiln_error error;
    if (!sql_check(sql, &error))
        problem_list_add(&check->problems, "database", NULL, error.message);
    check->is_broken |=
        failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB || failure == SQLITE_ERROR;
}

struct check check_run(struct sql *sql, const char *parts_folder)
{
    struct check check = {0};
    /* All is read in one transaction, since a daemon may be writing. */
    sql_script(sql, "SAVEPOINT checking");
    check_pages(&check, sql, "PRAGMA integrity_check(5)");
    check_entries(&check, sql, parts_folder);
    check_accounts(&check, sql);
    sql_script(sql, "RELEASE checking");
    check_statements(&check, sql);
    return check;
}

struct check check_quickly(struct sql *sql)
{
    struct check check = {0};
    check_pages(&check, sql, "PRAGMA quick_check(1)");
    check_digests(&check, sql);
    check_statements(&check, sql);
    return check;
}

void check_repair(const struct check *check, struct sql *store)
{
    for (size_t i = 0; i < check->problems.count; i++) {
        const struct problem *problem = &check->problems.items[i];
        if (problem->key)
            sql_run(store, "DELETE FROM entries WHERE id = ?", "i", problem->row_id);
    }
    sql_script(store, "DELETE " STRAY_PAYLOADS "; DELETE " STRAY_FACTS);
    sql_script(store, "DELETE FROM totals; INSERT INTO totals " ACTUAL_BYTES);
    sql_script(store, "DELETE FROM counts; INSERT INTO counts " ACTUAL_COUNTS);
}
