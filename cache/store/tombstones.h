/*
 * What is left of the entries that went last: all but their code and log. These work on a store's
 * connection, as store.h does.
 */
#pragma once

#include "cache/entry/fingerprints.h"
#include "cache/store/sql.h"

enum departure {
    DEPARTURE_EVICTED,   /* For KILN_MAX_SIZE. */
    DEPARTURE_COLLECTED, /* By `kiln gc`. */
    DEPARTURE_REMOVED,   /* By `kiln rm`. */
    DEPARTURE_COUNT,
};

/* As JSON spells it, and as a sentence ends that starts "it was". */
const char *departure_name(enum departure departure);
const char *departure_phrase(enum departure departure);

struct tombstone {
    struct entry *entry; /* NULL if there is none. The caller releases it. */
    struct fingerprints fingerprints;
    enum departure departure;
    int64_t departed_ms;
};

/* How many a store of this limit keeps. They take about 1 KB each, outside the limit. */
int64_t tombstones_limit(int64_t max_bytes);

/* Call it before the entry is removed. A damaged entry or a precompiled header leaves none. */
void tombstones_add(struct sql *store, const struct digest *key, enum departure departure);
void tombstones_trim(struct sql *store, int64_t count);

struct tombstone tombstones_get(struct sql *store, const struct digest *key);
