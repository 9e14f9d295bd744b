#include "cache/store/entry_copy.h"

#include <stdlib.h>

static void drop_entry(struct entry_copy *copy)
{
    entry_unref(copy->entry);
    free(copy->source);
    copy->entry = NULL;
    copy->source = NULL;
}

void entry_copy_clear(struct entry_copy *copy)
{
    drop_entry(copy);
    map_clear(&copy->system_facts);
    copy->system = (struct digest){0};
}

static bool load_system_facts(struct entry_copy *copy, struct sql *from)
{
    const struct digest *system = &copy->entry->system;
    if (digest_equals(&copy->system, system))
        return true;
    map_clear(&copy->system_facts);
    bool found = store_get_system_facts(from, system, &copy->system_facts);
    copy->system = found ? *system : (struct digest){0};
    return found;
}

static bool read_payload(struct entry_copy *copy, sqlite3_stmt *row)
{
    const void *packed = sqlite3_column_blob(row, 0);
    copy->entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0));
    const void *source = sqlite3_column_blob(row, 1);
    copy->source = blob_unpack(source, (size_t)sqlite3_column_bytes(row, 1)).data;
    return copy->entry && (copy->source || !source);
}

bool entry_copy_load(struct entry_copy *copy, struct sql *from, const struct digest *key)
{
    drop_entry(copy);
    sqlite3_stmt *row =
        sql_query(from, "SELECT packed, source FROM entries JOIN payloads USING (id) WHERE key = ?",
                  "d", key);
    bool intact = sql_next(from, row) && read_payload(copy, row);
    sqlite3_reset(row);
    return intact && digest_equals(&copy->entry->key, key) && load_system_facts(copy, from);
}

void entry_copy_put(const struct entry_copy *copy, struct sql *to)
{
    struct attachments attachments = {.system_facts = &copy->system_facts, .source = copy->source};
    store_put(to, copy->entry, &attachments);
}
