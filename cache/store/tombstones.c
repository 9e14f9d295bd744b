#include "cache/store/tombstones.h"

#include "cache/store/store.h"
#include "client/base/base.h"
#include "client/base/clock.h"

enum { FEWEST_KEPT = 64, MOST_KEPT = 4096, STORE_BYTES_FOR_EACH = 32 << 10 };

static const struct {
    const char *name;
    const char *phrase;
} departures[DEPARTURE_COUNT] = {
    [DEPARTURE_EVICTED] = {"evicted", "evicted to keep the cache within KILN_MAX_SIZE"},
    [DEPARTURE_COLLECTED] = {"collected", "evicted by 'kiln gc'"},
    [DEPARTURE_REMOVED] = {"removed", "removed by 'kiln rm'"},
};

const char *departure_name(enum departure departure)
{
    return departures[departure].name;
}

const char *departure_phrase(enum departure departure)
{
    return departures[departure].phrase;
}

int64_t tombstones_limit(int64_t max_bytes)
{
    return MAX(FEWEST_KEPT, MIN(MOST_KEPT, max_bytes / STORE_BYTES_FOR_EACH));
}

/* The entry is the caller's alone, so it can be cut down in place. Its key stays the same. */
static struct blob pack_remains(struct entry *entry)
{
    codec_clear(&kernel_list_codec, &entry->report.kernels);
    codec_clear(&map_codec, &entry->report.names);
    codec_clear(&text_codec, &entry->report.log);
    for (size_t i = 0; i < entry->parts.count; i++)
        entry->parts.items[i].size = 0;
    return entry_pack(entry);
}

void tombstones_add(struct sql *store, const struct digest *key, enum departure departure)
{
    struct entry *entry = store_get(store, key);
    if (entry && entry->kind == ENTRY_KERNEL) {
        struct fingerprints fingerprints = fingerprints_of_entry(entry);
        struct blob packed = pack_remains(entry);
        sql_run(store,
                "INSERT OR REPLACE INTO tombstones (key, request, code, cause, removed_ms,"
                "  packed) VALUES (?, ?, ?, ?, ?, ?)",
                "dddtib", key, &entry->request, &fingerprints.of[FINGERPRINT_CODE],
                departure_name(departure), clock_wall_ms(), &packed);
        free(packed.data);
    }
    entry_unref(entry);
}

void tombstones_trim(struct sql *store, int64_t count)
{
    sql_run(store, "DELETE FROM tombstones WHERE id <= (SELECT max(id) FROM tombstones) - ?", "i",
            count);
}

static enum departure find_departure(const char *name)
{
    for (enum departure departure = 0; departure < DEPARTURE_COUNT; departure++) {
        if (text_equals(departures[departure].name, name))
            return departure;
    }
    return DEPARTURE_EVICTED;
}

struct tombstone tombstones_get(struct sql *store, const struct digest *key)
{
    sqlite3_stmt *row = sql_query(
        store, "SELECT packed, code, cause, removed_ms FROM tombstones WHERE key = ?", "d", key);
    if (!sql_next(store, row))
        return (struct tombstone){0};
    const void *packed = sqlite3_column_blob(row, 0);
    struct tombstone tombstone = {
        .entry = entry_unpack(packed, (size_t)sqlite3_column_bytes(row, 0)),
        .departure = find_departure(sql_column_text(row, 2)),
        .departed_ms = sqlite3_column_int64(row, 3),
    };
    if (tombstone.entry) {
        tombstone.fingerprints = fingerprints_of_entry(tombstone.entry);
        sql_column_digest(row, 1, &tombstone.fingerprints.of[FINGERPRINT_CODE]);
    }
    sqlite3_reset(row);
    return tombstone;
}
