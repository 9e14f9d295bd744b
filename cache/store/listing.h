/* The entries of a store or a bundle, chosen and in order, with no payload read. Calls block. */
#pragma once

#include "cache/entry/fingerprints.h"
#include "cache/store/sql.h"

enum listing_status {
    LISTING_OK,
    LISTING_FAILED,
    LISTING_BLOCKED,
};

/* Each list ends with NULL. An order is an index into the second. */
extern const char *const listing_status_names[];
extern const char *const listing_order_names[];

/* All zeros choose every kernel, the last used first. The JSON is borrowed. */
struct listing {
    json_t *targets;   /* Ids. An entry passes if it serves one, or is a narrower form of one. */
    json_t *templates; /* Families' names. */
    const char *name;  /* A glob for the source's name. */
    unsigned statuses; /* A bit for each that passes. */
    int64_t used_before_ms;
    int64_t used_after_ms;
    const json_t *blocks; /* From blocks_read(). Without it, nothing shows as blocked. */
    size_t order;
    bool reverse;
    int64_t limit;
};

/* Its texts are lent, and all but `arch` may be NULL. */
struct listing_row {
    struct digest key;
    enum listing_status status;
    const char *arch, *name, *family, *variant, *settings, *toolchain, *failure;
    int64_t bytes, compile_ms, created_ms, used_ms, hits;
};

/* These leave any failure for sql_check(). */
void listing_visit(struct sql *sql, const struct listing *listing,
                   void (*visit)(const struct listing_row *row, void *context), void *context);

/* As an array of hex, which the caller releases. */
json_t *listing_keys(struct sql *sql, const struct listing *listing);
