#include "cache/bundle/parcel.h"

#include <stdlib.h>

static void drop_entry(struct parcel *parcel)
{
    entry_unref(parcel->entry);
    free(parcel->source);
    *parcel = (struct parcel){.known_facts = parcel->known_facts};
}

void parcel_clear(struct parcel *parcel)
{
    drop_entry(parcel);
    json_decref(parcel->known_facts);
    parcel->known_facts = NULL;
}

static json_t *system_facts(const struct parcel *parcel)
{
    return json_object_get(parcel->known_facts, digest_to_hex(&parcel->entry->system).text);
}

static bool load_system_facts(struct parcel *parcel, struct sql *from)
{
    const struct digest *system = &parcel->entry->system;
    if (!parcel->known_facts)
        parcel->known_facts = json_object();
    return system_facts(parcel) ||
           json_object_set_new(parcel->known_facts, digest_to_hex(system).text,
                               store_get_system_facts(from, system)) == 0;
}

static bool read_payload(struct parcel *parcel, sqlite3_stmt *row)
{
    const void *packed = sqlite3_column_blob(row, 0);
    parcel->entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0));
    const void *source = sqlite3_column_blob(row, 1);
    parcel->source = blob_unpack(source, (size_t)sqlite3_column_bytes(row, 1)).data;
    return parcel->entry && (parcel->source || !source);
}

bool parcel_load(struct parcel *parcel, struct sql *from, const struct digest *key)
{
    drop_entry(parcel);
    sqlite3_stmt *row =
        sql_query(from, "SELECT packed, source FROM entries JOIN payloads USING (id) WHERE key = ?",
                  "d", key);
    bool intact = sql_next(from, row) && read_payload(parcel, row);
    sqlite3_reset(row);
    return intact && digest_equals(&parcel->entry->key, key) && load_system_facts(parcel, from);
}

void parcel_put(const struct parcel *parcel, struct sql *to)
{
    struct attachments attachments = {.system_facts = system_facts(parcel),
                                      .source = parcel->source};
    store_put(to, parcel->entry, &attachments);
}
