#include "cache/store/migrations.h"

struct migration {
    /* This script leads to the next format, and never changes once that is released. It drops the
     * triggers that it outdates, and schema.c then creates whichever are missing. */
    const char *upgrade;

    /* These views present the format as the current one. A TEMP view hides a table of its name. */
    const char *views;
};

/* A new format adds a row for the one before it, and brings the views of all rows up to date. */
static const struct migration migrations[SCHEMA_VERSION] = {
    /* Format 1 knew two kinds of entry, and told them apart by a flag. */
    [1].upgrade = "DROP TRIGGER entry_added;"
                  "DROP TRIGGER entry_removed;"
                  "ALTER TABLE entries ADD COLUMN kind TEXT NOT NULL DEFAULT 'kernel';"
                  "UPDATE entries SET kind = 'pch' WHERE is_pch;"
                  "ALTER TABLE entries DROP COLUMN is_pch;"
                  "CREATE TABLE counts (kind TEXT PRIMARY KEY, entries INTEGER NOT NULL);"
                  "INSERT INTO counts SELECT kind, count(*) FROM entries GROUP BY kind;"
                  "ALTER TABLE totals DROP COLUMN entries;"
                  "ALTER TABLE totals DROP COLUMN pchs;"
                  "ALTER TABLE tombstones RENAME COLUMN departure TO cause;"
                  "ALTER TABLE tombstones RENAME COLUMN departed_ms TO removed_ms",
    [1].views = "CREATE TEMP VIEW entries AS"
                "  SELECT *, iif(is_pch, 'pch', 'kernel') AS kind FROM main.entries;"
                "CREATE TEMP VIEW counts (kind, entries) AS"
                "  SELECT 'kernel', entries FROM totals UNION ALL SELECT 'pch', pchs FROM totals;"
                "CREATE TEMP VIEW tombstones AS"
                "  SELECT *, departure AS cause, departed_ms AS removed_ms FROM main.tombstones",
};

void migrations_apply(struct sql *sql, int64_t version)
{
    assert(version >= 1);
    for (; version < SCHEMA_VERSION; version++)
        sql_script(sql, migrations[version].upgrade);
}

void migrations_add_views(struct sql *sql, int64_t version)
{
    if (version >= 1 && version < SCHEMA_VERSION)
        sql_script(sql, migrations[version].views);
}
